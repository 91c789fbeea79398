/**
 * What rules compare, with the values on both sides. A denial says only that a rule failed. These say by how much, which
 * is how the search finds an exact amount, a text or a time that it would never draw by chance.
 */
import { approvedVariable, type Action, type Entity, type Fact } from '../contract/contract.js';
import { assignedIn, conditionsOf, effectExpressions } from '../contract/expressions.js';
import { readValue } from '../contract/field-value.js';
import type { Actor } from '../decision/actor.js';
import { readOutput } from '../decision/calls/connector-output.js';
import type { Proposal, Write } from '../decision/decision.js';
import { evaluatorOf } from '../expression/evaluator.js';
import type { Context, Evaluator, Expression } from '../expression/expression.js';
import type { Node } from '../expression/node.js';
import { referrersRead, selfVariable } from '../expression/referrers.js';
import { isNumeric, type Type } from '../expression/type.js';
import { childrenOf } from '../expression/walk.js';
import { contextOn } from '../testing/invariants.js';
import type { MemoryStore } from '../testing/memory-store.js';
import { Decimal, numberIn } from '../values/decimal.js';
import { isList, isValues, own, type Value, type Values } from '../values/value.js';

export interface Comparison {
  /** Which comparison of the expressions it is. */
  readonly place: string;
  /** The items of the loops around it. */
  readonly turn: string;
  readonly operator: string;
  readonly sides: readonly [Value, Value];
  readonly type: Type;
  /** It is as the expression would have it: true, or false under a `!`. */
  readonly holds: boolean;
  readonly isNegated: boolean;
  /** The left side less the right. For times, in milliseconds. */
  readonly gap: Decimal | undefined;
}

interface Probe {
  readonly loops: readonly { readonly variable: string; readonly items: Evaluator }[];
  readonly operator: string;
  readonly type: Type;
  readonly isNegated: boolean;
  readonly left: Evaluator;
  readonly right: Evaluator;
  readonly whole: Evaluator;
}

const maxProbes = 48;
const maxTurns = 12;
const nsPerMs = 1_000_000;
const probesByNode = new WeakMap<Node, readonly Probe[]>();

export function comparisonsIn(expressions: readonly Expression[], context: Context): Comparison[] {
  const found: Comparison[] = [];
  expressions.forEach(({ node }, at) => {
    probesOf(node).forEach((probe, index) => {
      for (const [turn, inner] of turnsOf(probe, context)) {
        const [left, right] = [probe.left(inner), probe.right(inner)];
        if (left === undefined || right === undefined) continue;
        const { operator, type, isNegated } = probe;
        const holds = (probe.whole(inner) !== false) !== isNegated;
        const gap = gapOf(type, left, right);
        found.push({
          place: `${at}.${index}`,
          turn,
          operator,
          sides: [left, right],
          type,
          holds,
          isNegated,
          gap,
        });
      }
    });
  });
  return found;
}

export function isTime({ kind }: Type): boolean {
  return kind === 'date' || kind === 'datetime' || kind === 'duration';
}

function gapOf(type: Type, left: Value, right: Value): Decimal | undefined {
  if (typeof left !== 'string' || typeof right !== 'string') return undefined;
  if (isNumeric(type)) return Decimal.sub(left, right);
  if (type.kind === 'duration') return Decimal.sub(left, right).divToInt(nsPerMs);
  return isTime(type) ? new Decimal(Date.parse(left) - Date.parse(right)) : undefined;
}

function probesOf(root: Node): readonly Probe[] {
  const known = probesByNode.get(root);
  if (known) return known;
  const probes: Probe[] = [];
  const visit = (node: Node, loops: Probe['loops'], isNegated: boolean): void => {
    if (probes.length >= maxProbes) return;
    if (node.kind === 'comprehension') {
      visit(node.target, loops, isNegated);
      visit(node.body, [...loops, { variable: node.variable, items: evaluatorOf(node.target) }], isNegated);
      return;
    }
    const probe = probeOf(node);
    if (probe) probes.push({ ...probe, loops, isNegated });
    const negates = node.kind === 'call' && node.name === '!';
    for (const child of childrenOf(node)) visit(child, loops, isNegated !== negates);
  };
  visit(root, [], false);
  probesByNode.set(root, probes);
  return probes;
}

function probeOf(node: Node): Omit<Probe, 'loops' | 'isNegated'> | undefined {
  const referrers = referrersRead(node);
  if (referrers) {
    // A longer list denies, as a comparison of its size would.
    const list = evaluatorOf(node);
    const left: Evaluator = (context) => String(itemsOf(list(context)).length);
    const right: Evaluator = () => String(referrers.maxLength);
    return { operator: '<=', type: { kind: 'integer' }, left, right, whole: () => true };
  }
  const [left, right] = node.kind === 'call' ? node.args : [];
  if (node.kind !== 'call' || !left || !right || left.type.kind === 'boolean') return undefined;
  if (node.type.kind !== 'boolean' && !/(min|max|least|greatest)$/.test(node.name)) return undefined;
  const sides = { left: evaluatorOf(left), right: evaluatorOf(right) };
  return { operator: node.name, type: left.type, ...sides, whole: evaluatorOf(node) };
}

