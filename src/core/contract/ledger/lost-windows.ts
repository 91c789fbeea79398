/**
 * When a publish would empty a window. The rule is about each thing that was counted, and not about whole limits:
 * once no limit goes on counting it in the same windows, every limit that bounds it must hold its past.
 */
import type { Contract, Limit } from '../contract.js';
import { nameOfSource } from '../limit.js';
import { quoted } from '../wording.js';
import { continues, isGone, isSameFlow, sharesRoles, type Source } from './sources.js';
import type { CarriedMeter, LimitEntry, Meter, Moment } from './ledger.js';
import { matchKeys } from './limit-key.js';
import type { Restart } from './restart.js';

/** A limit of the next contract, and the history that has been found for it. */
export interface Heir extends Pick<LimitEntry, 'key' | 'roles'> {
  readonly limit: Limit;
  readonly sources: readonly Source[];
  /** The active limit of the same name. */
  readonly namesake: LimitEntry | undefined;
  /** It is new, or differs from its namesake in what it counts or for whom. */
  readonly isChanged: boolean;
  /** The earlier limits from which it has any history. */
  readonly donors: LimitEntry[];
  /** Those whose whole history it has. */
  readonly succeeds: LimitEntry[];
  lists: CarriedMeter[][];
}

interface Publish {
  readonly next: Contract;
  readonly now: Moment;
  readonly earlier: readonly LimitEntry[];
  readonly heirs: readonly Heir[];
  readonly meter: (id: number) => Meter;
}

/** One source that an earlier limit counted. */
interface Counted {
  readonly old: LimitEntry;
  readonly meter: Meter;
  /** The limit counted it right up to this publish. */
  readonly isCurrent: boolean;
}

interface LostWindow extends Restart {
  readonly old: LimitEntry;
}

export function lostWindows(publish: Publish): LostWindow[] {
  const lost = publish.earlier
    .filter(({ standing }) => standing !== 'settled')
    .flatMap((old) => {
      const ids = new Set([...old.meters, ...old.carried.flat().map(({ meter }) => meter)]);
      const counted = [...ids].map((id) => ({
        old,
        meter: publish.meter(id),
        isCurrent: old.standing === 'active' && old.meters.includes(id),
      }));
      return [...lostByName(publish, old), ...counted.flatMap((each) => lostBySource(publish, each))];
    });
  return lost.filter((each) => each === lost.find(({ old, name }) => old === each.old && name === each.name));
}

/** A limit that keeps its name says that it goes on, whatever it now counts. */
function lostByName({ heirs, now }: Publish, old: LimitEntry): LostWindow[] {
  const heir = heirs.find(({ limit, namesake = old }) => limit.name === old.name && namesake === old);
  if (!heir || heir.succeeds.includes(old)) return [];
  if ((old.left_at_ms ?? Infinity) + Math.max(old.window_ms, heir.limit.windowMs) <= now.at_ms) return [];
  const change = old.measure === heir.limit.measure ? 'Its `per` has changed' : `It was a ${old.measure}`;
  return [{ old, name: old.name, reason: `${change}, so what its window holds cannot be carried over.` }];
}

