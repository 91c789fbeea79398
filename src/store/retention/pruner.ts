import assert from 'node:assert';
import { lastPositionSql } from '../requests/request-runs.js';
import { historyKinds, leafFormat, type HistoryKind, type PruningLeaf } from '../../core/log/leaf.js';
import type { ContractStore } from '../contracts/contract-store.js';
import { untallySql } from '../denials/tallies.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { lastPruning } from '../transaction/prunings.js';
import { findHead } from '../postgres/log-head.js';

const chunkEntries = 1000;
/** So that an export or a verification that began before a pruning entry meets nothing that only it accounts for. */
const defaultNoticeMs = 50 * 60_000;

type Announcement = Pick<PruningLeaf, 'before' | 'last_change'>;
export const nothingPruned: Announcement = { before: { denials: 0, changes: 0, entries: 0 } };

const entriesOfChunk = 'SELECT decision FROM log_entries WHERE position >= $1 AND position < $2';

/** What goes with the entries from `$1` up to `$2`. A failed call stays while its draws can be given back. */
const withEntriesSql = `
  WITH requests AS (DELETE FROM kept_requests WHERE position < $2 AND ${lastPositionSql} < $2),
    undone AS (DELETE FROM undos WHERE decision = ANY (ARRAY(${entriesOfChunk})) AND NOT EXISTS (
      SELECT FROM log_entries WHERE log_entries.decision = undos.decision AND position >= $2))
  DELETE FROM calls WHERE state IN ('succeeded', 'failed') AND decision = ANY (ARRAY(${entriesOfChunk}))
    AND NOT EXISTS (SELECT FROM log_entries WHERE log_entries.decision = calls.decision AND position >= $2)
    AND NOT EXISTS (SELECT FROM call_draws WHERE call_draws.decision = calls.decision)`;

/** The first entry that is still needed: by a held proposal, a queued call, a retry, an erasure or the tallies. */
const firstNeededSql = `SELECT least(
  (SELECT position FROM tally_cursor),
  (SELECT min(position) FROM erasures WHERE sealed IS NOT NULL),
  (SELECT min(position) FROM (SELECT position FROM log_entries WHERE decision = ANY (ARRAY(
     SELECT id FROM held UNION ALL SELECT decision FROM calls WHERE state = 'queued' UNION ALL
     (SELECT decision FROM idempotency_keys WHERE expires_at > now() ORDER BY expires_at LIMIT ${chunkEntries}))) OFFSET 0) AS open)
) AS position`;

