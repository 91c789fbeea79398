import { commonType } from '../compatibility.js';
import { strayEnumLiterals } from '../check/expected.js';
import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { suggestion } from '../suggest.js';
import { elementOf, maxLengthOf, type Member, type Members, type Type } from '../type.js';
import { isList, own, type Value, type Values } from '../../values/value.js';
import { passCost, prepared, type Builtin } from './builtin.js';

const copySteps = 5;

function membersOf(type: Type): Members {
  return type.kind === 'object' ? type.members : new Map();
}

function copyCost(args: readonly Node[]): number {
  return copySteps * passCost(args);
}

/** Only what the type declares: a value stored under another contract may hold more. */
function declaredEntries(type: Type, object: Values): [string, Value][] {
  return [...membersOf(type).keys()].flatMap((name): [string, Value][] => {
    const value = own(object, name);
    return value === undefined ? [] : [[name, value]];
  });
}

function zippedType(columns: Type): Type | undefined {
  const lists = [...membersOf(columns)];
  if (lists.length === 0 || lists.some(([, { type, optional }]) => optional || type.kind !== 'list'))
    return undefined;
  const members = new Map(
    lists.map(([name, { type }]) => [name, { type: elementOf(type), optional: false }]),
  );
  const maxLength = Math.min(...lists.map(([, { type }]) => maxLengthOf(type)));
  return { kind: 'list', element: { kind: 'object', members }, maxLength };
}

function zip(columns: readonly [string, Value][]): Values[] | undefined {
  let rows: [string, Value][][] | undefined;
  for (const [name, items] of columns) {
    if (!isList(items)) return undefined;
    rows ??= items.map(() => []);
    if (items.length !== rows.length) return undefined;
    for (const [at, item] of items.entries()) rows[at]?.push([name, item]);
  }
  return rows?.map((row) => Object.fromEntries(row));
}

function mergedType(object: Type, changes: Type): Type | undefined {
  const members = new Map<string, Member>(membersOf(object));
  for (const [name, change] of membersOf(changes)) {
    const old = members.get(name) ?? change;
    const common = commonType(old.type, change.type);
    if (!common) return undefined;
    members.set(name, { type: common, optional: old.optional && change.optional });
  }
  return { kind: 'object', members };
}

function mergeProblems(object: Node, changes: Node): ExpressionProblem[] {
  const members = membersOf(object.type);
  const unknown = [...membersOf(changes.type).keys()].filter((name) => !members.has(name));
  return [
    ...unknown.map((name) => ({
      code: 'unknown_member',
      message: `There is no \`${name}\` to replace.`,
      hint: suggestion(name, members.keys()),
      span: changes.span,
    })),
    ...strayEnumLiterals(object.type, changes),
  ];
}

export const objects: readonly Builtin[] = [
  {
    name: 'zip',
    parameters: ['object'],
    result: zippedType,
    usage: "Name the lists to pair, as in `zip({'old': lines, 'new': variants})`.",
    cost: copyCost,
    implementation: prepared(
      ({ type }) =>
        (columns: Values) =>
          zip(declaredEntries(type, columns)),
    ),
  },
  {
    name: 'merge',
    parameters: ['object', 'object'],
    result: mergedType,
    usage: "Give each new member the type of the one that it replaces, as in `line.merge({'price': 5})`.",
    problems: mergeProblems,
    cost: copyCost,
    implementation: prepared(
      (object, changes) => (a: Values, b: Values) =>
        Object.fromEntries([...declaredEntries(object.type, a), ...declaredEntries(changes.type, b)]),
    ),
  },
];
