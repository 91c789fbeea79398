import type { DenialRow } from '../../../core/log/denial-report.js';
import { denialRowsOf } from '../../../core/log/denial-rows.js';
import type { CallLeaf, DecisionLeaf } from '../../../core/log/leaf.js';

export type Entry = (DecisionLeaf | CallLeaf) & { readonly index: number };

/** What the screen says of one decision. */
export interface Claim {
  readonly decision: string;
  readonly shown: readonly object[];
  /** What may be shown, given the decision's entries in the log. */
  readonly derive: (entries: readonly Entry[]) => readonly object[];
}

export function claimsOfRows(rows: readonly DenialRow[]): Claim[] {
  return [...new Set(rows.map(({ decision }) => decision))].map((decision) => ({
    decision,
    shown: rows.filter((row) => row.decision === decision),
    derive: rowsOf,
  }));
}

export function claimOfEntries(decision: string, shown: readonly Entry[]): Claim {
  return { decision, shown, derive: (entries) => entries.filter((entry) => entry.decision === decision) };
}

/** Each item of the log proves only one item on the screen, so a duplicated row fails too. */
export function isBorneOut({ shown, derive }: Claim, entries: readonly Entry[]): boolean {
  const logged = derive(entries).map(textOf);
  return shown.every((item) => {
    const place = logged.indexOf(textOf(item));
    if (place >= 0) logged.splice(place, 1);
    return place >= 0;
  });
}

function rowsOf(entries: readonly Entry[]): object[] {
  return entries
    .flatMap((entry) => (entry.type === 'decision' ? denialRowsOf(entry, entry.index) : []))
    .map((row) => ({ ...row, position: undefined, ordinal: undefined }));
}

function textOf(item: object): string {
  const members = Object.entries(item).filter(([, value]) => value !== undefined);
  return JSON.stringify(members.sort(([a], [b]) => (a < b ? -1 : 1)));
}
