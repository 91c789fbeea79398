/** Whether the database would take a write, found out without making one. */
import pg from 'pg';

/** Anybody may ask, and each probe writes a file. */
const minIntervalMs = 250;
const readOnly = '25006';
const overTempFileLimit = '53400';
/** The disk or a quota is full, or the disk fails. */
const storageFaults = ['53100', '58030'];

/*
 * The UPDATE matches no row, and is refused all the same by a standby or a read-only session. A small write can find
 * room in its page on a full disk, so the SELECT asks for new room: it spills some 300 kB to a temporary file.
 */
const probeSql = `UPDATE log_place SET id = id WHERE false;
  SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)`;

export type WriteRefusal = 'read_only' | 'storage';

/** If `error` is the database's refusal of any write, whatever its data. */
export function writeRefusalOf(error: unknown): WriteRefusal | undefined {
  const code = error instanceof pg.DatabaseError ? error.code : undefined;
  return code === readOnly ? 'read_only' : storageFaults.includes(code ?? '') ? 'storage' : undefined;
}

export class WriteProbe {
  #passedAtMs = -Infinity;

  constructor(private readonly pool: pg.Pool) {}

  /** Throws what a write would. The pool then drops that connection, so a session that began read-only does not linger. */
  async check(): Promise<void> {
    if (performance.now() - this.#passedAtMs < minIntervalMs) return;
    try {
      await this.pool.query(probeSql);
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && error.code === overTempFileLimit)) throw error;
    }
    this.#passedAtMs = performance.now();
  }
}
