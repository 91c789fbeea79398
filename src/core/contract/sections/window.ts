import { calendarUnits, longestPeriodMs } from '../../values/calendar.js';
import { zoneHint, zoneOf } from '../../values/zone.js';
import { maxWindowMs } from '../bounds.js';
import type { Limit } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readChoice, readDurationMs, readKeys, readText, reportMissing } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';

/** A limit's `window`: a duration, or `{ calendar: month, zone: Asia/Shanghai }`. */
export function readWindow(
  tree: Tree | undefined,
  report: Report,
): Pick<Limit, 'windowMs' | 'calendar'> | undefined {
  if (tree?.kind !== 'mapping') {
    const windowMs = readDurationMs(tree, maxWindowMs, report);
    return windowMs ? { windowMs } : undefined;
  }
  const keys = readKeys(tree, ['calendar', 'zone'], 'a window', report);
  if (!keys) return undefined;
  if (!keys.calendar) reportMissing(tree.at, 'A calendar window', 'calendar', 'month', report);
  const unit = readChoice(keys.calendar, calendarUnits, 'a calendar period', report);
  const zone = keys.zone ? readZone(keys.zone, report) : 'UTC';
  return unit && zone ? { calendar: { unit, zone }, windowMs: longestPeriodMs({ unit, zone }) } : undefined;
}

function readZone(tree: Tree, report: Report): string | undefined {
  const name = readText(tree, report)?.text;
  if (name === undefined || zoneOf(name)) return name;
  report.add(tree.at, {
    code: 'unknown_zone',
    message: `There is no time zone ${quoted(name)}.`,
    hint: zoneHint,
  });
  return undefined;
}
