import type { Environment, Expression } from '../../expression/expression.js';
import { booleanType, describeType, type Type } from '../../expression/type.js';
import { maxEffects } from '../bounds.js';
import {
  approvedVariable,
  operations,
  type ActionEffect,
  type CallEffect,
  type NamedAction,
  type Operation,
  type Repetition,
} from '../contract.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readItems, readKeys, readText, type Keys } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { checkVariableName, withVariable, type DefinedNames } from './lets.js';
import { readArguments } from './arguments.js';
import { readAssignments } from './assignments.js';
import { findOperation, type Operations } from './connectors.js';
import type { EntityOutline } from './entity-outline.js';
import { condition, readExpression, reportProblems } from './expression.js';
import { forgeableKeyProblem } from '../../expression/check/forgeable-key.js';
import { reportUnknownEntity } from './shape.js';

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

export interface EffectContext {
  readonly entities: ReadonlyMap<string, EntityOutline>;
  readonly operations: Operations;
  readonly input: EntityOutline;
  readonly defined: DefinedNames;
  readonly environment: Environment;
}

export function readEffects(
  tree: Tree | undefined,
  context: EffectContext,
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
  let environment = withVariable(context.environment, approvedVariable, {
    type: booleanType,
    optional: false,
  });
  const calls: EffectKeys[] = [];
  const effects = items.slice(0, maxEffects).flatMap((item) => {
    const keys = readKeys(item, effectKeys, 'an effect', report);
    const operation = keys && readOperation(item, keys, report);
    if (keys && operation === 'call') calls.push(keys);
    const effect =
      operation && operation !== 'call'
        ? readEffect(operation, keys, { ...context, environment }, report)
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
  return {
    effects,
    calls: calls.flatMap((keys) => readCall(keys, { ...context, environment }, report) ?? []),
  };
}

function readCall(keys: EffectKeys, context: EffectContext, report: Report): CallEffect | undefined {
  const operation = findOperation(keys.call, context.operations, report);
  const repeated = readRepetition(keys, context, report);
  if (!keys.call || !operation || !repeated) return undefined;
  const { environment, ...repetition } = repeated;
  const use = { input: context.input, environment, at: keys.call.at };
  return { operation, args: readArguments(keys.with, operation, use, report), ...repetition };
}

/** With the environment of the effect's other parts. */
function readRepetition(
  keys: EffectKeys,
  context: EffectContext,
  report: Report,
): (Repetition & { environment: Environment }) | undefined {
  const loop = readLoop(keys, context.environment, context.defined, report);
  if (!loop || !keys.when) return loop;
  const when = readExpression(keys.when, loop.environment, condition, report);
  return when && { ...loop, when, environment: { ...loop.environment, assuming: when } };
}

/** A part that the others depend on ends the reading if it is faulty, so that it causes no further errors. */
function readEffect(
  operation: Operation,
  keys: EffectKeys,
  context: EffectContext,
  report: Report,
): ActionEffect | undefined {
  const subject = keys[operation];
  const repeated = readRepetition(keys, context, report);
  if (!subject || !repeated) return undefined;
  const { environment, ...repetition } = repeated;

  const target =
    operation === 'create'
      ? readId(keys.id, environment, report)
      : readRecord(subject, operation, environment, report);
  const entity =
    operation === 'create'
      ? readEntityName(subject, context.entities, report)
      : target?.node.type.kind === 'record' && context.entities.get(target.node.type.entity);
  if (!entity) return undefined;

  const changes =
    operation === 'delete'
      ? { set: new Map(), unset: [] }
      : readAssignments(
          keys,
          { operation, entity, input: context.input, environment, at: subject.at },
          report,
        );
  const named = operation === 'create' && readNamed(keys, context.defined, report);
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

function readEntityName(
  tree: Tree,
  entities: ReadonlyMap<string, EntityOutline>,
  report: Report,
): EntityOutline | undefined {
  const name = readText(tree, report);
  const entity = name && entities.get(name.text);
  if (name && !entity) reportUnknownEntity(name.text, name.at, entities.keys(), report);
  return entity;
}

function readRecord(
  tree: Tree,
  operation: Operation,
  environment: Environment,
  report: Report,
): Expression | undefined {
  const name = tree.kind === 'scalar' ? tree.text : '';
  const isEntity =
    environment.entities.has(name) && !environment.variables.has(name) && !report.mayBeDefined(name);
  const record = isEntity ? undefined : readExpression(tree, environment, undefined, report);
  if (!isEntity && (!record || record.node.type.kind === 'record')) return record;
  report.add(tree.at, {
    code: 'wrong_type',
    message: `\`${operation}\` takes one record, but this is ${record ? `of type ${describeType(record.node.type)}` : 'an entity'}.`,
    hint: `Name an input of the type \`reference\`, or look the record up with \`records.${isEntity ? name : '<entity>'}[<id>]\`.`,
  });
  return undefined;
}

function readId(tree: Tree | undefined, environment: Environment, report: Report): Expression | undefined {
  const id = readExpression(tree, environment, undefined, report);
  if (!id || tree?.kind !== 'scalar') return undefined;
  const { type } = id.node;
  if (type.kind !== 'string' && type.kind !== 'record') {
    report.add(tree.at, {
      code: 'wrong_type',
      message: `An id is text, but this is of type ${describeType(type)}.`,
      hint: 'Build it with `key(…)`, or leave `id` out to get a new one.',
    });
  }
  const problem = forgeableKeyProblem(id.node);
  if (problem) reportProblems([problem], tree, report);
  return id;
}

const defaultItemName = 'item';

/** An effect's `for_each`, if it has one, and the environment with its item. */
function readLoop(
  keys: Keys<'for_each' | 'as'>,
  environment: Environment,
  defined: DefinedNames,
  report: Report,
): (Pick<ActionEffect, 'forEach'> & { environment: Environment }) | undefined {
  if (!keys.for_each) {
    if (!keys.as) return { environment };
    report.add(keys.as.at, {
      code: 'misplaced_key',
      message: '`as` names the item of a `for_each`, and this effect has none.',
      hint: 'Add `for_each`. To name a record that is created, write `named`.',
    });
    return undefined;
  }
  const list = readExpression(keys.for_each, environment, undefined, report);
  if (!list) return undefined;
  const { type } = list.node;
  if (type.kind !== 'list') {
    report.add(keys.for_each.at, {
      code: 'wrong_type',
      message: `\`for_each\` takes a list, but this is of type ${describeType(type)}.`,
      hint: type.kind === 'map' ? 'List its keys with `.map(k, k)`.' : 'Remove `for_each` to write once.',
    });
    return undefined;
  }
  const first = keys.as ? undefined : defined.get(defaultItemName);
  if (first) {
    report.add(keys.for_each.at, {
      code: 'duplicate',
      message: `The item of a \`for_each\` is named \`${defaultItemName}\`, and this action already has that name.`,
      hint: 'Give it another name, as in `as: row`.',
      first,
    });
    return undefined;
  }
  const name = readText(keys.as, report);
  if (keys.as && !(name && checkVariableName(name, defined, report))) return undefined;
  const as = name?.text ?? defaultItemName;
  return {
    forEach: { list, as },
    environment: withVariable(environment, as, { type: type.element, optional: false }),
  };
}
