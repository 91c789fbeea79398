/** The milliseconds by which a zone's clocks are ahead of UTC at an instant. */
export type Zone = (epochMs: number) => number;

export const dayMs = 86_400_000;

export const zoneHint = 'Write an IANA name such as `Europe/Berlin`, `UTC`, or an offset such as `+05:30`.';

const fixedOffset = /^([+-]?)([01]\d|2[0-3]):([0-5]\d)$/;
const printedOffset = /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/;
/** Intl also takes abbreviations, and reads `BST` as Bangladesh and `CST` as Chicago. */
const zoneName = /^(?:utc|gmt|[a-z]{2,14}(?:\/[\w+-]{1,30}){1,2})$/;

/** A formatter is slow to make. Only names that exist are kept, so there are a few hundred at most. */
const namedZones = new Map<string, Zone>();

/** The zone with this IANA name or fixed offset, if there is one. */
export function zoneOf(text: string): Zone | undefined {
  const fixed = fixedOffset.exec(text);
  if (fixed) return () => offsetMs(fixed);
  const name = text.toLowerCase();
  const zone = namedZones.get(name) ?? (zoneName.test(name) ? namedZone(name) : undefined);
  if (zone) namedZones.set(name, zone);
  return zone;
}

function namedZone(timeZone: string): Zone | undefined {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (epochMs) => offsetMs(printedOffset.exec(format.format(epochMs)) ?? []);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function offsetMs([, sign, hours = '0', minutes = '0', seconds = '0']: readonly string[]): number {
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/**
 * The first instant of a day in a zone. `midnightMs` is that day's midnight in UTC. A change of the
 * clocks can skip the local midnight or repeat it, so the offsets before and after are both tried.
 */
export function startOfDay(zone: Zone, midnightMs: number): number {
  const starts = [midnightMs - dayMs, midnightMs + dayMs].map((near) => midnightMs - zone(near));
  return Math.min(...starts.filter((start) => start + zone(start) >= midnightMs));
}