/** Applies retention. A pruning entry first says in the log what will go, and a later run removes it. */
export class Pruner {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly noticeMs = defaultNoticeMs,
  ) {}

  /** Replicas may run it at once. */
  async run(stopping?: AbortSignal): Promise<void> {
    const kinds = await this.database.listPrisma.retention.findMany();
    if (kinds.every(({ keptMs }) => keptMs === null)) return;
    const last = await lastPruning(this.database.pool);
    if (last && (await this.#ageOf(last.position)) < this.noticeMs) return;
    const announced = last?.leaf ?? nothingPruned;

    const before = { ...announced.before };
    for (const kind of historyKinds) {
      const { keptMs, pruned } =
        kinds.find((each) => each.kind === kind) ?? assert.fail('Each kind has a row.');
      const due = keptMs === null ? 0 : await this.#firstYoungerThan(Number(keptMs), kinds);
      // The setting may have been raised since the pruning was announced.
      const stop = Math.min(due, announced.before[kind]);
      if (stop > pruned) await this.#prune(kind, stop, stopping);
      if (stopping?.aborted) return;
      before[kind] = due;
    }
    await this.#announce(announced, before, last?.position);
  }

  async #prune(kind: HistoryKind, end: number, stopping?: AbortSignal): Promise<void> {
    const { pool } = this.database;
    const entities = [...(await this.contracts.active()).entities.keys()];
    for (let stop = 0; stop < end && !stopping?.aborted;) {
      stop = await inTransaction(pool, async (client) => {
        // Replicas take turns by this lock, which also keeps the tallies still.
        await client.query('SELECT FROM tally_cursor FOR UPDATE');
        const { rows } = await client.query<{ pruned: string }>(
          'SELECT pruned FROM retention WHERE kind = $1',
          [kind],
        );
        const start = Number(rows[0]?.pruned);
        const chunk = [start, Math.min(start + chunkEntries, end)] as const;
        if (start >= end) return end;
        if (kind !== 'changes')
          await client.query(kind === 'denials' ? untallySql : withEntriesSql, [...chunk]);
        await client.query('SELECT prune_history($1, $2, $3)', [kind, chunk[1], entities]);
        return chunk[1];
      });
    }
    if (kind === 'entries') await this.#pruneCallers(stopping);
  }

  async #pruneCallers(stopping?: AbortSignal): Promise<void> {
    const { pool } = this.database;
    const isIdle =
      '(SELECT position FROM log_entries WHERE caller = callers.id ORDER BY position DESC LIMIT 1) IS NULL';
    while (!stopping?.aborted) {
      const { rows } = await pool.query<{ id: string }>(
        `SELECT id FROM callers WHERE ${isIdle} LIMIT ${chunkEntries}`,
      );
      if (rows.length === 0) return;
      await LogTransaction.run(this.database, async (transaction) => {
        await transaction.connection.query('SELECT prune_callers($1)', [rows.map(({ id }) => id)]);
        transaction.keepUnlogged();
      });
    }
  }

  /** Logs nothing unless more would go than has been announced. */
  async #announce(
    earlier: Announcement,
    due: PruningLeaf['before'],
    lastPosition: number | undefined,
  ): Promise<void> {
    const { pool } = this.database;
    const needed = Number((await pool.query<{ position: string }>(firstNeededSql)).rows[0]?.position);
    /** The last row that would go. */
    const lastIn = async (
      kind: HistoryKind,
      table: string,
      where = 'true',
    ): Promise<[number, number] | undefined> => {
      const ordinal = kind === 'changes' ? 'ordinal' : '0';
      const { rows } = await pool.query<{ position: string; ordinal: number }>(
        `SELECT position, ${ordinal} AS ordinal FROM ${table} WHERE position >= $1 AND position < $2 AND ${where}
         ORDER BY 1 DESC, 2 DESC LIMIT 1`,
        [earlier.before[kind], Math.min(due[kind], needed)],
      );
      return rows[0] && [Number(rows[0].position) + 1, rows[0].ordinal];
    };
    const entries = await lastIn(
      'entries',
      'log_entries',
      `substring(leaf FROM '"type":"(\\w+)"') NOT IN ('contract', 'pruning')`,
    );
    const denials = await lastIn('denials', 'denials');
    const changes = await lastIn('changes', 'changes');
    if (!entries && !denials && !changes) return;
    const before = {
      entries: entries?.[0] ?? earlier.before.entries,
      denials: Math.max(denials?.[0] ?? earlier.before.denials, entries?.[0] ?? 0),
      changes: changes?.[0] ?? earlier.before.changes,
    };
    await LogTransaction.run(this.database, async (transaction) => {
      const [latest] = await transaction.connection.query<{ position: string | null }>(
        'SELECT max(position) AS position FROM prunings',
      );
      if ((latest?.position ?? undefined) !== lastPosition?.toString()) return;
      const position = logPruning(transaction, { before, last_change: changes?.[1] ?? earlier.last_change });
      transaction.rows.add('prunings', { position });
    });
  }

  /** The log's time never runs backwards, so this is a binary search among the entries that are whole. */
  async #firstYoungerThan(
    ageMs: number,
    kinds: readonly { kind: string; pruned: bigint }[],
  ): Promise<number> {
    const { size } = await findHead(this.database.listPrisma);
    let [low, high] = [Number(kinds.find(({ kind }) => kind === 'entries')?.pruned), Number(size)];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if ((await this.#ageOf(middle)) >= ageMs) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** By the database's clock. An entry with no time is taken as new, so that it holds the pruning back. */
  async #ageOf(position: number): Promise<number> {
    const { rows } = await this.database.pool.query<{ ms: number | null }>(
      `SELECT date_part('epoch', now() - substring(leaf FROM '"at":"([^"]+)"')::timestamptz) * 1000 AS ms
       FROM log_entries WHERE position = $1`,
      [position],
    );
    return rows[0]?.ms ?? 0;
  }
}

export function logPruning(
  transaction: LogTransaction,
  said: Announcement & Pick<PruningLeaf, 'meters'>,
): number {
  const { at, contractId: contract } = transaction;
  assert(contract !== null, 'A log with history has a contract.');
  const { before, last_change, meters } = said;
  return transaction.append({
    format: leafFormat,
    type: 'pruning',
    at,
    contract,
    before,
    last_change,
    meters,
  });
}
