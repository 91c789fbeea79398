import { hash } from 'node:crypto';
import type { Contract, Limit, LimitSource } from '../contract/contract.js';
import { canonicalDecimal } from '../expression/decimal.js';
import type { Context } from '../expression/expression.js';
import type { Value } from '../expression/value.js';
import type { Actor } from './actor.js';

/** The meters that one limit reads for one value of its key: one for each source, in order. */
export interface Window {
  /** The same for every write that adds to it. */
  readonly id: string;
  readonly limit: Limit;
  readonly meters: readonly string[];
  /** The same meters as they read one window ago. */
  readonly pastMeters: readonly string[];
}

/** A limit's source as it applies to one actor. */
export interface Tap {
  readonly limit: Limit;
  readonly source: LimitSource;
  /** Known beforehand when the key reads only the actor. */
  readonly window: Window | undefined;
}

const sourcesByContract = new WeakMap<Contract, Map<string, Omit<Tap, 'window'>[]>>();
const tapsByActor = new WeakMap<Actor, Map<string, Tap[]>>();

/** The limits on one entity or action that apply to this actor. */
export function tapsOn(contract: Contract, actor: Actor, subject: string): readonly Tap[] {
  const sources = (sourcesByContract.get(contract) ?? indexSources(contract)).get(subject);
  if (!sources) return [];
  let known = tapsByActor.get(actor);
  if (!known) tapsByActor.set(actor, (known = new Map<string, Tap[]>()));
  let taps = known.get(subject);
  if (!taps) {
    const context = { variable: () => actor.values, record: () => undefined };
    taps = sources
      .filter(({ limit: { roles } }) =>
        roles ? actor.roleNames.some((name) => roles.includes(name)) : actor.kind === 'agent',
      )
      .map(({ limit, source }) => {
        const readsOnlyActor = source.per.every(({ variables }) =>
          [...variables].every((name) => name === 'actor'),
        );
        return { limit, source, window: readsOnlyActor ? windowOf(limit, source, context) : undefined };
      });
    known.set(subject, taps);
  }
  return taps;
}

function indexSources(contract: Contract): Map<string, Omit<Tap, 'window'>[]> {
  const bySubject = new Map<string, Omit<Tap, 'window'>[]>();
  for (const limit of contract.limits) {
    for (const source of limit.sources) {
      bySubject.set(source.subject, [...(bySubject.get(source.subject) ?? []), { limit, source }]);
    }
  }
  sourcesByContract.set(contract, bySubject);
  return bySubject;
}

/**
 * A meter is named by what it counts and for whom, and not by the limit's name, maximum or window,
 * so its history outlives a change to those. `undefined` if the key fails to evaluate.
 */
export function windowOf(limit: Limit, { per }: LimitSource, context: Context): Window | undefined {
  const key: [string, Value][] = [];
  for (const { canonical, node, evaluate } of per) {
    const value = evaluate(context);
    if (value === undefined) return undefined;
    const isNumber = node.type.kind === 'integer' || node.type.kind === 'decimal';
    key.push([canonical, isNumber ? canonicalDecimal(value as string) : value]);
  }
  const meters = limit.sources.map(({ subject, member }) =>
    hash(
      'sha256',
      JSON.stringify([limit.measure, subject, member, limit.roles ?? null, key]),
      'base64url',
    ).slice(0, 22),
  );
  return {
    id: `${limit.name}/${meters[0] ?? ''}`,
    limit,
    meters,
    pastMeters: meters.map((meter) => `${limit.windowMs}/${meter}`),
  };
}
