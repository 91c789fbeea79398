import { mayBeOneSystem } from '../../contract/connector.js';
import type { Limit } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { listed, quoted } from '../../contract/wording.js';
import type { Reach } from '../reach/reach.js';
import { inputControlOf } from './control.js';
import { conversationWarnings } from './conversation-warnings.js';
import { isScoped } from '../reach/fetched.js';
import { limitsOn } from './limits-on.js';
import { isNonNegative, movesOf } from '../reach/steps.js';
import type { Warning } from './exposure-report.js';
import { anchorWarnings, distinct, limitWarnings } from './warnings.js';
import type { WritePath } from '../reach/write-path.js';

/** For the calls and effects of one named action that need no person. */
export function actionWarnings(reach: Reach, paths: readonly WritePath[]): Warning[] {
  return distinct(
    paths.flatMap((path) => [
      ...anchorWarnings(reach, path),
      ...conversationWarnings(path),
      ...limitsMet(reach, path).flatMap((limit) => [...limitWarnings(reach, limit, paths)]),
      ...(path.named
        ? [...negativeInputs(reach, path), ...factWarnings(reach, path)]
        : [...waysRound(reach, path), ...missingFloors(reach, path)]),
    ]),
  );
}

/** The limits and approvals that hold back another action which makes the same write, and not this one. */
export function* waysRound(reach: Reach, path: WritePath): Generator<Warning> {
  const { entity, operation } = path;
  const own = new Set(limitsOfAction(reach, path.action));
  for (const other of reach.paths) {
    if (other.action === path.action || other.entity !== entity || other.operation !== operation) continue;
    if (!other.effect && !path.effect) continue;
    const shared = [...path.writes].filter((name) => other.grant.fields?.has(name) ?? true);
    if (operation === 'update' && shared.length === 0) continue;
    // To pay into a balance is no way round a rule on paying out of it.
    const isOpposite = operation === 'update' && shared.every((name) => moveApart(reach, path, other, name));
    const write =
      operation === 'update' ? `changes ${listed(shared)} of` : path.sends ? 'calls' : `${operation}s`;
    const both = `${quoted(other.action)} also ${write} ${quoted(entity.name)}`;
    const call = other.effect?.call;
    const asks = call?.entity.checks.some(({ enforcement }) => enforcement.effect === 'confirm');
    const ownAsks = path.effect?.call.entity.checks.some(
      ({ enforcement }) => enforcement.effect === 'confirm',
    );
    if (other.needsPerson || (asks && !ownAsks)) {
      const message = `${both}, under an approval that this action does not need.`;
      yield { code: 'skips_approval', message, ...(isOpposite && { severity: 'low' }) };
    }
    // Two actions often move one state, each under a limit of its own.
    const isMinor =
      operation === 'update' &&
      shared.every((name) => entity.fields.get(name)?.shape.type === 'enum') &&
      [...own].some(({ enforcement }) => enforcement.effect !== 'observe');
    for (const limit of call ? limitsMet(reach, call) : []) {
      if (own.has(limit) || limit.enforcement.effect === 'observe') continue;
      const message = `${both}, under the limit ${quoted(limit.name)}, which does not count this action.`;
      yield { code: 'uncovered_action', message, ...((isMinor || isOpposite) && { severity: 'low' }) };
    }
  }
}

/** Whether one of the paths only raises the number, and the other only lowers it. */
function moveApart(reach: Reach, a: WritePath, b: WritePath, name: string): boolean {
  const field = a.entity.fields.get(name);
  if (!field || !isNumberShape(field.shape)) return false;
  return (['increase', 'decrease'] as const).every((direction) =>
    [a, b].some((path) => movesOf(reach, path, name, direction)?.length === 0),
  );
}

function* factWarnings(reach: Reach, call: WritePath): Generator<Warning> {
  for (const fact of call.named?.facts ?? []) {
    const { connector } = fact.operation;
    const name = quoted(fact.name);
    if (fact.scope && !isScoped(fact)) {
      const message = `The scope of ${name} does not look at the answer, so any that ${quoted(connector.name)} gives will do.`;
      yield { code: 'unscoped_fact', message };
    }
    for (const path of reach.paths) {
      if (path.needsPerson || !path.sends || !mayBeOneSystem(path.sends.connector, connector)) continue;
      // An action's own call, such as a refund of the charge, is what the fact is there to bound.
      const given = [...path.entity.fields.values()].filter((field) => path.writes.has(field.name));
      if (
        path.action === call.action &&
        given.every((field) => !['quoted', 'free'].includes(inputControlOf(reach, path, field).control))
      )
        continue;
      const message = `The agent can call ${quoted(path.sends.name)}, which may change what ${name} holds.`;
      yield { code: 'writable_anchor', message };
    }
  }
}

function* negativeInputs(reach: Reach, path: WritePath): Generator<Warning> {
  for (const { name, shape } of path.entity.fields.values()) {
    const isAmount = isNumberShape(shape) && shape.type !== 'integer';
    if (!isAmount || path.entity.draws.some(({ field }) => field === name)) continue;
    const node = { kind: 'variable', name, type: { kind: 'decimal' }, span: { start: 0, end: 0 } } as const;
    if (isNonNegative(reach, path, { node })) continue;
    const message = `${quoted(name)} may be negative, which no limit counts. Give it \`min: 0\`.`;
    yield { code: 'negative_amount', message };
  }
}

function* missingFloors(reach: Reach, path: WritePath): Generator<Warning> {
  for (const { name, shape } of path.operation === 'update' ? path.entity.fields.values() : []) {
    if (!path.writes.has(name) || !isNumberShape(shape) || shape.min !== undefined) continue;
    if (movesOf(reach, path, name, 'increase') ?? movesOf(reach, path, name, 'decrease')) continue;
    const message = `${quoted(`${path.entity.name}.${name}`)} has no \`min\`, so nothing bounds how far it moves.`;
    yield { code: 'negative_amount', message };
  }
}

function limitsOfAction(reach: Reach, action: string): Limit[] {
  return reach.paths.filter((path) => path.action === action).flatMap((path) => limitsMet(reach, path));
}

function limitsMet(reach: Reach, path: WritePath): Limit[] {
  const fields = [...path.entity.fields.values()].filter(({ name }) => path.writes.has(name));
  return [undefined, ...fields].flatMap((field) => limitsOn(reach, path, field));
}
