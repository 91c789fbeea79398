import type { DenialCounts, Dimension } from '../../core/log/denial-report.js';
import { api } from '../api/api.js';
import { useResource, type Resource } from '../api/use-resource.js';
import { queryOf, type Filters } from './filters.js';

/** As many as the chart has colours. */
export const topKeys = 5;
const refreshMs = 10_000;

export function useCounts(by: Dimension, filters: Filters): Resource<DenialCounts> {
  return useResource(
    (signal) =>
      api.get<DenialCounts>('/v1/denials/counts', {
        query: { ...queryOf(filters), by, top: topKeys },
        signal,
      }),
    [by, JSON.stringify(filters)],
    { refreshMs },
  );
}

/** The value that a key of the counts stands for. `other` and `none` stand for none, and a namesake is quoted. */
export function valueOfKey(key: string): string | undefined {
  if (key === 'other' || key === 'none') return undefined;
  return /^"+(?:other|none)"+$/.test(key) ? key.slice(1, -1) : key;
}
