import type { Node } from '../node.js';
import { isNumeric, type Type } from '../type.js';
import type { Builtin, Parameter } from './builtin.js';
import { clock } from './clock.js';
import { collections } from './collections.js';
import { comparisons } from './comparisons.js';
import { flagOverloads } from './flags.js';
import { keys } from './keys.js';
import { listExtensions } from './list-extensions.js';
import { lists } from './lists.js';
import { logic } from './logic.js';
import { math } from './math.js';
import { numbers } from './numbers.js';
import { objects } from './objects.js';
import { originOverloads } from './origin.js';
import { stringExtensions } from './string-extensions.js';
import { places } from './places.js';
import { strings } from './strings.js';
import { tables } from './tables.js';
import { times } from './times.js';

const builtins = [
  ...logic,
  ...comparisons,
  ...numbers,
  ...math,
  ...strings,
  ...places,
  ...stringExtensions,
  ...keys,
  ...collections,
  ...lists,
  ...listExtensions,
  ...tables,
  ...objects,
  ...times,
  ...clock,
  ...originOverloads,
  ...flagOverloads,
];

export const functionNames: ReadonlySet<string> = new Set(
  builtins.map(({ name }) => name).filter((name) => /^[\w.]+$/.test(name) && name !== 'in'),
);

const overloads = new Map(
  builtins.map(({ name }) => [name, builtins.filter((builtin) => builtin.name === name)]),
);

export function overloadsOf(name: string): readonly Builtin[] {
  return overloads.get(name) ?? [];
}

export function builtinOf(name: string, args: readonly Node[]): Builtin | undefined {
  return overloadsOf(name).find(
    ({ parameters, variadic }) =>
      (variadic ? args.length >= parameters.length : args.length === parameters.length) &&
      args.every(({ type }, at) => accepts(parameters[at] ?? parameters.at(-1), type)),
  );
}

function accepts(parameter: Parameter | undefined, type: Type): boolean {
  return parameter === 'any' || parameter === type.kind || (parameter === 'number' && isNumeric(type));
}