function lostBySource(publish: Publish, counted: Counted): LostWindow[] {
  const { next, heirs } = publish;
  const { old, meter, isCurrent } = counted;
  if (!isCurrent && isPast(publish, counted)) return [];
  const isLeaving = !heirs.some(({ namesake }) => namesake === old);
  const sourcesOn = (heir: Heir): Source[] =>
    heir.sources.filter((source) => continues(next, source, meter, isLeaving && heir.isChanged));
  // What no limit counts any more, and nobody can do any more, may go on under a name that is newer.
  const isUntraced = isOutOfUse(next, meter) && heirs.every((heir) => sourcesOn(heir).length === 0);
  const successorsIn = (heir: Heir): Source[] =>
    isUntraced ? heir.sources.filter((source) => isNewer(publish, source, counted)) : sourcesOn(heir);

  const bounding = heirs.filter(
    (heir) => heir.limit.measure === old.measure && successorsIn(heir).length > 0,
  );
  const keepers = bounding.filter(
    (heir) =>
      heir.donors.includes(old) &&
      heldBy(publish, heir).includes(meter) &&
      (heir.limit.name === old.name || heir.limit.windowMs >= old.window_ms),
  );
  const roles = (meter.roles ?? old.roles).filter(
    (role) => !keepers.some((keeper) => sharesRoles(next, keeper.roles, [role])),
  );
  if (keepers.length > 0 && roles.length === 0) return [];

  const lacksPast = (heir: Heir, source: Source): boolean => {
    const held = heldBy(publish, heir).filter((each) => each === meter || sawAll(next, each, source, meter));
    // It carries on from a limit in force, so an earlier publish has answered for what that one lacks.
    if (held.some(({ closed }) => !closed)) {
      if (!isCurrent) return false;
      if (isUntraced && !matchKeys(next, old.key, heir.key, heir.sources)) return false;
    }
    const concerned = roles.filter((role) => heir.roles.includes(role));
    const forRoles = held.filter((each) => concerned.every((role) => each.roles?.includes(role) ?? true));
    return !spans(forRoles, meter, Math.min(old.window_ms, heir.limit.windowMs), publish.now);
  };
  const what = `${quoted(nameOfSource(meter))} in ${quoted(old.name)}`;
  const reason = isUntraced
    ? `It may be the limit on ${what} under other names, but nothing that they count is the same. Keep the limit's name to keep its window.`
    : `It takes the place of ${what}, and has not seen all that this window holds. With another \`per\`, that cannot be carried over.`;
  return bounding
    .filter((heir) => sharesRoles(next, heir.roles, roles))
    .filter((heir) => successorsIn(heir).some((source) => lacksPast(heir, source)))
    .map(({ limit }) => ({ old, name: limit.name, reason }));
}

/** Its window has run out, or an earlier publish put a limit in its place. */
function isPast({ next, now, earlier, meter: meterOf }: Publish, { old, meter }: Counted): boolean {
  const { closed } = meter;
  if ((old.left_at_ms ?? closed?.at_ms ?? Infinity) + old.window_ms <= now.at_ms) return true;
  const tookOver = (later: Meter): boolean =>
    later.opened >= (closed?.position ?? Infinity) && continues(next, later, meter);
  return earlier.some(
    (other) =>
      other.standing === 'active' &&
      other.name !== old.name &&
      other.measure === old.measure &&
      other.window_ms >= old.window_ms &&
      sharesRoles(next, other.roles, old.roles) &&
      other.meters.map(meterOf).some(tookOver),
  );
}

function isOutOfUse(next: Contract, meter: Meter): boolean {
  const isGranted = [...next.roles.values()].some(({ grants }) => grants.has(meter.subject));
  return isGone(next, meter) || (next.actions.has(meter.subject) && !isGranted);
}

/** No limit has counted the source for as long as the meter has, or for a whole window. */
function isNewer(
  { earlier, now, meter: meterOf }: Publish,
  source: Source,
  { old, meter }: Counted,
): boolean {
  return !earlier
    .flatMap(({ meters, carried }) => [...meters, ...carried.flat().map((each) => each.meter)])
    .map(meterOf)
    .some(
      (each) => each !== meter && isSameFlow(each, source) && beganInTime(each, meter, old.window_ms, now),
    );
}

function heldBy(publish: Publish, { lists }: Heir): Meter[] {
  return lists.flat().map(({ meter }) => publish.meter(meter));
}

/** Whether `held` counted every write that the source and the meter have in common. */
function sawAll(next: Contract, held: Meter, source: Source, meter: Meter): boolean {
  const names = [source, meter].flatMap((each) => [nameOfSource(each), ...each.feeds]);
  return names.includes(nameOfSource(held)) || (isGone(next, held) && continues(next, source, held));
}

function beganInTime(
  { opened, opened_at_ms: openedMs }: Meter,
  other: Meter,
  windowMs: number,
  now: Moment,
): boolean {
  return opened <= other.opened || openedMs + windowMs <= now.at_ms;
}

/** Whether, one after another, these were counting whenever the meter was within the window. */
function spans(held: readonly Meter[], meter: Meter, windowMs: number, now: Moment): boolean {
  let reached = -1;
  for (const each of held.toSorted((a, b) => a.opened - b.opened)) {
    if (each.opened <= reached || beganInTime(each, meter, windowMs, now))
      reached = Math.max(reached, (each.closed ?? now).position);
  }
  const end = meter.closed ?? now;
  return reached >= end.position || end.at_ms + windowMs <= now.at_ms;
}
