import { isValues, own, type Value } from '../../values/value.js';
import { collectionOf } from '../compatibility.js';
import type { Node } from '../node.js';
import { elementOf, maxLengthOf, type Type } from '../type.js';
import { passCost, prepared, strict, type Builtin } from './builtin.js';

/** The call that reads an object as a map. No contract can spell it. */
export const tableName = '#table';

/** The map that an object can serve as. Rows with different members are maps in their turn. */
export function tableType(type: Type): Type | undefined {
  if (type.kind !== 'object') return undefined;
  const rows = [...type.members.values()].map((member) => member.type);
  return collectionOf('map', rows) ?? collectionOf('map', rows.map(deepestTableType));
}

function deepestTableType(type: Type): Type {
  if (type.kind !== 'object') return type;
  const rows = [...type.members.values()].map((member) => member.type);
  return collectionOf('map', rows.map(deepestTableType)) ?? collectionOf('map', rows) ?? type;
}

/** Only the members that the type declares become keys: a value stored under another contract may hold more. */
function asTable(from: Type, to: Type, value: Value): Value {
  if (from.kind !== 'object' || to.kind !== 'map' || !isValues(value)) return value;
  return Object.fromEntries(
    [...from.members].flatMap(([name, { type }]): [string, Value][] => {
      const row = own(value, name);
      return row === undefined ? [] : [[name, asTable(type, to.element, row)]];
    }),
  );
}

/** What a read of a table that is written out can come to, whatever its keys are. */
export function cellsOf(node: Node): readonly Node[] | undefined {
  if (node.kind === 'object') return [node];
  if (node.kind === 'call' && node.name === tableName) return node.args[0] && cellsOf(node.args[0]);
  if (node.kind !== 'index' && node.kind !== 'select') return undefined;
  const rows = cellsOf(node.target);
  if (!rows?.every((row) => row.kind === 'object')) return undefined;
  return rows.flatMap(({ entries }) =>
    node.kind === 'index' ? [...entries.values()] : (entries.get(node.member) ?? []),
  );
}

export const tables: readonly Builtin[] = [
  {
    name: tableName,
    parameters: ['object'],
    result: tableType,
    cost: (args) => 5 * passCost(args),
    implementation: prepared(({ type }) => {
      const table = tableType(type) ?? type;
      return (object: Value) => asTable(type, table, object);
    }),
  },
  {
    // What `transformMap` comes to: the keys, and a value for each.
    name: '#mapOf',
    parameters: ['list', 'list'],
    result: (_, values) => ({ kind: 'map', element: elementOf(values), maxLength: maxLengthOf(values) }),
    cost: (args) => 5 * passCost(args),
    implementation: strict((keys: string[], values: Value[]) =>
      Object.fromEntries(values.map((value, at) => [keys[at] ?? '', value])),
    ),
  },
];
