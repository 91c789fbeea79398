import type { Contract, Operation } from '../../core/contract/contract.js';
import type { RowColumns, StoredRecord, Write } from '../../core/decision/decision.js';
import { recordKey } from '../../core/decision/state/state.js';
import type { LastWrite, UndoState } from '../../core/decision/undo/history.js';
import type { Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import { largeLookup, smallLookup, type Lookup } from '../postgres/lookup.js';
import { versionsSql } from '../records/record-history.js';
import { sealData, versionToday } from '../records/sealed-fields.js';
import { migrationAction } from '../records/staged-records.js';

/**
 * In `changes.before`. Of a deleted row: all its columns. Of a created one: the hashes of those that are not mapped.
 * The contract says nothing of most, so they are sealed.
 */
const columnsKey = '$columns';

/** `changes.before`, which only an application's row has. */
export function storedBefore(keyring: Keyring, contract: Contract, write: Write): Values | undefined {
  const { operation, before } = write;
  if (!contract.entities.get(write.entity)?.table) return undefined;
  if (operation === 'update') return before && sealData(keyring, contract, { ...write, data: before });
  const columns = operation === 'create' ? write.unmapped?.hashes : write.columns;
  return columns && { [columnsKey]: keyring.seal(labelOf(write), JSON.stringify({ format: 1, columns })) };
}

export function openColumns(
  keyring: Keyring,
  row: Pick<StoredRecord, 'entity' | 'id'> & { readonly before: Values | null },
): RowColumns | undefined {
  const sealed = row.before?.[columnsKey];
  if (typeof sealed !== 'string') return undefined;
  return (JSON.parse(keyring.unseal(labelOf(row), sealed)) as { columns: RowColumns }).columns;
}

function labelOf({ entity, id }: Pick<StoredRecord, 'entity' | 'id'>): string {
  return `columns ${recordKey(entity, id)}`;
}

/** A row of `changes`, as `versionJson` gives it. */
export interface VersionRow extends StoredRecord {
  readonly position: number;
  readonly operation: Operation;
  readonly stands_for: string;
  readonly is_older: boolean;
}

export const versionJson = `json_build_object('position', position, 'operation', operation, 'entity', entity, 'id', id,
  'version', version, 'data', data, 'stands_for', coalesce(restores, decision),
  'is_older', position < coalesce((SELECT max(position) FROM activations), 0))`;

/** Selects the last row of `changes` in a `historyKey`, which `key` is SQL for. */
export function lastVersionSql(key: string, { withMigrations }: { withMigrations: boolean }): string {
  const isDecided = `(SELECT leaf FROM log_entries WHERE position = candidate.position) NOT LIKE '%"action":"${migrationAction}"%'`;
  const where = `position >= span."from" AND position < span.until AND ${withMigrations ? 'true' : isDecided}`;
  return `SELECT found.* FROM json_to_recordset(${key}::json) AS span (entity text, id text, "from" bigint, until bigint),
    LATERAL ${versionsSql({ entity: 'span.entity', id: 'span.id', where })} AS found ORDER BY position DESC LIMIT 1`;
}

export function lastWriteLookup(keyring: Keyring, contract: Contract): Lookup<LastWrite | null> {
  return largeLookup('lastWrites', {
    row: `LATERAL (${lastVersionSql('wanted.key', { withMigrations: false })}) AS last ON true`,
    size: 'size',
    value: versionJson,
    open: (row: VersionRow) => ({
      decision: row.stands_for,
      version: row.version,
      data:
        row.operation === 'delete' ? null : (versionToday(keyring, contract, row, row.position)?.data ?? {}),
      isOlder: row.is_older,
    }),
    isCacheable: false,
  });
}

export const undoLookup = smallLookup<UndoState | null>('undos', {
  select: `SELECT json_build_object('last', last, 'isUndone', is_undone) FROM undos WHERE decision = wanted.key::uuid`,
  absent: null,
  isCacheable: false,
});
