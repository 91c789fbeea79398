import { randomUUID } from 'node:crypto';
import type { ClientBase, QueryConfig, QueryResult } from 'pg';
import { CountersignError } from '../../core/error.js';
import type { Contract } from '../../core/contract/contract.js';
import type { Obstacle, Write } from '../../core/decision/decision.js';
import { inTransaction } from '../postgres/in-transaction.js';
import {
  nothingStored,
  recordKey,
  Tables,
  type Loaded,
  type StateKey,
  type State,
  type Table,
} from '../../core/decision/state/state.js';
import { withinBytesSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import type { Sender } from '../postgres/writer-connection.js';
import type { Keyring } from '../keys/keyring.js';
import {
  recordLocked,
  type ForeseenRefusal,
  type RecordStore,
  type SharedReader,
} from '../records/record-store.js';
import { Load, lookupsOf, type Lookups } from '../writer/load.js';
import { headSql } from '../postgres/log-head.js';

/** From its last request. */
const lifetime = "interval '10 minutes'";
const sweepChunkRows = 5000;

const valuesSql = `SELECT octet_length(sealed) AS size,
    ${withinBytesSql('sealed', { size: 'octet_length(sealed)', order: 'place', maxBytes: '$3::int' })} AS sealed
  FROM unnest($2::text[]) WITH ORDINALITY AS wanted (key, place)
  LEFT JOIN LATERAL (SELECT sealed FROM import_rehearsal_values WHERE rehearsal = $1 AND key = wanted.key LIMIT 1) AS kept ON true
  ORDER BY place`;

/**
 * The store as a dry run's rows would leave it: their effects, sealed in a table of their own, over what is
 * really stored. It takes no lock, any replica can go on with it, and nothing else ever reads it.
 */
export class RehearsalStore {
  private constructor(
    readonly id: string,
    /** The database's time when this request began. */
    readonly nowMs: number,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly lookups: Lookups,
    private readonly records: RecordStore,
  ) {}

  /** Begins one, or goes on with the one that `id` names. `undefined` if this subject has no such rehearsal. */
  static async open(
    { database, keyring, records }: { database: Database; keyring: Keyring; records: RecordStore },
    subject: string,
    id?: string,
  ): Promise<RehearsalStore | undefined> {
    const change =
      id === undefined
        ? `INSERT INTO import_rehearsals VALUES ($1, $2, now() + ${lifetime})`
        : `UPDATE import_rehearsals SET expires_at = now() + ${lifetime} WHERE id = $1 AND subject = $2 AND expires_at > now()`;
    const { rows } = await database.pool.query<{ id: string; now: Date }>(
      `WITH changed AS (${change} RETURNING id)
       SELECT id, greatest(now(), (SELECT at FROM ${headSql})) AS now FROM changed`,
      [id ?? randomUUID(), subject],
    );
    const [row] = rows;
    return (
      row &&
      new RehearsalStore(row.id, row.now.getTime(), database, keyring, lookupsOf(records, keyring), records)
    );
  }

  /** Loads at least one of the keys into `state`, and about `maxBytes` at most. Returns the bytes that it took. */
  load(contract: Contract, keys: readonly StateKey[], state: State, maxBytes: number): Promise<number> {
    const wanted = [...new Map(keys.map((each) => [`${each.table} ${each.key}`, each])).values()].map(
      (each) => ({ ...each, hash: this.#hashOf(each) }),
    );
    return inTransaction(this.database.pool, async (client) => {
      const { rows } = await client.query<{ size: number | null; sealed: string | null }>(valuesSql, [
        this.id,
        wanted.map(({ hash }) => hash),
        maxBytes,
      ]);
      const unchanged: StateKey[] = [];
      let bytes = 0;
      wanted.forEach(({ table, key, hash }, place) => {
        const { size = null, sealed = null } = rows[place] ?? {};
        if (size === null) unchanged.push({ table, key });
        if (size === null || sealed === null) return;
        bytes += size;
        state.set(table, key, openRehearsed(this.keyring, this.id, hash, sealed) as Loaded[Table]);
      });
      const reader = this.records.sharedReader(contract);
      const shared = unchanged.filter((key) => reader?.has(key));
      if (reader && shared.length > 0) bytes += await peek(client, reader, shared, state);
      const load = new Load(
        this.lookups,
        contract,
        unchanged.filter((key) => !reader?.has(key)),
      );
      const statement = load.statement(maxBytes);
      if (!statement) return bytes;
      // It names a table, so that it runs on the node that has them.
      await client.query(
        `SELECT set_config('countersign.now', $1, true), set_config('enable_seqscan', 'off', true) FROM ${headSql}`,
        [new Date(this.nowMs).toISOString()],
      );
      const result = await client.query(statement.text, statement.values);
      return (
        bytes +
        load.fill(result, ({ table, key }, { value }) =>
          state.set(table as Table, key, value as Loaded[Table]),
        )
      );
    });
  }

  /** Those of the writes that an application's table would refuse. */
  async refusalsOf(contract: Contract, writes: readonly Write[]): Promise<ReadonlyMap<Write, Obstacle>> {
    const reader = this.records.sharedReader(contract);
    const rows = writes.filter(({ entity }) => contract.entities.get(entity)?.table);
    if (!reader || rows.length === 0) return new Map();
    return inTransaction(this.database.pool, (client) => reader.foreseeRefusals(senderOn(client), rows));
  }

  /** By place: the undos that an application's tables would refuse. Each is given as its writes to their rows. */
  async tryUndos(
    contract: Contract,
    undos: readonly (readonly Write[])[],
  ): Promise<ReadonlyMap<number, ForeseenRefusal>> {
    const reader = this.records.sharedReader(contract);
    if (!reader || undos.every((writes) => writes.length === 0)) return new Map();
    return inTransaction(this.database.pool, (client) => reader.tryUndos(senderOn(client), undos));
  }

  /** Keeps what the decisions that were applied to `state` have changed. */
  async keep(state: State): Promise<void> {
    const changed = new Tables().merge(state.updates);
    for (const { operation, entity, id, version, data } of state.uncommitted)
      changed.set(
        'records',
        recordKey(entity, id),
        operation === 'delete' ? null : { entity, id, version, data },
      );
    const rows = (Object.keys(nothingStored) as Table[]).flatMap((table) =>
      [...changed.entries(table)].map(([key, value]) => {
        const hash = this.#hashOf({ table, key });
        return { hash, sealed: this.keyring.seal(labelOf(this.id, hash), JSON.stringify(value)) };
      }),
    );
    if (rows.length === 0) return;
    await this.database.pool.query(
      `INSERT INTO import_rehearsal_values SELECT $1, * FROM unnest($2::text[], $3::text[])
       ON CONFLICT (rehearsal, key) DO UPDATE SET sealed = excluded.sealed`,
      [this.id, rows.map(({ hash }) => hash), rows.map(({ sealed }) => sealed)],
    );
  }

  /** A small one is gone when this resolves. The rest of a large one is left for the next sweep. */
  async end(): Promise<void> {
    await this.database.prisma.importRehearsal.updateMany({
      where: { id: this.id },
      data: { expiresAt: new Date(0) },
    });
    await sweepChunk(this.database, this.id);
  }

  #hashOf({ table, key }: StateKey): string {
    return this.keyring.lastingHash('rehearsal', `${this.id} ${table} ${key}`).slice(0, 32);
  }
}

export function openRehearsed(keyring: Keyring, rehearsal: string, hash: string, sealed: string): unknown {
  return JSON.parse(keyring.unseal(labelOf(rehearsal, hash), sealed));
}

function labelOf(rehearsal: string, hash: string): string {
  return `rehearsal ${rehearsal} ${hash}`;
}

/** A pool's connection is not pipelined, so each statement waits for the one before it. */
function senderOn(client: ClientBase): Sender {
  let last: Promise<unknown> = Promise.resolve();
  const send = (...statements: QueryConfig[]): Promise<QueryResult[]> =>
    Promise.all(
      statements.map((statement) => {
        const result = last.then(() => client.query(statement));
        last = result.catch(() => undefined);
        return result;
      }),
    );
  return { send };
}

/** Reads an application's rows as a batch would, and lets go of their locks at once. Returns their bytes. */
async function peek(
  client: ClientBase,
  reader: SharedReader,
  keys: readonly StateKey[],
  state: State,
): Promise<number> {
  await client.query('SAVEPOINT peek');
  const values = await reader.read(senderOn(client), keys, true);
  await client.query('ROLLBACK TO peek');
  let bytes = 0;
  for (const [{ table, key }, found] of values) {
    if (found.kind === 'locked') throw recordLocked();
    if (found.kind === 'refused') throw new CountersignError('record_unreadable', found.finding.message);
    state.set(table, key, found.value);
    bytes += found.bytes ?? 0;
  }
  return bytes;
}

/** Deletes the rehearsals that have ended or were abandoned. */
export async function sweepRehearsals(database: Database, stopping?: AbortSignal): Promise<void> {
  const { rows } = await database.pool.query<{ id: string }>(
    'SELECT id FROM import_rehearsals WHERE expires_at < now()',
  );
  for (const { id } of rows) {
    let from: string | undefined = '';
    while (from !== undefined && !stopping?.aborted) from = await sweepChunk(database, id, from);
  }
}

/** Returns the key to go on from, if there may be more. Starting there skips the dead rows of earlier chunks. */
async function sweepChunk({ pool }: Database, id: string, from = ''): Promise<string | undefined> {
  const { rows } = await pool.query<{ last: string | null }>(
    `WITH gone AS (DELETE FROM import_rehearsal_values WHERE rehearsal = $1 AND key = ANY (ARRAY
       (SELECT key FROM import_rehearsal_values WHERE rehearsal = $1 AND key > $2 ORDER BY key LIMIT $3)) RETURNING key)
     SELECT max(key) AS last FROM gone HAVING count(*) = $3`,
    [id, from, sweepChunkRows],
  );
  if (rows[0]?.last) return rows[0].last;
  await pool.query(
    'DELETE FROM import_rehearsals WHERE id = $1 AND NOT EXISTS (SELECT FROM import_rehearsal_values WHERE rehearsal = $1)',
    [id],
  );
  return undefined;
}
