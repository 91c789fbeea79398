/**
 * Removes the limit readings that no window can see. A publish may lengthen a window and then count what is stored, so
 * this goes by the longest that any contract may have, and not by the active one's.
 */
import { maxWindowMs } from '../../core/contract/bounds.js';
import type { Database } from '../postgres/database.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { lastPruning } from '../transaction/prunings.js';
import { logPruning, nothingPruned } from './pruner.js';
import { findHead } from '../postgres/log-head.js';

const marginMs = 24 * 60 * 60 * 1000;
const metersPerPage = 500;
const chunkRows = 5000;

/** Steps from one meter to the next in the index, so its cost does not depend on how many readings they have. */
const pageSql = `
  WITH RECURSIVE meters (name, place) AS (
    SELECT (SELECT min(meter) FROM meter_readings WHERE meter > $1), 1
    UNION ALL SELECT (SELECT min(meter) FROM meter_readings WHERE meter > name), place + 1
    FROM meters WHERE name IS NOT NULL AND place < ${metersPerPage})
  SELECT name, (SELECT max(at) FROM meter_readings WHERE meter = name AND at <= $2) AS edge,
    (SELECT max(at) FROM meter_readings WHERE meter = name) <= $2 AS is_idle
  FROM meters WHERE name IS NOT NULL ORDER BY place`;

/** A window is the difference of two readings, so each meter keeps the last one before the longest window. */
const supersededSql = `DELETE FROM meter_readings WHERE ctid = ANY (ARRAY(
  SELECT old.ctid FROM unnest($1::text[], $2::timestamptz[]) AS kept (name, edge),
    LATERAL (SELECT ctid FROM meter_readings WHERE meter = name AND at < edge LIMIT ${chunkRows}) AS old LIMIT ${chunkRows}))`;

interface MeterRow {
  readonly name: string;
  readonly edge: Date | null;
  readonly is_idle: boolean;
}

export async function sweepMeterReadings(database: Database, stopping?: AbortSignal): Promise<void> {
  const { pool, listPrisma } = database;
  // No decision sees a time before the log's, whatever becomes of the clock.
  const { at } = await findHead(listPrisma);
  const cutoff = new Date(at.getTime() - maxWindowMs - marginMs);
  for (let after: string | undefined = ''; after !== undefined && !stopping?.aborted;) {
    const { rows }: { rows: MeterRow[] } = await pool.query(pageSql, [after, cutoff]);
    const old = rows.filter(({ edge }) => edge !== null);
    const values = [old.map(({ name }) => name), old.map(({ edge }) => edge)];
    while (old.length > 0 && (await pool.query(supersededSql, values)).rowCount === chunkRows)
      if (stopping?.aborted) return;
    const idle = old.filter(({ is_idle }) => is_idle).map(({ name }) => name);
    if (idle.length > 0) await removeIdleMeters(database, idle, cutoff);
    after = rows[metersPerPage - 1]?.name;
  }
}

/** Such a meter starts again from zero. That is logged, which makes every writer drop the total that it has cached. */
async function removeIdleMeters(database: Database, names: readonly string[], cutoff: Date): Promise<void> {
  const { before, last_change } = (await lastPruning(database.pool))?.leaf ?? nothingPruned;
  await LogTransaction.run(database, async (transaction) => {
    const removed = await transaction.connection.query(
      `DELETE FROM meter_readings WHERE meter = ANY (ARRAY(SELECT name FROM unnest($1::text[]) AS name
         WHERE (SELECT max(at) FROM meter_readings WHERE meter = name) <= $2)) RETURNING meter`,
      [names, cutoff],
    );
    if (removed.length > 0) logPruning(transaction, { before, last_change, meters: removed.length });
  });
}
