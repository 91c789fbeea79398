import { instantAt } from '../../values/instant.js';
import { dayMs, startOfDay, zoneHint, zoneOf, type Zone } from '../../values/zone.js';
import { forms } from '../conformance.js';
import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { literalText, scanSteps, strict, type Builtin } from './builtin.js';
import { entry, wholeSecond } from './times.js';

const offsetSteps = 300;
/** A zone that is not written out may have to be looked for. */
const findZoneSteps = 5000;

function zoneProblems(_: Node, zone: Node): ExpressionProblem[] {
  const name = literalText(zone);
  if (name === undefined || zoneOf(name)) return [];
  return [
    {
      code: 'unknown_zone',
      message: `There is no time zone ${JSON.stringify(name)}.`,
      hint: zoneHint,
      span: zone.span,
    },
  ];
}

/** A function of a time and a zone. It fails if there is no such zone. */
function inZone(
  name: string,
  from: 'date' | 'datetime',
  to: 'integer' | 'date' | 'datetime',
  apply: (time: string, zone: Zone) => string,
): Builtin {
  return {
    name,
    parameters: [from, 'string'],
    result: { kind: to },
    problems: zoneProblems,
    cost: ([, zone]) =>
      (from === 'date' ? 4 : 1) * offsetSteps +
      (!zone || zone.kind === 'literal' ? 0 : findZoneSteps + scanSteps(zone.type)),
    implementation: strict((time: string, zoneName: string) => {
      const zone = zoneOf(zoneName);
      const result = zone && apply(time, zone);
      return result !== undefined && forms[to].test(result) ? result : undefined;
    }),
  };
}

/** A date whose UTC fields are what the zone's clocks show. */
function localTime(time: string, zone: Zone): Date {
  const epochMs = wholeSecond(time).getTime();
  return new Date(epochMs + zone(epochMs));
}

function getter(name: string, kinds: ('date' | 'datetime')[], read: (time: Date) => number): Builtin[] {
  return [
    ...kinds.map((kind) => entry(name, [kind], 'integer', (time) => String(read(wholeSecond(time))))),
    inZone(name, 'datetime', 'integer', (time, zone) => String(read(localTime(time, zone)))),
  ];
}

function dayOfYear(time: Date): number {
  return (time.getTime() - new Date(time).setUTCMonth(0, 1)) / dayMs;
}

function milliseconds(time: string): string {
  return String(Number(time.slice(20, 23)));
}

function wholeUnits(name: string, unitMs: bigint): Builtin {
  return entry(name, ['duration'], 'integer', (ns) => String(BigInt(ns) / (unitMs * 1_000_000n)));
}

const calendar: ('date' | 'datetime')[] = ['date', 'datetime'];

/** What a calendar and a clock show at a time, in UTC or in a zone, and the units in a duration. */
export const clock: readonly Builtin[] = [
  inZone('date', 'datetime', 'date', (time, zone) => localTime(time, zone).toISOString().slice(0, 10)),
  inZone('timestamp', 'date', 'datetime', (date, zone) =>
    instantAt(startOfDay(zone, wholeSecond(date).getTime())),
  ),
  ...getter('getFullYear', calendar, (time) => time.getUTCFullYear()),
  ...getter('getMonth', calendar, (time) => time.getUTCMonth()),
  ...getter('getDate', calendar, (time) => time.getUTCDate()),
  ...getter('getDayOfMonth', calendar, (time) => time.getUTCDate() - 1),
  ...getter('getDayOfWeek', calendar, (time) => time.getUTCDay()),
  ...getter('getDayOfYear', calendar, dayOfYear),
  ...getter('getHours', ['datetime'], (time) => time.getUTCHours()),
  ...getter('getMinutes', ['datetime'], (time) => time.getUTCMinutes()),
  ...getter('getSeconds', ['datetime'], (time) => time.getUTCSeconds()),
  entry('getMilliseconds', ['datetime'], 'integer', milliseconds),
  inZone('getMilliseconds', 'datetime', 'integer', milliseconds),
  wholeUnits('getHours', 3_600_000n),
  wholeUnits('getMinutes', 60_000n),
  wholeUnits('getSeconds', 1000n),
  entry('getMilliseconds', ['duration'], 'integer', (ns) => String((BigInt(ns) / 1_000_000n) % 1000n)),
];
