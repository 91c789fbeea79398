import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import type { Logger } from '../telemetry.js';
import { doubtQueuedCallsSql } from '../calls/call-store.js';

/*
 * Notices that the database may have gone back in time, as after a restore or a failover. A call that it
 * shows as queued may then have been sent already. There are two signs:
 *
 * - The database is another copy than the one that the last check stored in `log_place`. A dump gives its tables new ids, a promotion starts
 *   a new timeline, and a copy of the files gives them a new time of change.
 * - The log lacks the last entry that this replica saw, which it also keeps in its data folder.
 *
 * A replica that may not look at the files, and has seen no entry, cannot tell a restart of the server from a
 * copy. It assumes a copy if calls were queued across one.
 */

/** The last entry that this replica saw. It is also the stored form of the file. */
interface SeenEntry {
  readonly format: 1;
  /** The first entry's hash, which tells one log from another. */
  readonly log: string;
  readonly position: string;
  readonly hashes: string;
  /** By the database's clock. */
  readonly at: string;
}

/** What one check reads from the database. */
interface Observation {
  /** Identifies this copy of the database: its cluster, tables, timeline and files. A Citus worker's follow a space. */
  readonly place: string;
  /** The `place` that the last check stored. */
  readonly storedPlace: string | null;
  /** When the server started, and the start time that the last check stored. */
  readonly started: string;
  readonly server_started: string | null;
  readonly has_queued: boolean;
  readonly stepped_back_at: Date;
  readonly now: Date;
  readonly log: string | null;
  readonly last: Pick<SeenEntry, 'position' | 'hashes'> | null;
  /** Of the entry that is now at the position last seen. */
  readonly hashes: string | null;
}

// The new timeline is in the first of these until a promoted server's first checkpoint, and then in the second.
const timeline = `greatest((pg_control_recovery()).min_recovery_end_timeline, (pg_control_checkpoint()).timeline_id)`;
const filesChangedAt = `extract(epoch FROM (pg_stat_file('PG_VERSION')).change)::bigint`;

/** Citus runs a subquery of this on the coordinator, and the rest of a query on the worker that has its tables. */
const onCoordinator = 'FROM pg_database WHERE datname = current_database()';

const mayStatFilesSql = "has_function_privilege('pg_stat_file(text)', 'EXECUTE')";
const systemId = '(pg_control_system()).system_identifier';
const copySql = (mayStatFiles: boolean): string => `${timeline}, ${mayStatFiles ? filesChangedAt : 'NULL'}`;

const observeSql = (mayStatFiles: boolean): string => `
  SELECT place AS "storedPlace", stepped_back_at, now(), server_started, pg_postmaster_start_time()::text AS started,
    EXISTS (SELECT FROM calls WHERE state = 'queued') AS has_queued,
    (SELECT concat_ws('/', ${systemId}, oid, 'calls'::regclass::oid, ${copySql(mayStatFiles)}) ${onCoordinator})
      || CASE WHEN ${systemId} = (SELECT ${systemId} ${onCoordinator}) THEN ''
         ELSE ' ' || concat_ws('/', ${systemId}, ${copySql(mayStatFiles)}) END AS place,
    (SELECT encode(hashes, 'hex') FROM log_entries WHERE position = 0) AS log,
    (SELECT encode(hashes, 'hex') FROM log_entries WHERE position = $1) AS hashes,
    (SELECT json_build_object('position', position::text, 'hashes', encode(hashes, 'hex'))
     FROM log_entries ORDER BY position DESC LIMIT 1) AS last
  FROM log_place`;

interface Parts {
  readonly dataDir: string;
  /** Absent for the home tenant. */
  readonly tenantId?: string | undefined;
  readonly logger: Logger;
  readonly metrics: { logSteppedBack(): void };
}

export class Continuity {
  #seen: SeenEntry | undefined;
  #saved: SeenEntry | undefined;
  #saving = Promise.resolve();

  private constructor(
    private readonly pool: pg.Pool,
    private readonly mayStatFiles: boolean,
    private readonly parts: Parts,
  ) {}

  /** Makes the first check, before anything can be sent. */
  static async open(pool: pg.Pool, parts: Parts): Promise<Continuity> {
    const { rowCount } = await pool.query(
      `SELECT FROM log_place WHERE ${mayStatFilesSql} AND (SELECT ${mayStatFilesSql} ${onCoordinator})`,
    );
    const continuity = new Continuity(pool, rowCount === 1, parts);
    continuity.#seen = continuity.#saved = await readSeenEntry(seenEntryPath(parts));
    await continuity.check();
    return continuity;
  }

