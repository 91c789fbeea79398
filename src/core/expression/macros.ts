import type { Node } from './node.js';
import type { Value } from '../values/value.js';

export type MacroName = Extract<Node, { kind: 'comprehension' }>['macro'];
type Body = (item: Value) => Value | undefined;
type Macro = (items: readonly Value[], body: Body) => Value | undefined;

/** Stops at the first other result, be it a failure, as a chain of `&&` or `||` does. */
function whileEqualTo(proceedOn: boolean): Macro {
  return (items, body) => {
    for (const item of items) {
      const result = body(item);
      if (result !== proceedOn) return result;
    }
    return proceedOn;
  };
}

function map(items: readonly Value[], body: Body): Value[] | undefined {
  const results = items.map(body);
  return results.every((result) => result !== undefined) ? results : undefined;
}

function filter(items: readonly Value[], body: Body): Value[] | undefined {
  const kept = map(items, body);
  return kept && items.filter((_, at) => kept[at] === true);
}

export const macros: Readonly<Record<MacroName, Macro>> = {
  all: whileEqualTo(true),
  exists: whileEqualTo(false),
  exists_one: (items, body) => {
    const matches = filter(items, body);
    return matches && matches.length === 1;
  },
  map,
  filter,
};
