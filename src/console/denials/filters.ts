import { denialFilterNames, type DenialFilterName } from '../../core/log/denial-report.js';
import { useQuery } from '../app/location.js';

const hourMs = 3_600_000;

export const ranges = [
  { value: '1h', label: 'Last hour', ms: hourMs },
  { value: '24h', label: 'Last 24 hours', ms: 24 * hourMs },
  { value: '7d', label: 'Last 7 days', ms: 7 * 24 * hourMs },
  { value: '30d', label: 'Last 30 days', ms: 30 * 24 * hourMs },
];

/** The API's filters, and `range`: a span that ends now. */
export type Filters = Readonly<Partial<Record<DenialFilterName | 'range', string>>>;

export const filterLabels: Readonly<Record<DenialFilterName, string>> = {
  rule: 'Rule',
  action: 'Action',
  actor: 'Actor',
  agent: 'Agent',
  stage: 'Stage',
  field: 'Field',
  effect: 'Effect',
  decision: 'Decision',
  from: 'From',
  to: 'To',
};

const names = [...denialFilterNames, 'range'];

export const noFilters: Filters = Object.fromEntries(names.map((name) => [name, undefined]));

/** The filters in the URL, and a way to change some of them. */
export function useFilters(): [Filters, (changes: Filters) => void] {
  const [query, change] = useQuery();
  return [Object.fromEntries([...query].filter(([name, value]) => value && names.includes(name))), change];
}

/** As the API takes them at this moment. */
export function queryOf({ range, ...filters }: Filters): Omit<Filters, 'range'> {
  const ms = ranges.find(({ value }) => value === range)?.ms;
  return { from: ms === undefined ? undefined : new Date(Date.now() - ms).toISOString(), ...filters };
}
