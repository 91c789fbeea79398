import type pg from 'pg';
import type { PruningLeaf } from '../../core/log/leaf.js';

/** What `log_entries.leaf` holds once the entry is pruned. */
export const prunedLeaf = '{"type":"pruned"}';

export interface Pruning {
  readonly position: number;
  readonly text: string;
  readonly leaf: PruningLeaf;
}

/** The last pruning entry among the log's first `size`. */
export async function lastPruning(
  pool: pg.Pool,
  size = Number.MAX_SAFE_INTEGER,
): Promise<Pruning | undefined> {
  const { rows } = await pool.query<{ position: string; leaf: string }>(
    'SELECT position, leaf FROM log_entries WHERE position = (SELECT max(position) FROM prunings WHERE position < $1)',
    [size],
  );
  const [row] = rows;
  return row && { position: Number(row.position), text: row.leaf, leaf: JSON.parse(row.leaf) as PruningLeaf };
}
