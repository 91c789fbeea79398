import assert from 'node:assert';
import { dayMs, startOfDay, zoneOf, type Zone } from './zone.js';

export const calendarUnits = ['day', 'week', 'month'] as const;

/** The days, weeks or months of one time zone. A week starts on Monday. */
export interface Calendar {
  readonly unit: (typeof calendarUnits)[number];
  readonly zone: string;
}

/** One day, week or month. The end is the start of the next. */
export interface Period {
  readonly startMs: number;
  readonly endMs: number;
}

/** The fewest and the most days in a period. */
export const daysIn = { day: [1, 1], week: [7, 7], month: [28, 31] } as const;

/** Nearly every question is about the same period as the one before. */
const lastPeriods = new WeakMap<Calendar, Period>();

export function periodAt(calendar: Calendar, epochMs: number): Period {
  const last = lastPeriods.get(calendar);
  if (last && last.startMs <= epochMs && epochMs < last.endMs) return last;
  const zone = zoneIn(calendar);
  const [first, next] = midnightsAround(calendar, new Date(epochMs + zone(epochMs)));
  const period = { startMs: startOfDay(zone, first), endMs: startOfDay(zone, next) };
  lastPeriods.set(calendar, period);
  return period;
}

/** The period's first day and the next one's, each as its midnight in UTC. */
function midnightsAround({ unit }: Calendar, local: Date): [number, number] {
  const [year, month] = [local.getUTCFullYear(), local.getUTCMonth()];
  if (unit === 'month') return [Date.UTC(year, month), Date.UTC(year, month + 1)];
  const daysGone = unit === 'week' ? (local.getUTCDay() + 6) % 7 : 0;
  const first = Date.UTC(year, month, local.getUTCDate() - daysGone);
  return [first, first + daysIn[unit][0] * dayMs];
}

/** Fixed years, so that a contract compiles alike on any date. A zone's rules repeat after them. */
const sampledYears = { fromMs: Date.UTC(2026, 0), toMs: Date.UTC(2034, 0), everyMs: 21 * dayMs };

/** The most by which a change of the clocks, such as summer time, lengthens or shortens a period. */
export function clockChangeMs(calendar: Calendar): number {
  const zone = zoneIn(calendar);
  const offsets: number[] = [];
  for (let at = sampledYears.fromMs; at < sampledYears.toMs; at += sampledYears.everyMs)
    offsets.push(zone(at));
  return Math.max(...offsets) - Math.min(...offsets);
}

export function longestPeriodMs(calendar: Calendar): number {
  return daysIn[calendar.unit][1] * dayMs + clockChangeMs(calendar);
}

/** Whether each period of `inner` lies within one of `outer`. */
export function nestsIn(inner: Calendar, outer: Calendar): boolean {
  const isSameZone = inner.zone.toLowerCase() === outer.zone.toLowerCase();
  return isSameZone && (inner.unit === outer.unit || inner.unit === 'day');
}

export function describeCalendar({ unit, zone }: Calendar): string {
  return `each calendar ${unit} (${zone})`;
}

function zoneIn(calendar: Calendar): Zone {
  const zone = zoneOf(calendar.zone);
  assert(zone, `Unchecked zone ${calendar.zone}`);
  return zone;
}
