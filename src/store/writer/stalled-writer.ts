import pg from 'pg';
import { stallTimeoutMs } from '../postgres/writer-connection.js';

const lockNotAvailable = '55P03';

/**
 * PostgreSQL's time-outs do not end a session whose client falls silent in the middle of a statement.
 * So whoever has waited in vain for the lock ends such a holder, whose transaction rolls back.
 */
export async function endStalledWriter(pool: pg.Pool, error: unknown): Promise<void> {
  if (!(error instanceof pg.DatabaseError) || error.code !== lockNotAvailable) return;
  await pool.query(
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity, log_head
     WHERE backend_xid = log_head.xmax AND usename = current_user
       AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
       AND query_start < statement_timestamp() - $1 * interval '1 millisecond'`,
    [stallTimeoutMs],
  );
}
