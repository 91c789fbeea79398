/** What an application's row has no column for: its version, and which of its texts an agent wrote. */
import pg from 'pg';
import type { StoredRecord, Write } from '../../core/decision/decision.js';
import { originsKey, storedOrigins } from '../../core/decision/origins/origins.js';
import { recordKey } from '../../core/decision/state/state.js';
import type { Values } from '../../core/values/value.js';
import type { Commit } from '../transaction/commit.js';

export type RowNote = readonly [version: number, origins: Values | null] | null;

/** SQL for the `RowNote` of a `recordKey`. */
export function noteSql(ourSchema: string, key: string): string {
  return `(SELECT json_build_array(version, origins) FROM ${pg.escapeIdentifier(ourSchema)}.row_notes note
    WHERE note.key = (${key}) COLLATE "C")`;
}

export function withNote<Row extends StoredRecord>(record: Row, note: RowNote): Row {
  if (!note) return record;
  const [version, origins] = note;
  return { ...record, version, data: origins ? { ...record.data, [originsKey]: origins } : record.data };
}

/** For a row's last write in a batch. */
export function addNote(rows: Commit, { operation, entity, id, version, data }: Write): void {
  const [key, origins] = [recordKey(entity, id), storedOrigins(data)];
  if (operation === 'delete') rows.add('goneRowNotes', { key });
  else if (version > 1 || origins) rows.add('rowNotes', { key, version, origins });
}
