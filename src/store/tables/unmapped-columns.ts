/** Undoing a create deletes the row, and with it what the application has since put in columns that no field shows. */
import pg from 'pg';
import type { RowColumns, Write } from '../../core/decision/decision.js';
import { own } from '../../core/values/value.js';
import { Hindered, prepared, type ApplicationSession } from './application-session.js';
import type { Column } from './catalog.js';
import { columnSql } from './column-values.js';
import type { MappedTable } from './mapped-table.js';

/** SQL for a hash of each such column of the row `r` that the role may read. NULL if there is none. */
export function unmappedSql(table: MappedTable): string {
  const columns = unmappedColumns(table);
  if (columns.length === 0) return 'NULL';
  const names = columns.map(({ name }) => pg.escapeLiteral(name));
  const hashes = columns.map(
    (column) =>
      `encode(substr(sha256(convert_to(${columnSql(column, 'r')}::text, 'UTF8')), 1, 12), 'base64')`,
  );
  return `json_object(ARRAY[${names.join(', ')}], ARRAY[${hashes.join(', ')}])`;
}

/** Refuses an undo's delete unless those columns are as the create left them. */
export async function refuseChangedRow(
  session: ApplicationSession,
  { table, write }: { readonly table: MappedTable; readonly write: Write },
): Promise<void> {
  const columns = unmappedColumns(table);
  if (write.operation !== 'delete' || columns.length === 0) return;
  const parts = table.keyOf(write.id) ?? [];
  const isRow = table.matchSql(
    'r',
    parts.map((_, at) => `$${at + 1}::text`),
  );
  const [result] = await session.send([
    prepared(`SELECT ${unmappedSql(table)} AS hashes FROM ${table.sql} r WHERE ${isRow} FOR UPDATE`, parts),
  ]);
  const row = result?.rows[0] as { hashes: RowColumns } | undefined;
  if (!row) return;
  // A trigger may have stamped the time on the agent's later updates, and on their undos.
  const mayBeStamped =
    write.unmapped?.isUpdated === true && table.relation.triggers.some(({ isEnabled }) => isEnabled);
  const changed = columns.find(({ name, type, hasDefault }) => {
    const [was, is] = [own(write.unmapped?.hashes ?? {}, name), own(row.hashes, name)];
    // The column is newer than the row.
    if (was === undefined) return is !== null && !hasDefault;
    const isStamp = mayBeStamped && was !== null && type.kind.startsWith('timestamp');
    return was !== is && !isStamp;
  });
  if (!changed) return;
  const message = `The application has changed this ${write.entity} since, in its column ${changed.name}.`;
  throw new Hindered({ kind: 'refused', finding: { stage: 'check', rule: 'changed', message } });
}

function unmappedColumns({ relation, key, fields }: MappedTable): Column[] {
  const mapped = new Set([...key, ...[...fields.values()].flatMap(({ columns }) => columns)]);
  return relation.columns.filter((column) => column.may.select && !column.isGenerated && !mapped.has(column));
}