function turnsOf({ loops }: Probe, context: Context): (readonly [string, Context])[] {
  let turns: (readonly [string, Context])[] = [['', context]];
  for (const { variable, items } of loops) {
    turns = turns.flatMap(([turn, outer]) =>
      itemsOf(items(outer))
        .slice(0, maxTurns)
        .map((item, at) => {
          const inner: Context = {
            ...outer,
            variable: (name) => (name === variable ? item : outer.variable(name)),
          };
          return [`${turn}/${at}`, inner] as const;
        }),
    );
    turns.splice(maxTurns);
  }
  return turns;
}

function itemsOf(value: Value | undefined): readonly Value[] {
  return isList(value) ? value : isValues(value) ? Object.keys(value) : [];
}

export function rulesOfEntity(entity: Entity): Expression[] {
  return [...conditionsOf(entity), ...entity.boundFields.flatMap(({ bind }) => bind ?? [])];
}

export function expressionsOf(action: Action): Expression[] {
  if (action.kind === 'record') return rulesOfEntity(action.entity);
  return [
    ...rulesOfEntity(action.input),
    ...action.lets.values(),
    ...action.checks.map(({ assert }) => assert),
    ...effectExpressions(action),
    ...action.facts.flatMap(({ args }) => assignedIn(args)),
  ];
}

export function subjectOf(action: Action): Entity {
  return action.kind === 'named' ? action.input : action.entity;
}

/** Near enough to what the action's rules see to steer by. Only `decide()` judges. */
export function contextOfProposal(
  store: MemoryStore,
  actor: Actor,
  action: Action,
  proposal: Proposal,
): Context {
  const { name: entity, fields } = subjectOf(action);
  const old = proposal.id === undefined ? undefined : store.record(entity, proposal.id)?.data;
  const known = new Map<string, Value | undefined>([
    ['actor', actor.values],
    ['old', old],
    [selfVariable, proposal.id ?? ''],
    [approvedVariable, false],
  ]);
  const valueOf = (name: string): Value | undefined => {
    const field = fields.get(name);
    if (field?.bind) return field.bind.evaluate(context);
    if (field) {
      const given = own(proposal.input, field.key ?? name);
      if (given !== undefined) return readValue(field.shape, given) ?? numberIn(given);
      return (old && own(old, name)) ?? field.defaultValue;
    }
    if (action.kind !== 'named') return undefined;
    const fact = action.facts.find((each) => each.name === name);
    return fact ? answerTo(fact, store, context) : action.lets.get(name)?.evaluate(context);
  };
  const context = withoutSecrets(store, (name) => {
    // Marked first, so that a definition which reads itself finds nothing.
    if (!known.has(name)) known.set(name, undefined).set(name, valueOf(name));
    return known.get(name);
  });
  return context;
}

/** The comparisons of an entity's own rules, on a record that it was given. */
export function comparisonsOfWrite(store: MemoryStore, actor: Actor, write: Write): Comparison[] {
  const entity = store.contract.entities.get(write.entity);
  const given: Record<string, Value | undefined> = {
    actor: actor.values,
    old: write.before,
    [selfVariable]: write.id,
  };
  const context = withoutSecrets(store, (name) => own(given, name) ?? own(write.data, name));
  return entity ? comparisonsOfRules(entity, rulesOfEntity(entity), context) : [];
}

/** In a field's `assert`, `value` is that field. */
export function comparisonsOfRules(
  entity: Entity,
  expressions: readonly Expression[],
  context: Context,
): Comparison[] {
  return expressions.flatMap((expression, at) => {
    const field = [...entity.fields.values()].find(({ assert }) => assert === expression);
    const own: Context = field
      ? { ...context, variable: (name) => context.variable(name === 'value' ? field.name : name) }
      : context;
    return comparisonsIn([expression], own).map((each) => ({ ...each, place: `${at}.${each.place}` }));
  });
}

/** An agent is never shown a sensitive value, so the search must not read one off a comparison. */
function withoutSecrets(store: MemoryStore, variable: Context['variable']): Context {
  const context = contextOn(store, variable);
  return {
    ...context,
    record: (entity, id) => {
      const data = context.record(entity, id);
      return data && without(data, store.contract.entities.get(entity)?.fields);
    },
  };
}

export function without(data: Values, fields: ReadonlyMap<string, { sensitive?: true }> | undefined): Values {
  const isSecret = (name: string): boolean => fields?.get(name)?.sensitive === true;
  if (!Object.keys(data).some(isSecret)) return data;
  return Object.fromEntries(Object.entries(data).filter(([name]) => !isSecret(name)));
}

function answerTo({ operation, args }: Fact, store: MemoryStore, context: Context): Values | undefined {
  const values = [...args].flatMap(([name, { value }]) => {
    const result = value.evaluate(context);
    return result === undefined ? [] : [[name, result] as const];
  });
  const answer = store.facts(operation.name, Object.fromEntries(values));
  const output = answer === undefined ? undefined : readOutput(operation, answer);
  return output ? without(output, operation.output.fields) : undefined;
}
