import { counted } from '../wording.js';

/** What a change of contract does to what is stored. */
export interface MigrationSummary {
  readonly renamed: readonly { readonly from: string; readonly to: string }[];
  /** The fields whose values are dropped, under their earlier names, and how many records hold each. */
  readonly removed: readonly { readonly field: string; readonly records: number }[];
  /** How many records of each entity get a new version. */
  readonly changed: readonly { readonly entity: string; readonly records: number }[];
}

/** A sentence for each, in the same words on a terminal and in the console. */
export function describeMigration(summary: MigrationSummary | undefined): string[] {
  const { renamed = [], removed = [], changed = [] } = summary ?? {};
  const total = changed.reduce((sum, { records }) => sum + records, 0);
  const parts = changed.map(({ entity, records }) => `${records} of ${entity}`);
  return [
    total === 0
      ? 'No stored record changes.'
      : `This changes ${counted(total, 'record')}: ${parts.join(', ')}.`,
    ...renamed.map(({ from, to }) => `${from} becomes ${to}.`),
    ...removed.map(({ field, records }) => `${field} is dropped from ${counted(records, 'record')}.`),
  ];
}
