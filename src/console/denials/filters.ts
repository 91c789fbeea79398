import { denialFilterNames, type DenialFilterName } from '../../core/log/denial-report.js';
import { useQuery } from '../app/location.js';
import { createPersonalStore } from '../session/personal-store.js';
import { isEffect } from './effect-badge.js';
import { stageLabels } from './pipeline-path.js';

const hourMs = 3_600_000;

/** Both ends are included. */
type Span = { readonly from?: string; readonly to?: string };

const lastHours = (hours: number) => (): Span => ({
  from: new Date(Date.now() - hours * hourMs).toISOString(),
});

/** In the reader's time zone, where a day may have 23 or 25 hours. */
const daysAgo = (days: number) => (): Span => {
  const now = new Date();
  const midnightMs = (ago: number): number =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - ago).getTime();
  return {
    from: new Date(midnightMs(days)).toISOString(),
    to: new Date(midnightMs(days - 1) - 1).toISOString(),
  };
};

export const ranges = [
  { value: '1h', label: 'Last hour', span: lastHours(1) },
  { value: 'today', label: 'Today', span: daysAgo(0) },
  { value: 'yesterday', label: 'Yesterday', span: daysAgo(1) },
  { value: '24h', label: 'Last 24 hours', span: lastHours(24) },
  { value: '7d', label: 'Last 7 days', span: lastHours(7 * 24) },
  { value: '30d', label: 'Last 30 days', span: lastHours(30 * 24) },
];

/** The API's filters, and `range`: a span that moves with the clock. */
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
  return [
    Object.fromEntries([...query].filter(([name, value]) => value && names.includes(name))),
    (changes) => {
      change({ ...changes, cursor: undefined });
    },
  ];
}

/** In memory alone: it outlasts a visit to a decision, and reaches neither the history nor the disk. */
const searched = createPersonalStore('');

export interface ValueSearch {
  readonly value: string;
  /** The address is of a search, but its value is not in this tab, as after a shared link or a reload. */
  readonly isLost: boolean;
  /** An empty value ends the search. */
  readonly search: (value: string, filters?: Filters) => void;
}

/** The URL says only that a value is searched for. */
export function useValueSearch(): ValueSearch {
  const [query, change] = useQuery();
  const value = searched.use();
  const isSearch = query.has('search');
  return {
    value: isSearch ? value : '',
    isLost: isSearch && value === '',
    search(sought, filters) {
      if (sought) searched.set(sought);
      change({ ...filters, search: sought && 'value', cursor: undefined });
    },
  };
}

/** Why nothing can be shown for these filters, if that is so. */
export function faultOf({ range, decision, stage, effect, from, to }: Filters): string | undefined {
  const isTime = (text: string): boolean =>
    /^\d{4}-\d\d-\d\d(?:T.+(?:Z|[+-]\d\d:\d\d))?$/.test(text) && !Number.isNaN(Date.parse(text));
  if (range && !ranges.some(({ value }) => value === range))
    return 'There is no such period. Choose another.';
  if (decision && !/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(decision))
    return "That is not a decision's id, which has 36 letters, digits and hyphens.";
  if (stage && !Object.hasOwn(stageLabels, stage)) return 'There is no such stage.';
  if (effect && !isEffect(effect)) return 'There is no such effect.';
  if (from && !isTime(from)) return 'From is not a date and time.';
  if (to && !isTime(to)) return 'To is not a date and time.';
  // A date alone means the end of that day.
  const end = to && (to.includes('T') ? to : `${to}T23:59:59.999Z`);
  return from && end && Date.parse(from) > Date.parse(end) ? 'From is later than To.' : undefined;
}

/** As the API takes them at this moment. */
export function queryOf({ range, ...filters }: Filters): Omit<Filters, 'range'> {
  return { ...ranges.find(({ value }) => value === range)?.span(), ...filters };
}
