/** What an undo needs of an application's tables: deleted rows whole, and deletes that take nothing else with them. */
import pg from 'pg';
import type { Write } from '../../core/decision/decision.js';
import { sameValue } from '../../core/decision/stages/candidate.js';
import { own, type Values } from '../../core/values/value.js';
import type { ForeseenRefusal } from '../records/record-store.js';
import { Hindered, prepared, type ApplicationSession } from './application-session.js';
import { qualifiedSql } from './catalog.js';
import type { MappedTable } from './mapped-table.js';
import type { Mapping } from './mapping.js';
import { refusal } from './refusals.js';
import { rowChangeOf, rowsOf, statementOf, type RowChange } from './row-changes.js';
import { refuseChangedRow } from './unmapped-columns.js';

/**
 * No grant covers an undo's delete, so no check of the mapping has ruled out a foreign key that would delete or
 * change other rows with it. The row is locked first, so that none can come to refer to it.
 */
export async function refuseCascade(session: ApplicationSession, { table, write }: RowChange): Promise<void> {
  const keys = table.relation.referencedBy.filter(
    ({ onDelete }) => !['no action', 'restrict'].includes(onDelete),
  );
  if (write.operation !== 'delete' || keys.length === 0) return;
  const parts = table.keyOf(write.id) ?? [];
  const isRow = (row: string): string =>
    table.matchSql(
      row,
      parts.map((_, at) => `$${at + 1}::text`),
    );
  const namesOf = (row: string, names: readonly string[]): string =>
    `(${names.map((name) => `${row}.${pg.escapeIdentifier(name)}`).join(', ')})`;
  const [, ...results] = await session.send([
    prepared(`SELECT FROM ${table.sql} r WHERE ${isRow('r')} FOR UPDATE`, parts),
    ...keys.map((key) =>
      prepared(
        `SELECT row_security_active($${parts.length + 1}::text) OR EXISTS (SELECT FROM ${table.sql} r, ${qualifiedSql(key.table)} other
           WHERE ${isRow('r')} AND ${namesOf('other', key.columns)} = ${namesOf('r', key.targetColumns)}
             AND ${qualifiedSql(key.table) === table.sql ? `NOT (${isRow('other')})` : 'true'}) AS may_refer`,
        [...parts, qualifiedSql(key.table)],
      ),
    ),
  ]);
  const key = keys.find((_, at) => (results[at]?.rows[0] as { may_refer: boolean }).may_refer);
  if (key)
    throw new Hindered(
      refusal(
        `Deleting this ${write.entity} could delete or change rows of ${key.table.name} too, by the foreign key ${key.name}.`,
      ),
    );
}

/**
 * A field that the database has not stored as the undo restored it. A trigger may keep its own clock or counter,
 * but may not hold a field at the value that is being undone, nor change a reference or an amount that is drawn.
 */
export function unrestoredField(
  { entity }: MappedTable,
  { data, before }: Write,
  stored: Values,
): string | undefined {
  return [...entity.fields.values()].find(({ name, shape }) => {
    if (sameValue(own(stored, name), own(data, name)) || shape.type === 'datetime') return false;
    return (
      (before !== undefined && sameValue(own(stored, name), own(before, name))) ||
      shape.type === 'reference' ||
      entity.draws.some(({ field }) => field === name) ||
      entity.drawnBy.some(({ anchorField }) => anchorField === name)
    );
  })?.name;
}

/** A value that does not suit its column, NOT NULL, CHECK, and a missing privilege. */
const certainCodes = /^(?:22|23502|23514|428C9|42501)/;

/** Makes each undo's writes in turn, and rolls all back. Returns the refusals by the undo's place. */
export async function tryUndos(
  session: ApplicationSession,
  { tables }: Mapping,
  undos: readonly (readonly Write[])[],
): Promise<Map<number, ForeseenRefusal>> {
  const refusals = new Map<number, ForeseenRefusal>();
  const make = async (writes: readonly Write[]): Promise<void> => {
    for (const write of writes) {
      const table = tables.get(write.entity);
      if (!table) continue;
      const change = rowChangeOf(table, write, false);
      await refuseChangedRow(session, change);
      await refuseCascade(session, change);
      const [, result] = await session.send([
        { text: 'SET CONSTRAINTS ALL DEFERRED' },
        statementOf([change]),
      ]);
      rowsOf([change], result);
    }
    await session.send([{ text: 'SET CONSTRAINTS ALL IMMEDIATE' }]);
  };
  await session.attempt(async () => {
    for (const [place, writes] of undos.entries()) {
      const codes: string[] = [];
      const result = await session.attempt(() =>
        make(writes).catch((error: unknown) => {
          if (error instanceof pg.DatabaseError) codes.push(error.code ?? '');
          throw error;
        }),
      );
      if (result instanceof Hindered && result.hindrance.kind === 'refused')
        refusals.set(place, {
          finding: result.hindrance.finding,
          isCertain: result.hindrance.finding.rule === 'changed' || certainCodes.test(codes[0] ?? ''),
        });
    }
  }, false);
  return refusals;
}
