import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { maxWindowMs } from '../bounds.js';
import type { Contract, Limit, LimitSource } from '../contract.js';
import { appliesTo } from '../limit.js';
import { continues, feedsOf, isGone, isSameFlow, sharesRoles, type Source } from './sources.js';
import type { CarriedMeter, Ledger, LimitEntry, Meter, MeterName, Moment } from './ledger.js';
import { formerWindows } from './former-windows.js';
import { keyOf, matchKeys } from './limit-key.js';
import { lostWindows, type Heir } from './lost-windows.js';
import type { Loss } from './restart.js';

export function meterNameOf({ measure, roles }: Limit, { subject, member, per }: LimitSource): MeterName {
  const labels = per.map(({ canonical }) => canonical);
  return { measure, subject, member, roles: roles ?? null, labels, serial: 0 };
}

/** Gives each limit of the next contract the history of the earlier limits that it continues. */
export class WindowCarry {
  readonly #earlier: readonly LimitEntry[];
  readonly #meters: Map<number, Meter>;
  readonly #heirs: readonly Heir[];

  constructor(
    ledger: Ledger,
    private readonly next: Contract,
    private readonly now: Moment,
  ) {
    this.#earlier = ledger.limits.filter(({ left_at_ms: left }) => !this.#isBeyondAnyWindow(left));
    this.#meters = new Map(ledger.meters.map((meter) => [meter.id, meter]));
    this.#heirs = next.limits.map((limit) => this.#heirOf(limit));
  }

  carry(): Pick<Ledger, 'limits' | 'meters'> & { losses: Loss[] } {
    for (const heir of this.#heirs) {
      for (const old of this.#earlier) this.#inherit(heir, old);
      heir.lists = this.#filledUp(heir.lists);
    }
    const stranded = lostWindows({
      next: this.next,
      now: this.now,
      earlier: this.#earlier,
      heirs: this.#heirs,
      meter: (id) => this.#meter(id),
    });
    this.#closeMeters();

    const former = this.#earlier.flatMap((old): LimitEntry[] => {
      if (this.#heirs.some(({ limit, succeeds }) => limit.name === old.name && succeeds.includes(old)))
        return [];
      const isSettled = this.#isSucceeded(old) || stranded.some((each) => each.old === old);
      const standing = isSettled ? 'settled' : 'removed';
      return [{ ...old, standing, left_at_ms: old.left_at_ms ?? this.now.at_ms }];
    });
    const limits = [...this.#heirs.map((heir) => this.#entryOf(heir)), ...former];
    const read = new Set(limits.flatMap((each) => [...each.meters, ...each.carried.flat().map(idOf)]));
    // A closed meter keeps its name taken for as long as a window could see its readings.
    const meters = [...this.#meters.values()].filter(
      ({ id, closed }) => read.has(id) || !this.#isBeyondAnyWindow(closed?.at_ms ?? null),
    );
    return { limits, meters, losses: stranded.map(({ name, reason }) => ({ name, reason })) };
  }

  #heirOf(limit: Limit): Heir {
    const sources = limit.sources.map((source) => {
      const action = this.next.actions.get(source.subject);
      const feeds = action?.kind === 'named' ? feedsOf(action, source.member) : [];
      return { ...meterNameOf(limit, source), feeds };
    });
    const roles = [...this.next.roles.values()].filter((role) => appliesTo(limit, role));
    const namesake = this.#earlier.find(({ name, standing }) => name === limit.name && standing === 'active');
    const isChanged = !isDeepStrictEqual(
      namesake && this.#sourcesOf(namesake).map(spelling),
      sources.map(spelling),
    );
    const key = keyOf(this.next, limit);
    const names = roles.map(({ name }) => name);
    return { limit, sources, key, roles: names, namesake, isChanged, succeeds: [], donors: [], lists: [] };
  }

  #inherit(heir: Heir, old: LimitEntry): void {
    const takes = this.#shareOf(heir, old);
    const places = takes && this.#placesOf(heir, old);
    if (!takes || !places) return;
    heir.donors.push(old);
    if (takes === 'all') heir.succeeds.push(old);
    const own = old.meters.map((meter) => ({ meter, parts: old.key.map((_, at) => at) }));
    for (const list of old.carried.length > 0 ? old.carried : [[]]) {
      heir.lists.push(
        [...own, ...list]
          .filter(({ meter }) => !this.#isBeyondAnyWindow(this.#meter(meter).closed?.at_ms ?? null))
          .filter(({ meter }) => takes === 'all' || takes(this.#meter(meter)))
          .map(({ meter, parts }) => ({ meter, parts: parts.map((part) => places[part] ?? part) })),
      );
    }
  }

  /** Where each part of the earlier limit's key is in this one's, if the two measure alike. */
  #placesOf({ limit, sources, key }: Heir, old: LimitEntry): number[] | undefined {
    return old.measure === limit.measure ? matchKeys(this.next, old.key, key, sources) : undefined;
  }

  /** Which of an earlier limit's meters belong in this limit's window, if their keys agree. */
  #shareOf(heir: Heir, old: LimitEntry): 'all' | ((meter: Meter) => boolean) | undefined {
    if (old.name === heir.limit.name) return 'all';
    const isLeaving = !this.#heirs.some(({ namesake }) => namesake === old);
    const isCounted = (meter: Meter): boolean =>
      heir.sources.some((source) => continues(this.next, source, meter, isLeaving && heir.isChanged));
    const sources = this.#sourcesOf(old);
    if (!sources.some(isCounted) || !sharesRoles(this.next, heir.roles, old.roles)) return undefined;
    if (heir.isChanged)
      return (isLeaving && old.standing !== 'settled') || sources.every(isCounted) ? 'all' : isCounted;
    return this.#replaces(heir, old) ? (meter) => isCounted(meter) || isGone(this.next, meter) : undefined;
  }

