import type { Environment } from '../../expression/expression.js';
import { booleanType, type Type } from '../../expression/type.js';
import { maxEffects } from '../bounds.js';
import {
  approvedVariable,
  type ActionEffect,
  type CallEffect,
  type NamedAction,
  type Operation,
  type Repetition,
} from '../contract.js';
import { operations } from '../operations.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readItems, readKeys, readText, type Keys } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { checkVariableName, withVariable, type DefinedNames } from './action-variables.js';
import { readArguments } from './arguments.js';
import { readAssignments } from './assignments.js';
import { findOperation, type Operations } from './connectors.js';
import { readLoop } from './effect-loop.js';
import { readEntityName, readId, readRecord } from './effect-target.js';
import type { EntityOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';

const effectKeys = [
  'create',
  'update',
  'delete',
  'call',
  'with',
  'id',
  'set',
  'unset',
  'named',
  'when',
  'for_each',
  'as',
] as const;
type EffectKeys = Keys<(typeof effectKeys)[number]>;

const operationsOf = {
  id: ['create'],
  named: ['create'],
  set: ['create', 'update'],
  unset: ['update'],
  with: ['call'],
};

export interface EffectScope {
  readonly entities: ReadonlyMap<string, EntityOutline>;
  readonly operations: Operations;
  readonly input: EntityOutline;
  readonly defined: DefinedNames;
  readonly environment: Environment;
}

export function readEffects(
  tree: Tree | undefined,
  scope: EffectScope,
  report: Report,
): Pick<NamedAction, 'effects' | 'calls'> {
  const items = readItems(tree, 'effect', report);
  const excess = items[maxEffects];
  if (excess) {
    report.add(excess.at, {
      code: 'too_many_effects',
      message: `An action has at most ${counted(maxEffects, 'effect')}.`,
      hint: 'Repeat one effect with `for_each`.',
    });
  }
  let environment = withVariable(scope.environment, approvedVariable, { type: booleanType, optional: false });
  const calls: EffectKeys[] = [];
  const effects = items.slice(0, maxEffects).flatMap((item) => {
    const keys = readKeys(item, effectKeys, 'an effect', report);
    const operation = keys && readOperation(item, keys, report);
    if (keys && operation === 'call') calls.push(keys);
    const effect =
      operation && operation !== 'call'
        ? readEffect(operation, keys, { ...scope, environment }, report)
        : undefined;
    if (keys?.named?.kind === 'scalar' && !effect?.named) report.faultyNames.add(keys.named.text);
    if (!effect) return [];
    if (effect.named) {
      const type: Type = { kind: 'record', entity: effect.entity };
      environment = withVariable(environment, effect.named, { type, optional: effect.when !== undefined });
    }
    report.places.set(effect, item.at);
    return [effect];
  });
  // Wherever a call is written, it is evaluated after the writes and sees all that they name.
  return { effects, calls: calls.flatMap((keys) => readCall(keys, { ...scope, environment }, report) ?? []) };
}

function readCall(keys: EffectKeys, scope: EffectScope, report: Report): CallEffect | undefined {
  const operation = findOperation(keys.call, scope.operations, report);
  const repeated = readRepetition(keys, scope, report);
  if (!keys.call || !operation || !repeated) return undefined;
  const { environment, ...repetition } = repeated;
  const use = { input: scope.input, environment, at: keys.call.at };
  return { operation, args: readArguments(keys.with, operation, use, report), ...repetition };
}

/** With the environment of the effect's other parts. */
function readRepetition(
  keys: EffectKeys,
  scope: EffectScope,
  report: Report,
): (Repetition & { environment: Environment }) | undefined {
  const loop = readLoop(keys, scope.environment, scope.defined, report);
  if (!loop || !keys.when) return loop;
  const when = readExpression(keys.when, loop.environment, condition, report);
  return when && { ...loop, when, environment: { ...loop.environment, assuming: when } };
}

/** A part that the others depend on ends the reading if it is faulty, so that it has no echoes. */
function readEffect(
  operation: Operation,
  keys: EffectKeys,
  scope: EffectScope,
  report: Report,
): ActionEffect | undefined {
  const subject = keys[operation];
  const repeated = readRepetition(keys, scope, report);
  if (!subject || !repeated) return undefined;
  const { environment, ...repetition } = repeated;

  const target =
    operation === 'create'
      ? readId(keys.id, environment, report)
      : readRecord(subject, operation, environment, report);
  const entity =
    operation === 'create'
      ? readEntityName(subject, scope.entities, report)
      : target?.node.type.kind === 'record' && scope.entities.get(target.node.type.entity);
  if (!entity) return undefined;

  const changes =
    operation === 'delete'
      ? { set: new Map(), unset: [] }
      : readAssignments(keys, { operation, entity, input: scope.input, environment, at: subject.at }, report);
  const named = operation === 'create' && readNamed(keys, scope.defined, report);
  return {
    operation,
    entity: entity.name,
    ...(target && { target }),
    ...changes,
    ...repetition,
    ...(named && { named }),
  };
}

function readOperation({ at }: Tree, keys: EffectKeys, report: Report): Operation | 'call' | undefined {
  const [operation, second] = [...operations, 'call' as const].filter((each) => keys[each]);
  if (!operation || second) {
    report.add(at, {
      code: operation ? 'invalid_effect' : 'missing_key',
      message: 'An effect needs exactly one of `create`, `update`, `delete` and `call`.',
      hint: operation
        ? 'Start each effect with its own dash.'
        : 'Add `create: <entity>`, `update: <record>`, `delete: <record>` or `call: <operation>`.',
    });
    return undefined;
  }
  for (const key of ['id', 'named', 'set', 'unset', 'with'] as const) {
    const value = keys[key];
    if (!value || operationsOf[key].includes(operation)) continue;
    report.add(value.at, {
      code: 'misplaced_key',
      message: `\`${key}\` does not apply to \`${operation}\`.`,
      hint: `Remove it. It belongs to ${operationsOf[key].map(quoted).join(' and ')}.`,
    });
  }
  return operation;
}

function readNamed(keys: EffectKeys, defined: DefinedNames, report: Report): string | undefined {
  const name = readText(keys.named, report);
  if (!name || !checkVariableName(name, defined, report)) return undefined;
  if (keys.for_each) {
    report.add(name.at, {
      code: 'misplaced_key',
      message: '`named` stands for one record, and `for_each` creates many.',
      hint: 'Give each an `id`, and reach it later through `records`.',
    });
    return undefined;
  }
  defined.set(name.text, name.at);
  return name.text;
}
