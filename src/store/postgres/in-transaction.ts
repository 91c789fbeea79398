import type pg from 'pg';
import { beginSql } from './citus.js';

/** Commits what `work` did, unless it throws. A replica that goes silent loses its locks after `idleTimeoutMs`. */
export async function inTransaction<T>(
  pool: pg.Pool,
  work: (client: pg.PoolClient) => Promise<T>,
  idleTimeoutMs = 15_000,
): Promise<T> {
  const client = await pool.connect();
  try {
    const begin = beginSql(client, { idle_in_transaction_session_timeout: idleTimeoutMs });
    await client.query(`${begin}; SET LOCAL idle_in_transaction_session_timeout = ${idleTimeoutMs}`);
    const result = await work(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, and does not wait for a server that may be gone.
    client.release(true);
    throw error;
  }
}