  /** It was added beside the earlier limit, which now goes before this one has seen a whole window. */
  #replaces({ namesake }: Heir, old: LimitEntry): boolean {
    return (
      old.standing === 'active' &&
      !this.#heirs.some((heir) => heir.namesake === old) &&
      namesake !== undefined &&
      namesake.since.position > old.since.position &&
      namesake.since.at_ms + old.window_ms > this.now.at_ms
    );
  }

  #isSucceeded(old: LimitEntry): boolean {
    return (
      old.standing === 'settled' ||
      this.#heirs.some(({ limit, succeeds }) => succeeds.includes(old) && limit.windowMs >= old.window_ms)
    );
  }

  /** Adds to each list every meter of the others that cannot have counted the same write. */
  #filledUp(lists: readonly CarriedMeter[][]): CarriedMeter[][] {
    const all = [...new Map(lists.flat().map((each) => [each.meter, each])).values()];
    const filled = lists.map((list) => {
      const fuller = [...list];
      for (const each of all) {
        const meter = this.#meter(each.meter);
        if (!fuller.some((other) => overlap(meter, this.#meter(other.meter)))) fuller.push(each);
      }
      return fuller.sort((a, b) => a.meter - b.meter);
    });
    return [...new Map(filled.map((list) => [JSON.stringify(list), list])).values()];
  }

  /** A meter stays open only if the limits that add to it are exactly those that have its past. */
  #closeMeters(): void {
    const names = this.#heirs.map(({ sources }) => sources.map(spelling));
    for (const meter of this.#meters.values()) {
      if (meter.closed) continue;
      const name = spelling(meter);
      const adders = this.#heirs.filter((_, at) => names[at]?.includes(name));
      const isAsWritten = ({ meter: id, parts }: CarriedMeter): boolean =>
        id === meter.id && parts.every((part, at) => part === at);
      const agrees = (heir: Heir): boolean =>
        adders.includes(heir)
          ? heir.lists.length > 0 && heir.lists.every((list) => list.some(isAsWritten))
          : !heir.lists.some((list) => list.map(idOf).includes(meter.id));
      if (adders.length === 0 || !this.#heirs.every(agrees))
        this.#meters.set(meter.id, { ...meter, closed: this.now });
    }
  }

  #entryOf({ limit, sources, key, roles, namesake, succeeds, donors, lists }: Heir): LimitEntry {
    const meters = sources.map((source) => this.#openMeter(source));
    const earlier = succeeds.filter(({ name }) => name === limit.name);
    const replaced = donors.filter(
      (old) => old === namesake || !this.#heirs.some((heir) => heir.namesake === old),
    );
    const former = formerWindows(limit, replaced, this.now.at_ms);
    return {
      name: limit.name,
      measure: limit.measure,
      standing: 'active',
      key,
      roles,
      window_ms: Math.max(limit.windowMs, ...earlier.map(({ window_ms: ms }) => ms)),
      ...(limit.calendar && { calendar: limit.calendar }),
      ...(former.length > 0 && { former_windows: former }),
      since: namesake?.since ?? this.now,
      left_at_ms: null,
      meters,
      carried: lists
        .map((list) => list.filter(({ meter }) => !meters.includes(meter)))
        .filter((list) => list.length > 0),
    };
  }

  #openMeter({ measure, subject, member, roles, labels, feeds }: Source): number {
    const name = { measure, subject, member, roles, labels };
    const alike = [...this.#meters.values()].filter(
      (meter) => meter.subject === subject && spelling(meter) === spelling(name),
    );
    const storedAlike = [...this.#meters.values()].filter(
      (meter) => spelling({ ...meter, ...meter.stored_as }) === spelling(name),
    );
    const meter = alike.find(({ closed }) => !closed) ?? {
      id: Math.max(0, ...this.#meters.keys()) + 1,
      ...name,
      serial: Math.max(-1, ...storedAlike.map(({ serial }) => serial)) + 1,
      feeds,
      opened: this.now.position,
      opened_at_ms: this.now.at_ms,
      closed: null,
    };
    this.#meters.set(meter.id, { ...meter, feeds: [...new Set([...meter.feeds, ...feeds])] });
    return meter.id;
  }

  #sourcesOf({ meters }: LimitEntry): Meter[] {
    return meters.map((id) => this.#meter(id));
  }

  #meter(id: number): Meter {
    const meter = this.#meters.get(id);
    assert(meter);
    return meter;
  }

  #isBeyondAnyWindow(atMs: number | null): boolean {
    return atMs !== null && atMs + maxWindowMs < this.now.at_ms;
  }
}

function idOf({ meter }: CarriedMeter): number {
  return meter;
}

function spelling({ measure, subject, member, roles, labels }: Omit<MeterName, 'serial'>): string {
  return JSON.stringify([measure, subject, member, roles, labels]);
}

/** Whether one write can have been counted by both. */
function overlap(a: Meter, b: Meter): boolean {
  const startsBeforeEnd = (one: Meter, other: Meter): boolean =>
    one.opened < (other.closed?.position ?? Infinity);
  return a.id === b.id || (isSameFlow(a, b) && startsBeforeEnd(a, b) && startsBeforeEnd(b, a));
}