  /** After a step back, the first replica to notice says so, and puts every queued call in doubt. */
  async check(client: pg.Pool | pg.ClientBase = this.pool): Promise<void> {
    const seen = this.#seen;
    const [observed] = (await client.query<Observation>(observeSql(this.mayStatFiles), [seen?.position]))
      .rows;
    assert(observed, 'The table log_place has a row.');
    const { place, storedPlace, started, log, last, now } = observed;
    const hasMoved = storedPlace !== null && isAnotherCopy(place, storedPlace);
    const hasLostEntries =
      seen?.log === log && seen.hashes !== observed.hashes && observed.stepped_back_at <= new Date(seen.at);
    const hasRestarted = (observed.server_started ?? started) !== started;
    const mayBeCopy = hasRestarted && observed.has_queued && !this.mayStatFiles && seen?.log !== log;
    // `#seen` stays as it is, so if this transaction is rolled back, the next check notices the step back again.
    if (hasMoved || hasLostEntries || mayBeCopy) return this.#stepBack(client, observed, seen);

    if (storedPlace !== place || observed.server_started !== started) {
      const text = 'UPDATE log_place SET place = $1, server_started = $2 WHERE place IS NOT DISTINCT FROM $3';
      await client.query(text, [place, started, storedPlace]);
    }
    if (log === null || last === null) return;
    const at = new Date(Math.max(now.getTime(), observed.stepped_back_at.getTime())).toISOString();
    this.#seen = { format: 1, log, ...last, at };
    this.#saving = this.#saving.then(() => this.#save());
  }

  /** Leaves the log's last entry in the data folder, if the database still answers. */
  async close(): Promise<void> {
    await this.check().catch(() => undefined);
    await this.#saving;
  }

  async #stepBack(
    client: pg.Pool | pg.ClientBase,
    observed: Observation,
    seen: SeenEntry | undefined,
  ): Promise<void> {
    // Later than any entry seen before it, even if this server's clock is behind the last one's.
    const atMs =
      Math.max(observed.now.getTime(), observed.stepped_back_at.getTime(), Date.parse(seen?.at ?? '') || 0) +
      1;
    const { rows } = await client.query<{ calls: number }>(
      `WITH noticed AS (UPDATE log_place SET place = $1, stepped_back_at = $2, server_started = $5
           WHERE stepped_back_at = $3 RETURNING id),
         doubted AS (${doubtQueuedCallsSql('$4', 'EXISTS (SELECT FROM noticed)')} RETURNING id)
       SELECT (SELECT count(*) FROM doubted)::int AS calls FROM noticed`,
      [observed.place, new Date(atMs), observed.stepped_back_at, randomUUID(), observed.started],
    );
    const [noticed] = rows;
    if (!noticed) return;
    const { logger, metrics } = this.parts;
    const sizeOf = (entry: Observation['last'] | undefined): number | undefined =>
      entry ? Number(entry.position) + 1 : undefined;
    metrics.logSteppedBack();
    logger.error(
      { size: sizeOf(observed.last), sizeSeen: sizeOf(seen), calls: noticed.calls },
      'THE LOG MAY HAVE GONE BACKWARDS: the database was restored, copied or failed over. Decisions that were acknowledged may be lost, and what they spent may be free again. Queued calls are now treated as uncertain. See docs/guides/backups.md#after-a-restore-or-a-failover',
    );
  }

  async #save(): Promise<void> {
    const seen = this.#seen;
    if (seen?.hashes === this.#saved?.hashes) return;
    this.#saved = seen;
    const path = seenEntryPath(this.parts);
    // Replicas may share the folder.
    const draft = `${path}.${process.pid}`;
    try {
      await writeFile(draft, JSON.stringify(seen), { mode: 0o600 });
      await rename(draft, path);
    } catch (error) {
      // A service with a database server of its own need not have a data folder.
      this.parts.logger.debug({ err: error }, 'the last entry seen is kept only in memory');
    }
  }
}

function isAnotherCopy(place: string, storedPlace: string): boolean {
  const [server = '', worker = ''] = place.split(' ');
  const [storedServer = '', storedWorker = ''] = storedPlace.split(' ');
  // A place that was stored with fewer parts is compared by those.
  const differs = (now: string, stored: string): boolean => !`${now}/`.startsWith(`${stored}/`);
  // A standby or a restored worker keeps its system's id. Only Citus brings a log to another, and it loses nothing.
  const isSameWorker = worker.split('/')[0] === storedWorker.split('/')[0];
  return differs(server, storedServer) || (isSameWorker && differs(worker, storedWorker));
}

export function seenEntryPath({ dataDir, tenantId }: Pick<Parts, 'dataDir' | 'tenantId'>): string {
  return join(dataDir, tenantId === undefined ? 'log-seen.json' : `log-seen.${tenantId}.json`);
}

/** None if the file is missing, or was left half written by a power cut. */
async function readSeenEntry(path: string): Promise<SeenEntry | undefined> {
  try {
    const stored = JSON.parse(await readFile(path, 'utf8')) as Partial<SeenEntry>;
    return stored.format === 1 && /^\d{1,18}$/.test(stored.position ?? '')
      ? (stored as SeenEntry)
      : undefined;
  } catch {
    return undefined;
  }
}
