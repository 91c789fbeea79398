import pg from 'pg';

/**
 * Finds those of the backends that have waited this long for a lock, and ends all but the `spared` longest waits.
 * Their transactions roll back. It needs a connection of its own, since it is used when a pool has none left.
 */
export async function endLockWaits(
  config: pg.ClientConfig,
  pids: readonly number[],
  { afterMs, spared }: { afterMs: number; spared: number },
): Promise<number[]> {
  const client = new pg.Client({ ...config, query_timeout: config.connectionTimeoutMillis });
  // A lost connection also fails the query.
  client.on('error', () => undefined);
  try {
    await client.connect();
    const { rows } = await client.query<{ pid: number }>(
      `SELECT pid, CASE WHEN row_number() OVER (ORDER BY query_start) > $3 THEN pg_terminate_backend(pid) END
       FROM pg_stat_activity
       WHERE pid = ANY ($1) AND wait_event_type = 'Lock' AND query_start < now() - $2 * interval '1 millisecond'`,
      [pids, afterMs, spared],
    );
    return rows.map(({ pid }) => pid);
  } finally {
    await client.end();
  }
}
