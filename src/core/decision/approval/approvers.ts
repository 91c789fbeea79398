/** Who may approve a hold: someone with one of its roles, of whom its condition is true, and who has not yet. */
import { hash } from 'node:crypto';
import { approverVariable, splitCondition } from '../../contract/approver-condition.js';
import type { Confirmation, Contract, Enforcement } from '../../contract/contract.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context, Evaluator, Expression } from '../../expression/expression.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Actor } from '../actor.js';
import type { Draft } from '../draft.js';
import { mayApprove, openHolds, standingOf, type Held, type Hold } from './held.js';

interface Halves {
  readonly given: readonly Evaluator[];
  readonly rest: Evaluator;
}

const halvesByCondition = new WeakMap<Expression, Halves>();
const conditionsByContract = new WeakMap<Contract, ReadonlyMap<string, Expression>>();

/**
 * What a hold says of its approvers. The values that a condition reads are part of its key. So records of two
 * departments need an approval each, and one that has changed department since makes an approval stale.
 */
export function termsOf(
  { hiddenRecords }: Draft,
  ruleKey: string,
  { approvers, when, count }: Confirmation,
  context: Context,
): Pick<Hold, 'key' | 'approvers' | 'when' | 'condition' | 'count'> {
  const terms = { key: ruleKey, approvers, ...(count && { count }) };
  if (!when) return terms;
  const given = halvesOf(when).given.map((part) => hiddenRecords.agreed(part, context) ?? null);
  const id = conditionId(ruleKey, when);
  const key = `${ruleKey}/${hash('sha256', canonicalJson([id, given]), 'base64url')}`;
  return { ...terms, key, when: when.source.trim(), condition: { id, given } };
}

/** Each move has its own approvers, so approving one waives no other. */
export function ownerOfMove(entity: string, field: string, { approvers, count }: Confirmation): string {
  return `${entity}.${field}/${approvers.join()}${count ? `*${count}` : ''}`;
}

/** The holds of which this person is an approver, settled or not. */
export function holdsFor(contract: Contract, reviewer: Actor, held: Held): Hold[] {
  const standing = standingOf(reviewer, held.identity);
  return held.holds.filter((hold) => mayApprove(standing, hold) && meetsCondition(contract, reviewer, hold));
}

/** The holds that this person's approval would count for. Two tokens with one subject or one name are one person. */
export function awaitedFrom(contract: Contract, reviewer: Actor, held: Held): Hold[] {
  const open = new Set(openHolds(held));
  const own = held.approvals.filter(
    ({ by, user }) => by === reviewer.id || user === reviewer.identity.userName,
  );
  return holdsFor(contract, reviewer, held).filter(
    (hold) => open.has(hold) && !own.some(({ holds }) => holds.includes(hold.key)),
  );
}

/** A publish has changed or removed one of its conditions, so it cannot be approved as it stands. */
export function isOutdated(contract: Contract, { holds }: Held): boolean {
  return holds.some(({ condition }) => condition && !conditionsOf(contract).has(condition.id));
}

function meetsCondition(contract: Contract, { values }: Actor, { condition }: Hold): boolean {
  if (!condition) return true;
  const when = conditionsOf(contract).get(condition.id);
  const context: Context = {
    variable: (name) =>
      name === approverVariable ? values : (condition.given[Number(name.slice(1))] ?? undefined),
    record: () => undefined,
  };
  return when !== undefined && halvesOf(when).rest(context) === true;
}

function halvesOf(when: Expression): Halves {
  let halves = halvesByCondition.get(when);
  if (!halves) {
    const { given, rest } = splitCondition(when);
    halves = { given: given.map((part) => evaluatorOf(part)), rest: evaluatorOf(rest) };
    halvesByCondition.set(when, halves);
  }
  return halves;
}

function conditionId(ruleKey: string, { canonical }: Expression): string {
  return `${ruleKey} ${canonical}`;
}

function conditionsOf(contract: Contract): ReadonlyMap<string, Expression> {
  const known = conditionsByContract.get(contract);
  if (known) return known;
  const conditions = new Map<string, Expression>();
  const add = (owner: string, name: string, enforcement: Enforcement): void => {
    if (enforcement.effect === 'confirm' && enforcement.when)
      conditions.set(conditionId(`${owner}/${name}`, enforcement.when), enforcement.when);
  };
  const named = [...contract.actions.values()].filter((action) => action.kind === 'named');
  for (const { name: owner, checks } of [...contract.entities.values(), ...named])
    for (const { name, enforcement } of checks) add(owner, name, enforcement);
  for (const { name, enforcement } of contract.limits) add('', name, enforcement);
  for (const entity of contract.entities.values()) {
    for (const { name, transitions } of entity.fields.values())
      for (const { approval } of transitions?.moves ?? [])
        if (approval) add(ownerOfMove(entity.name, name, approval), 'transition', approval);
  }
  conditionsByContract.set(contract, conditions);
  return conditions;
}
