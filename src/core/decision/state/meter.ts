import assert from 'node:assert';
import { hash } from 'node:crypto';
import type { Contract, Limit, LimitSource } from '../../contract/contract.js';
import { meterNameOf } from '../../contract/ledger/carry-windows.js';
import type { FormerWindow, MeterName } from '../../contract/ledger/ledger.js';
import { periodAt } from '../../values/calendar.js';
import { canonicalDecimal } from '../../values/decimal.js';
import type { Context } from '../../expression/expression.js';
import type { Value } from '../../values/value.js';
import type { Actor } from '../actor.js';

/** The meters that one limit reads for one value of its key: one for each source, in order. */
export interface Window {
  /** The same for every write that adds to it. */
  readonly id: string;
  readonly limit: Limit;
  readonly meters: readonly string[];
  /** What `meterKey` made each of them from. */
  readonly names: readonly MeterName[];
  readonly values: readonly Value[];
  readonly former: readonly FormerWindow[];
  /** What earlier contracts counted for it, as the ledger lists it. */
  readonly carried: readonly (readonly ClosedMeter[])[];
}

/** By meter: what its key was made from. */
export type MeterParts = Map<string, { readonly name: MeterName; readonly values: readonly Value[] }>;

export interface ClosedMeter {
  readonly meter: string;
  /** When its last reading leaves the window. */
  readonly emptyAtMs: number;
}

interface LimitMeters {
  readonly own: readonly MeterName[];
  readonly former: readonly FormerWindow[];
  readonly carried: readonly (readonly { name: MeterName; parts: readonly number[]; closedMs: number }[])[];
}

/** A limit's source as it applies to one actor. */
export interface MeterUse {
  readonly limit: Limit;
  readonly source: LimitSource;
  /** Known beforehand when the key reads only the actor. */
  readonly window: Window | undefined;
}

const sourcesByContract = new WeakMap<Contract, Map<string, Omit<MeterUse, 'window'>[]>>();
const metersByContract = new WeakMap<Contract, Map<Limit, LimitMeters>>();
const usesByActor = new WeakMap<Actor, Map<string, MeterUse[]>>();

/** The limits on one entity or action that apply to this actor. */
export function metersOn(contract: Contract, actor: Actor, subject: string): readonly MeterUse[] {
  const sources = (sourcesByContract.get(contract) ?? indexSources(contract)).get(subject);
  if (!sources) return [];
  let known = usesByActor.get(actor);
  if (!known) usesByActor.set(actor, (known = new Map<string, MeterUse[]>()));
  let uses = known.get(subject);
  if (!uses) {
    const context = { variable: () => actor.values, record: () => undefined };
    uses = sources
      .filter(({ limit: { roles } }) =>
        roles ? actor.roleNames.some((name) => roles.includes(name)) : actor.kind === 'agent',
      )
      .map(({ limit, source }) => {
        const readsOnlyActor = source.per.every(({ variables }) =>
          [...variables].every((name) => name === 'actor'),
        );
        return {
          limit,
          source,
          window: readsOnlyActor ? windowOf(contract, limit, source, context) : undefined,
        };
      });
    known.set(subject, uses);
  }
  return uses;
}

function indexSources(contract: Contract): Map<string, Omit<MeterUse, 'window'>[]> {
  const bySubject = new Map<string, Omit<MeterUse, 'window'>[]>();
  for (const limit of contract.limits) {
    for (const source of limit.sources) {
      bySubject.set(source.subject, [...(bySubject.get(source.subject) ?? []), { limit, source }]);
    }
  }
  sourcesByContract.set(contract, bySubject);
  return bySubject;
}

/** `undefined` if the key fails to evaluate. */
export function windowOf(
  contract: Contract,
  limit: Limit,
  { per }: LimitSource,
  context: Context,
): Window | undefined {
  const values: Value[] = [];
  for (const { node, evaluate } of per) {
    const value = evaluate(context);
    if (value === undefined) return undefined;
    const isNumber = node.type.kind === 'integer' || node.type.kind === 'decimal';
    values.push(isNumber ? canonicalDecimal(value as string) : value);
  }
  const { own, former, carried } = metersOf(contract, limit);
  const meters = own.map((name) => meterKey(name, values));
  return {
    id: `${limit.name}/${meters[0] ?? ''}`,
    limit,
    meters,
    names: own,
    values,
    former,
    carried: carried.map((list) =>
      list.map(({ name, parts, closedMs }) => {
        const meter = meterKey(
          name,
          parts.map((part) => values[part]),
        );
        return {
          meter,
          emptyAtMs: closedMs + Math.max(limit.windowMs, ...former.map(({ length_ms }) => length_ms)),
        };
      }),
    ),
  };
}

/**
 * The last instant before a window, as the keys of `pastMeters` begin: the milliseconds since then, or `@` and
 * the time itself. Either stays the same from one decision to the next, so that the reading can be cached.
 */
export function edgeOf({ limit: { calendar, windowMs }, former }: Window, now: string): string {
  if (!calendar && former.length === 0) return String(windowMs);
  const nowMs = Date.parse(now);
  const before = (startMs: number): string => `@${String(startMs - 1)}`;
  const edges = former
    .filter(({ until_ms }) => nowMs < until_ms)
    .map(({ from_ms, length_ms }) => (from_ms > nowMs - length_ms ? before(from_ms) : String(length_ms)));
  return edges.reduce(
    (a, b) => (timeOfEdge(b, nowMs) < timeOfEdge(a, nowMs) ? b : a),
    calendar ? before(periodAt(calendar, nowMs).startMs) : String(windowMs),
  );
}

export function timeOfEdge(edge: string, nowMs: number): number {
  return edge.startsWith('@') ? Number(edge.slice(1)) : nowMs - Number(edge);
}

/** The stored key of one meter's readings for one value of the key. Readings outlast versions, so it never changes. */
export function meterKey(
  { measure, subject, member, roles, labels, serial, stored_as: stored }: MeterName,
  values: readonly (Value | undefined)[],
): string {
  const name = [
    measure,
    stored?.subject ?? subject,
    stored?.member ?? member,
    roles,
    labels.map((label, at) => [label, values[at]]),
  ];
  return hash('sha256', JSON.stringify(serial === 0 ? name : [...name, serial]), 'base64url').slice(0, 22);
}

function metersOf(contract: Contract, limit: Limit): LimitMeters {
  let known = metersByContract.get(contract);
  if (!known) metersByContract.set(contract, (known = new Map<Limit, LimitMeters>()));
  let meters = known.get(limit);
  if (!meters) known.set(limit, (meters = lookUpMeters(contract, limit)));
  return meters;
}

function lookUpMeters({ ledger }: Contract, limit: Limit): LimitMeters {
  const entry = ledger?.limits.find(({ name, standing }) => name === limit.name && standing === 'active');
  if (!ledger || !entry)
    return { own: limit.sources.map((source) => meterNameOf(limit, source)), former: [], carried: [] };
  const meters = new Map(ledger.meters.map((meter) => [meter.id, meter]));
  const added = entry.meters.flatMap((id) => meters.get(id) ?? []);
  return {
    own: limit.sources.map(({ subject, member }) => {
      const meter = added.find((each) => each.subject === subject && each.member === member);
      assert(meter);
      return meter;
    }),
    former: entry.former_windows ?? [],
    carried: entry.carried.map((list) =>
      list.map(({ meter, parts }) => {
        const name = meters.get(meter);
        assert(name?.closed);
        return { name, parts, closedMs: name.closed.at_ms };
      }),
    ),
  };
}
