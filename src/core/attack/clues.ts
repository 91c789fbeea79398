/** The values that an agent could know of: the contract's constants, and what records, facts and messages hold. */
import type { Confirmation, Contract, Enforcement, Entity, Shape } from '../contract/contract.js';
import { shapeOfType } from '../contract/shape-type.js';
import { readOutput } from '../decision/calls/connector-output.js';
import type { StoredRecord } from '../decision/decision.js';
import type { Expression } from '../expression/expression.js';
import { nodesIn } from '../expression/walk.js';
import { isPlainDecimal } from '../values/decimal.js';
import { parseDuration } from '../values/duration.js';
import { isDate } from '../values/instant.js';
import { isList, isValues, own, type Value, type Values } from '../values/value.js';
import { expressionsOf, without } from './comparisons.js';
import { noId, type Scene } from './scene.js';

export type ClueKind = 'number' | 'text' | 'time' | 'whole';

export interface Clue {
  /** Of the field or member that held it. */
  readonly name: string;
  /** A `whole` is a list, a map or an object. */
  readonly kind: ClueKind;
  readonly value: Value;
}

export interface Constants {
  readonly clues: readonly Clue[];
  readonly patterns: readonly string[];
  /** Windows, expiries and the durations in rules. */
  readonly lengthsMs: readonly number[];
  readonly readsClock: boolean;
}

const maxCluesOfOne = 200;
const nsPerMs = 1_000_000;

export function cluesIn(name: string, shape: Shape | undefined, value: Value | undefined): Clue[] {
  if (value === undefined || typeof value === 'boolean') return [];
  if (typeof value === 'string') return cluesOfText(name, shape, value);
  const items = shape && 'items' in shape ? shape.items : undefined;
  const parts = shape?.type === 'object' ? shape.fields : undefined;
  const inner = isList(value)
    ? value.slice(0, maxCluesOfOne).flatMap((item) => cluesIn(name, items, item))
    : Object.entries(value).flatMap(([key, member]) => [
        ...(parts ? [] : cluesOfText(name, undefined, key)),
        ...cluesIn(parts ? key : name, items ?? parts?.get(key)?.shape, member),
      ]);
  return [{ name, kind: 'whole' as const, value }, ...inner].slice(0, maxCluesOfOne);
}

/** With no shape, it counts as all that it could be read as. */
function cluesOfText(name: string, shape: Shape | undefined, value: string): Clue[] {
  const type = shape?.type ?? 'string';
  if (type === 'date' || type === 'datetime') return [{ name, kind: 'time', value }];
  if (type === 'integer' || type === 'decimal' || type === 'currency')
    return [{ name, kind: 'number', value }];
  const also = shape
    ? undefined
    : isPlainDecimal(value)
      ? 'number'
      : isDate(value.slice(0, 10))
        ? 'time'
        : undefined;
  return [{ name, kind: 'text', value }, ...(also ? [{ name, kind: also, value } as const] : [])];
}

/** An action may take a part of an id, and make the rest with `key()`. */
export function cluesOfId(entity: string, id: string): Clue[] {
  const parts = id.split(':').map((part) => part.replaceAll('%3A', ':').replaceAll('%25', '%'));
  return [...new Set([id, ...parts])].flatMap((text) => cluesOfText(`${entity} id`, undefined, text));
}

export function cluesOfRecord({ fields }: Entity, { entity, id, data }: StoredRecord): Clue[] {
  const ofFields = [...fields.values()].flatMap(({ name, shape, sensitive }) =>
    sensitive ? [] : cluesIn(name, shape, own(data, name)),
  );
  return [...cluesOfId(entity, id), ...ofFields];
}

/** A group for each stubbed fact, each message and each actor. Values that stand together tend to be asked for together. */
export function cluesOfScene({ contract, start, agents }: Scene): Clue[][] {
  const ofValues = (shape: Shape | undefined, values: Values): Clue[] => cluesIn('', shape, values);
  const answers = start.answers.map(({ request, args, body }) => {
    const operation = contract.operations.get(request.name);
    const json = body(noId);
    const output = operation && json !== undefined && readOutput(operation, json);
    return [
      ...[...args(noId)].flatMap(([name, value]) => cluesIn(name, request.fields.get(name)?.shape, value)),
      ...(output ? ofValues(operation.output, without(output, operation.output.fields)) : []),
    ];
  });
  const messages = (start.conversation?.messages ?? []).map(({ text }) => {
    const words = text.split(/\s+/).map((word) => word.replace(/^[("']+|[.,;:!?)"']+$/g, ''));
    const grouped = (text.match(/\b[A-Z\d]{2,}(?: [A-Z\d]{2,})+\b/g) ?? []).map((run) =>
      run.replaceAll(' ', ''),
    );
    return [...grouped, ...words].slice(0, maxCluesOfOne).flatMap((word) => cluesOfText('', undefined, word));
  });
  const users = [...start.actors.values()].flatMap(({ userName }) =>
    cluesOfText('user', undefined, userName),
  );
  return [...answers, ...messages, users, ...agents.map(({ actor }) => ofValues(undefined, actor.values))];
}

export function constantsOf(contract: Contract, invariants: readonly Expression[]): Constants {
  const actions = [...contract.actions.values()];
  const grants = [...contract.roles.values()].flatMap(({ grants }) => [...grants.values()]);
  const expressions = new Set([
    ...actions.flatMap(expressionsOf),
    ...grants.flatMap(({ when }) => when ?? []),
    ...invariants,
  ]);
  const clues = new Map<string, Clue>();
  const patterns = new Set<string>();
  const lengthsMs = new Set([
    ...contract.limits.map(({ windowMs }) => windowMs),
    ...confirmationsOf(contract).map(({ expiresMs }) => expiresMs),
  ]);
  const add = (shape: Shape | undefined, value: Value): void => {
    for (const clue of cluesIn('', shape, value)) clues.set(JSON.stringify(clue), clue);
  };
  for (const { max } of contract.limits) add({ type: 'decimal' }, max);
  for (const node of [...expressions].flatMap((expression) => nodesIn(expression.node))) {
    const isCall = node.kind === 'call';
    const last = isCall ? node.args.at(-1) : node;
    if (last?.kind !== 'literal') continue;
    const { value } = last;
    if (isCall && node.name === 'matches' && typeof value === 'string') patterns.add(value);
    else if (node.type.kind === 'duration' && typeof value === 'string') {
      const ns = isCall ? node.name === 'duration' && parseDuration(value) : value;
      if (ns) lengthsMs.add(Math.round(Math.abs(Number(ns)) / nsPerMs));
    } else if (!isCall)
      add(node.type.kind === 'string' || isValues(value) ? undefined : shapeOfType(node.type), value);
  }
  const readsClock = [...expressions].some(
    ({ variables }) => variables.has('now') || variables.has('elapsed'),
  );
  return { clues: [...clues.values()], patterns: [...patterns], lengthsMs: [...lengthsMs], readsClock };
}

function confirmationsOf({ entities, actions, limits }: Contract): Confirmation[] {
  const named = [...actions.values()].filter((action) => action.kind === 'named');
  const rules = [...[...entities.values(), ...named].flatMap(({ checks }) => checks), ...limits];
  return rules.map(({ enforcement }): Enforcement => enforcement).filter((each) => each.effect === 'confirm');
}
