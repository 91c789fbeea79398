import type { Environment } from '../../expression/expression.js';
import { booleanType, type Type } from '../../expression/type.js';
import { maxEffects } from '../bounds.js';
import { approvedVariable, type ActionEffect, type Operation } from '../contract.js';
import { operations } from '../operations.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readItems, readKeys, readText, type Keys } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { checkVariableName, withVariable, type DefinedNames } from './action-variables.js';
import { readAssignments } from './assignments.js';
import { readLoop } from './effect-loop.js';
import { readEntityName, readId, readRecord } from './effect-target.js';
import type { EntityOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';

const effectKeys = [
  'create',
  'update',
  'delete',
  'id',
  'set',
  'unset',
  'named',
  'when',
  'for_each',
  'as',
] as const;
type EffectKeys = Keys<(typeof effectKeys)[number]>;

const operationsOf = { id: ['create'], named: ['create'], set: ['create', 'update'], unset: ['update'] };

export interface EffectScope {
  readonly entities: ReadonlyMap<string, EntityOutline>;
  readonly input: EntityOutline;
  readonly defined: DefinedNames;
  readonly environment: Environment;
}

export function readEffects(tree: Tree | undefined, scope: EffectScope, report: Report): ActionEffect[] {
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
  return items.slice(0, maxEffects).flatMap((item) => {
    const keys = readKeys(item, effectKeys, 'an effect', report);
    const effect = keys && readEffect(item, keys, { ...scope, environment }, report);
    if (keys?.named?.kind === 'scalar' && !effect?.named) report.faultyNames.add(keys.named.text);
    if (!effect) return [];
    if (effect.named) {
      const type: Type = { kind: 'record', entity: effect.entity };
      environment = withVariable(environment, effect.named, { type, optional: effect.when !== undefined });
    }
    report.places.set(effect, item.at);
    return [effect];
  });
}

/** A part that the others depend on ends the reading if it is faulty, so that it has no echoes. */
function readEffect(
  tree: Tree,
  keys: EffectKeys,
  scope: EffectScope,
  report: Report,
): ActionEffect | undefined {
  const operation = readOperation(tree, keys, report);
  const subject = operation && keys[operation];
  if (!subject) return undefined;

  const loop = readLoop(keys, scope.environment, scope.defined, report);
  if (!loop) return undefined;
  const when = readExpression(keys.when, loop.environment, condition, report);
  if (keys.when && !when) return undefined;
  const environment = { ...loop.environment, ...(when && { assuming: when }) };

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
    ...(when && { when }),
    ...(loop.forEach && { forEach: loop.forEach }),
    ...(named && { named }),
  };
}

function readOperation({ at }: Tree, keys: EffectKeys, report: Report): Operation | undefined {
  const [operation, second] = operations.filter((each) => keys[each]);
  if (!operation || second) {
    report.add(at, {
      code: operation ? 'invalid_effect' : 'missing_key',
      message: 'An effect needs exactly one of `create`, `update` and `delete`.',
      hint: operation
        ? 'Start each effect with its own dash.'
        : 'Add `create: <entity>`, `update: <record>` or `delete: <record>`.',
    });
    return undefined;
  }
  for (const key of ['id', 'named', 'set', 'unset'] as const) {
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
