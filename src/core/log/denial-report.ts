/** One finding that denied or overrode, as the API shows it. */
export interface DenialRow {
  readonly decision: string;
  readonly at: string;
  readonly actor: string;
  readonly agent: string | null;
  readonly action: string | null;
  readonly stage: string;
  readonly rule: string;
  readonly field: string | null;
  readonly effect: string;
  readonly value_hash: string | null;
  readonly value_masked: string | null;
  readonly contract: string;
  readonly trace_id: string | null;
  readonly dry_run: boolean;
  /** In a search, if the finding is about another value: the field that held the sought one, or `null` for an unknown field. */
  readonly found_in?: string | null;
}

export const denialColumns = [
  'decision',
  'at',
  'actor',
  'agent',
  'action',
  'stage',
  'rule',
  'field',
  'effect',
  'value_hash',
  'value_masked',
  'contract',
  'trace_id',
  'dry_run',
] as const satisfies readonly (keyof DenialRow)[];

export interface DenialPage {
  readonly items: readonly DenialRow[];
  readonly next_cursor: string | null;
}

/** Each filter with its meaning, for the routes, their OpenAPI document and the command's help. */
export const denialFilters = {
  decision: 'the id of one decision',
  actor: "the token's subject",
  agent: 'the agent that proposed',
  action: 'such as payment.create',
  stage: 'the stage of the pipeline, such as param_binding',
  rule: "such as assert, bind or a check's name",
  field: 'the field that the finding is about',
  effect: 'such as deny or override',
  from: 'at or after this RFC 3339 time, or from the start of this UTC date',
  to: 'at or before this RFC 3339 time, or to the end of this UTC date',
} as const;

export type DenialFilterName = keyof typeof denialFilters;

export const denialFilterNames = Object.keys(denialFilters) as readonly DenialFilterName[];

/** The columns that rows can be counted by. */
export const dimensions = ['rule', 'action', 'actor', 'agent', 'stage', 'field', 'effect'] as const;
export type Dimension = (typeof dimensions)[number];

export const intervals = ['minute', 'hour', 'day'] as const;
export type Interval = (typeof intervals)[number];

export const defaultTopKeys = 10;
export const maxTopKeys = 50;

export interface DenialCounts {
  readonly interval: Interval;
  readonly by: Dimension;
  /** Oldest first. Empty ones are left out. */
  readonly buckets: readonly {
    readonly at: string;
    readonly total: number;
    readonly counts: Readonly<Record<string, number>>;
  }[];
  /** Largest first, then `other` for all beyond the top keys. */
  readonly totals: readonly { readonly key: string; readonly count: number }[];
}

export const exportFormats = ['csv', 'jsonl'] as const;
export type ExportFormat = (typeof exportFormats)[number];
