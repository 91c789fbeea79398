import type { Contract, Entity, Operation } from '../../contract/contract.js';
import type { Restart } from '../../contract/ledger/restart.js';
import { quoted } from '../../contract/wording.js';
import { callEntity } from '../reach/action-paths.js';
import { isAtMost, zero } from '../reach/bound.js';
import { reachOf, type Reach } from '../reach/reach.js';
import { changedRules, verdictOf, type Verdict } from './changed-rules.js';
import { figureOf, type Figure } from './describe.js';
import { exposureOf } from './exposure.js';
import { implies } from './implies.js';
import { describeLimit, fitsWithin, loosenedLimit } from './loosened-rules.js';
import { wideningsOf, type Widening } from './widenings.js';

/** How a contract differs from an older one, for a hijacked agent. Only `widenings` leaves nothing out. */
export interface Changes {
  readonly moves: readonly MoveChange[];
  readonly widenings: readonly Widening[];
  readonly tightenings: readonly Tightening[];
}

/** A figure of the summary that has changed. */
export interface MoveChange {
  readonly unit: string;
  readonly span: 'per_day' | 'in_total';
  readonly verdict: Verdict;
  readonly was: Figure;
  readonly now: Figure;
}

export interface Tightening {
  readonly subject: string;
  readonly message: string;
}

export function changesOf(old: Contract, next: Contract, restarts?: readonly Restart[]): Changes {
  const widenings = wideningsOf(old, next, restarts);
  const [before, after] = [reachOf(old), reachOf(next)];
  return {
    // If nothing widens, a higher figure is only a rougher one.
    moves: [...changedMoves(old, next)].filter(
      ({ verdict }) => verdict === 'tightens' || widenings.length > 0,
    ),
    widenings,
    tightenings: [
      ...tighterGrants(before, after),
      ...tighterRules(before, after),
      ...tighterLimits(before, after),
    ],
  };
}

function* changedMoves(old: Contract, next: Contract): Generator<MoveChange> {
  const [before, after] = [exposureOf(old).summary.moves, exposureOf(next).summary.moves];
  for (const unit of new Set([...after, ...before].map((each) => each.unit))) {
    for (const span of ['per_day', 'in_total'] as const) {
      const figure = (moves: typeof before): Figure =>
        moves.find((each) => each.unit === unit)?.[span] ?? figureOf(zero);
      const [was, now] = [figure(before), figure(after)];
      const verdict = verdictOf(isAtMost(now.bound, was.bound), isAtMost(was.bound, now.bound));
      if (verdict) yield { unit, span, verdict, was, now };
    }
  }
}

function* tighterGrants(old: Reach, next: Reach): Generator<Tightening> {
  for (const { name, grants } of old.roles) {
    const role = next.contract.roles.get(name);
    const holder = `The agent role ${quoted(name)}`;
    for (const [subject, { when: was }] of role && role.kind !== 'agent' ? [] : grants) {
      const grant = role?.grants.get(subject);
      const is = grant?.when;
      if (!grant) yield { subject, message: `${holder} loses this grant.` };
      else if (is && verdictOf(implies(is.node, was?.node), implies(was?.node, is.node)) === 'tightens')
        yield { subject, message: `${holder} now has the stricter condition ${quoted(is.source.trim())}.` };
    }
  }
}

function* tighterRules(old: Reach, next: Reach): Generator<Tightening> {
  for (const entity of next.contract.entities.values()) {
    const earlier = old.contract.entities.get(entity.name);
    const operations = next.pathsTo(entity.name).map(({ operation }) => operation);
    if (earlier && operations.length > 0)
      yield* tighterEntity(earlier, entity, operations, [old.contract, next.contract]);
  }
  for (const is of new Set(next.paths.flatMap(({ named }) => named ?? []))) {
    const was = old.contract.actions.get(is.name);
    if (was?.kind === 'named')
      yield* tighterEntity(callEntity(was), callEntity(is), ['create'], [old.contract, next.contract]);
  }
}

function* tighterEntity(
  old: Entity,
  next: Entity,
  operations: readonly Operation[],
  contracts: readonly [Contract, Contract],
): Generator<Tightening> {
  const subject = next.name;
  for (const { verdict, message } of changedRules(old, next, operations, contracts))
    if (verdict === 'tightens') yield { subject, message };
  for (const { name, shape } of next.fields.values()) {
    const earlier = old.fields.get(name)?.shape;
    if (earlier && fitsWithin(shape, earlier) && !fitsWithin(earlier, shape))
      yield { subject, message: `The type of ${quoted(name)} accepts fewer values.` };
  }
}

function* tighterLimits(old: Reach, next: Reach): Generator<Tightening> {
  for (const limit of next.contract.limits) {
    if (loosenedLimit(limit, old) === undefined) continue;
    const earlier = old.contract.limits.find(({ name }) => name === limit.name);
    if (earlier && loosenedLimit(earlier, next) !== undefined) continue;
    const [was, is] = [earlier && describeLimit(earlier), describeLimit(limit)];
    const message =
      was === undefined
        ? `The limit is new: ${is}.`
        : was === is
          ? 'Its key, roles, approvers or what it counts are stricter.'
          : `It was ${was}, and is now ${is}.`;
    yield { subject: limit.name, message };
  }
}
