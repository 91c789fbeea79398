import type { DenialCounts } from '../../../core/log/denial-report.js';
import { table } from '../../terminal.js';
import type { RecordEvent } from '../../../server/api/audit/log.schemas.js';

/** The totals, or over time a line for each key in each interval. */
export function countsText({ by, interval, buckets, totals }: DenialCounts, overTime: boolean): string {
  const headings = [by.toUpperCase(), 'COUNT'];
  if (!overTime)
    return table(
      headings,
      totals.map(({ key, count }) => [key, String(count)]),
    );
  return table(
    [interval.toUpperCase(), ...headings],
    buckets.flatMap(({ at, counts }) =>
      Object.entries(counts).map(([key, count]) => [
        interval === 'day' ? at.slice(0, 10) : at.replace('.000', ''),
        key,
        String(count),
      ]),
    ),
  );
}

export function recordTable(events: readonly RecordEvent[]): string {
  return table(
    ['TIME', 'VERSION', 'OPERATION', 'ACTOR', 'AGENT', 'ACTION', 'APPROVED BY', 'DECISION'],
    events.map((event) => [
      event.at.replace(/\.\d+/, ''),
      String(event.version),
      event.operation,
      event.actor,
      event.agent,
      event.action,
      event.approved_by,
      event.decision,
    ]),
  );
}
