import type { Environment } from '../../expression/expression.js';
import { maxMoves } from '../bounds.js';
import type { Move, Role, Transitions } from '../contract.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import {
  readChoice,
  readItems,
  readKeys,
  readOneOrMore,
  reportMissing,
  reportWrongType,
} from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { readApproval } from './enforcement.js';
import type { FieldOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';
import { findRole } from './roles.js';

export function readTransitions(
  { field, transitions: tree }: FieldOutline,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Transitions | undefined {
  if (!tree) return undefined;
  const { name, shape, optional } = field;
  if (shape.type !== 'enum' || optional) {
    report.add(tree.at, {
      code: 'invalid_transitions',
      message: `${quoted(name)} is ${shape.type === 'enum' ? 'optional, so clearing it would get round its moves' : 'not an enum, so it has no states'}.`,
      hint: 'Put `transitions` on a required field of the type `enum`.',
    });
    return undefined;
  }
  if (tree.kind !== 'mapping') {
    reportWrongType(tree, 'a mapping', 'Write it like `{ moves: [{ from: open, to: closed }] }`.', report);
    return undefined;
  }
  const keys = readKeys(tree, ['initial', 'moves'], '`transitions`', report) ?? {};
  if (!keys.moves) reportMissing(tree.at, '`transitions`', 'moves', '[{ from: open, to: closed }]', report);
  const items = readItems(keys.moves, 'move', report);
  const excess = items[maxMoves];
  if (excess) {
    report.add(excess.at, {
      code: 'too_many_moves',
      message: `A field has at most ${counted(maxMoves, 'move')}.`,
      hint: 'Let one move list several values in `from` and `to`.',
    });
  }
  const initial = readStates(keys.initial, shape.values, report);
  const moves = items
    .slice(0, maxMoves)
    .flatMap((item) => readMove(item, shape.values, environment, roles, report) ?? []);
  return { ...(initial && { initial }), moves };
}

function readMove(
  tree: Tree,
  values: readonly string[],
  environment: Environment,
  knownRoles: ReadonlyMap<string, Role>,
  report: Report,
): Move | undefined {
  const keys = readKeys(tree, ['from', 'to', 'roles', 'when', 'approvers', 'expires'], 'a move', report);
  if (!keys) return undefined;
  for (const end of ['from', 'to'] as const)
    if (!keys[end]) reportMissing(tree.at, 'A move', end, values[0] ?? '', report);
  if (keys.expires && !keys.approvers) {
    report.add(keys.expires.at, {
      code: 'misplaced_key',
      message: '`expires` does not apply to a move that needs no approval.',
      hint: 'Add `approvers`, or remove it.',
    });
  }
  const from = readStates(keys.from, values, report);
  const to = readStates(keys.to, values, report);
  const roles = readOneOrMore(keys.roles, report)
    ?.flatMap((role) => findRole(role, knownRoles, report)?.name ?? [])
    .sort();
  const when = readExpression(keys.when, environment, condition, report);
  const approval = keys.approvers && readApproval(keys, environment, knownRoles, report);
  if (!from || !to) return undefined;

  const move = { from, to, ...(roles && { roles }), ...(when && { when }), ...(approval && { approval }) };
  report.places.set(move, tree.at);
  return move;
}

function readStates(tree: Tree | undefined, values: readonly string[], report: Report): string[] | undefined {
  return readOneOrMore(tree, report)
    ?.flatMap((state) => readChoice(state, values, 'a value of this enum', report) ?? [])
    .sort();
}
