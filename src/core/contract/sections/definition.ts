import type { Report } from '../report.js';
import { readKeys, readProse, reportWrongType, type Keys } from '../yaml/read.js';
import { typeOfTree, type Tree } from '../yaml/tree.js';
import { shapeKeys } from './shape.js';

const homes = {
  description: 'a field, an input, a member of an object or a named type',
  optional: 'a field, an input or a member of an object',
  untrusted: "a field, an action's input, an operation's output or a member of an object",
  from: "an operation's output",
  param_binding: "an entity's field or an action's input",
  sensitive: "an entity's field, an action's input or an operation's output",
  agent_readable: "an operation's output",
  agent_writable: "an entity's field",
  transitions: "an entity's field",
  column: "an entity's field",
  default: "an entity's field or an action's input",
  renamed_from: 'a field, an input or a member of an object',
};
type Extra = keyof typeof homes;
const extras = Object.keys(homes) as readonly Extra[];

/** What may stand beside the type, in each place where a value is defined. */
const extrasOf = {
  'a field': extras.filter((extra) => extra !== 'from' && extra !== 'agent_readable'),
  'an input': [
    'default',
    'renamed_from',
    'description',
    'optional',
    'untrusted',
    'param_binding',
    'sensitive',
  ],
  'a member of an object': ['renamed_from', 'description', 'optional', 'untrusted'],
  "an operation's input": ['description', 'optional'],
  "an operation's output": ['description', 'optional', 'untrusted', 'from', 'sensitive', 'agent_readable'],
  'a named type': ['description'],
  'the items of a list or map': [],
} satisfies Record<string, readonly Extra[]>;

export type Definition = Keys<(typeof shapeKeys)[number] | Extra>;

/** A type's name alone is short for `{ type: name }`. */
export function readDefinition(
  tree: Tree,
  what: keyof typeof extrasOf,
  report: Report,
): Definition | undefined {
  if (typeOfTree(tree) === 'text') return { type: tree };
  const keys = readKeys(tree, [...shapeKeys, ...extras], what, report);
  const allowed: readonly Extra[] = extrasOf[what];
  for (const extra of extras) {
    const value = keys?.[extra];
    if (!value || allowed.includes(extra)) continue;
    report.add(value.at, {
      code: 'misplaced_key',
      message: `\`${extra}\` does not apply to ${what}.`,
      hint: `Move it to ${homes[extra]}.`,
    });
    keys[extra] = undefined;
  }
  return keys;
}

/** The reason that `agent_writable` gives. `true` is none. */
export function readAgentWritable(tree: Tree | undefined, report: Report): string | undefined {
  const hint = 'Say why an agent may write this, as in `agent_writable: Customers set their own budget`.';
  return readReason(tree, hint, report);
}

/** The reason that `agent_readable` gives. */
export function readAgentReadable(tree: Tree | undefined, report: Report): string | undefined {
  const hint =
    'Say why it cannot echo what was sent, as in `agent_readable: The bank makes this id at random`.';
  return readReason(tree, hint, report);
}

function readReason(tree: Tree | undefined, hint: string, report: Report): string | undefined {
  if (tree?.kind !== 'scalar' || typeOfTree(tree) !== 'text') {
    reportWrongType(tree, 'a reason', hint, report);
    return undefined;
  }
  if (tree.text.trim() !== '') return readProse(tree, report);
  report.add(tree.at, { code: 'invalid_value', message: 'This reason is blank.', hint });
  return undefined;
}
