import assert from 'node:assert';
import type { Parameters } from '../../../store/records/scope-sql.js';
import type { DenialFilter } from './denial-request.js';
import { dimensions, intervals, type Dimension } from '../../../core/log/denial-report.js';

/** Smallest first. No answer is given by week, but weeks rank the keys of a long span from fewer tallies. */
export const grains = [...intervals, 'week'] as const;
export type Grain = (typeof grains)[number];

export const intervalMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 } as const;

/** The start of the interval that holds a time. Intervals count from the epoch, as those of `intervalMs` do. */
export function bucketSql(interval: Grain, time: string): string {
  return `date_bin('1 ${interval}', ${time}, 'epoch')`;
}

/** Counts of denial rows for each interval and each combination of `columns`, with the positions that they span. */
export interface Series {
  readonly name: string;
  readonly interval: Grain;
  readonly columns: readonly Dimension[];
}

function seriesOf(name: string, columns: readonly Dimension[], kept: readonly Grain[]): Series[] {
  return kept.map((interval) => ({ name: `${name}/${interval}`, interval, columns }));
}

/** Smallest first. Actors are many, so a question that does not ask about them does not pay for them. */
export const allSeries: readonly Series[] = [
  ...seriesOf(
    'kinds',
    dimensions.filter((name) => name !== 'actor'),
    grains,
  ),
  ...seriesOf('actors', ['actor'], ['day', 'week']),
  ...seriesOf('all', dimensions, grains),
];

/** The conditions that pick the tallies of the smallest series that can answer. */
export function tallySql(
  interval: Grain,
  equal: DenialFilter['equal'],
  parameters: Parameters,
  by?: Dimension,
): string {
  const needed = dimensions.filter((name) => name === by || equal[name] !== undefined);
  const series = allSeries.find(
    (each) => each.interval === interval && needed.every((name) => each.columns.includes(name)),
  );
  assert(series);
  return `series = '${series.name}' AND ${equalSql(equal, parameters)}`;
}

/** Fits denial rows and tallies alike. */
export function equalSql(equal: DenialFilter['equal'], parameters: Parameters): string {
  const tests = dimensions.flatMap((name) => {
    const value = equal[name];
    return value === undefined ? [] : `${name} = ${parameters.add(value, 'text')}`;
  });
  return tests.join(' AND ') || 'true';
}
