import { randomUUID } from 'node:crypto';
import type pg from 'pg';
import {
  advance,
  reasonNotToSend,
  type AttemptEnded,
  type DrawingState,
} from '../../core/decision/calls/call-life.js';
import { callStates, type CallState } from '../../core/decision/proposal.js';
import type { Gathered } from '../../core/decision/missing.js';
import type { Keyring } from '../keys/keyring.js';
import { openResult, resultLifetimeMs, sealResult, type CallResult } from './call-results.js';
import {
  hashSubject,
  openArguments,
  statusOfCall,
  type CallArguments,
  type CallRow,
  type CallStatus,
} from './call-rows.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import { stallTimeoutMs, type WriterConnection } from '../postgres/writer-connection.js';
import { callLifeColumns, updateSql } from '../transaction/commit.js';

/*
 * The SQL of calls. The `calls` table is the queue: a sender takes a lease on a row, and renews it while it
 * waits for an answer. Nothing here outlives a transaction, so it needs no session of its own.
 * A change of `state` is logged, and so is made only by the writer, in `CallChanges`.
 */

/** Far longer than a proposal can take from fetching a fact to its decision. */
const subjectsKept = `interval '1 hour'`;

const maxStatementCharacters = 1024 * 1024;
const sweepChunkRows = 1000;

const isHeld = `(calls.agent IS NOT NULL AND calls.lease IS NULL AND EXISTS (SELECT FROM freezes
  WHERE coalesce(freezes.actor = calls.actor, true) AND coalesce(freezes.agent = calls.agent, true)))`;
const isClaimable = `(state = 'queued' AND due_at <= now() AND coalesce(lease_until <= now(), true) AND NOT ${isHeld})`;

/** Leaves every queued call as if its sender had just died. `$lease` is one that no sender holds. */
export const doubtQueuedCallsSql = (lease: string, condition: string): string =>
  `UPDATE calls SET lease = ${lease}, lease_until = 'epoch', due_at = least(due_at, now()), cause = 'stepped_back'
   WHERE id IN (SELECT id FROM calls WHERE state = 'queued' AND ${condition} ORDER BY id FOR UPDATE)`;

/** What a decision with calls drew, for as long as it may be given back. */
export interface OpenDraws {
  readonly decision: string;
  readonly only_calls: boolean;
  /** `drawn` is the whole total now. */
  readonly draws: readonly { readonly total: string; readonly amount: string; readonly drawn: string }[];
  readonly states: Record<string, DrawingState>;
}

/** Under the log's lock. Senders take leases without it, so the rows are locked too. */
export async function lockCalls(
  connection: WriterConnection,
  ids: readonly string[],
): Promise<{ calls: CallRow[]; draws: OpenDraws[] }> {
  const [calls, draws] = await connection.send(
    {
      name: 'calls',
      text: 'SELECT * FROM calls WHERE id = ANY ($1::uuid[]) ORDER BY id FOR UPDATE',
      values: [ids],
    },
    {
      name: 'call draws',
      text: `SELECT decision, bool_and(only_calls) AS only_calls,
          json_agg(json_build_object('total', total, 'amount', amount::text,
            'drawn', coalesce((SELECT amount::text FROM totals WHERE key = total), '0'))) AS draws,
          (SELECT json_object_agg(id, CASE WHEN state = 'failed' AND doubted_at IS NOT NULL AND cause IS NOT NULL
             THEN 'declined' ELSE state END) FROM calls
           WHERE state = ANY ($2::text[]) AND calls.decision = call_draws.decision) AS states
        FROM call_draws WHERE decision = ANY (ARRAY(SELECT decision FROM calls WHERE id = ANY ($1::uuid[])))
        GROUP BY decision`,
      values: [ids, callStates],
    },
  );
  return { calls: (calls?.rows ?? []) as CallRow[], draws: (draws?.rows ?? []) as OpenDraws[] };
}

/** For each subject that has calls: the log position at which the last succeeded, or infinity while one is open. */
export async function loadSubjects(
  connection: WriterConnection,
  subjects: readonly string[],
): Promise<[string, number][]> {
  const [result] = await connection.send({
    name: 'call subjects',
    text: `SELECT name, ended FROM unnest($1::text[]) AS name,
      LATERAL (SELECT ended FROM call_subjects WHERE subject = name ORDER BY ended DESC NULLS FIRST LIMIT 1) AS last`,
    values: [subjects],
  });
  const rows = (result?.rows ?? []) as { name: string; ended: string | null }[];
  return rows.map(({ name, ended }) => [name, Number(ended ?? Infinity)]);
}

export interface ClaimedCall {
  readonly call: CallRow;
  readonly lease: string;
  readonly notToSend: ReturnType<typeof reasonNotToSend>;
  /** If it comes straight from its decision's commit: its arguments, and what that decision fetched. */
  readonly fresh?: { readonly sent: CallArguments; readonly gathered: Gathered | undefined };
}

interface ClaimOptions {
  readonly limit: number;
  readonly leaseMs: number;
  readonly except: readonly string[];
  readonly countUpTo: number;
}

export interface KeptResult {
  readonly call: string;
  readonly succeeded: boolean;
  readonly result: CallResult;
}

interface StatusRow extends Pick<CallRow, 'id' | 'operation' | 'state' | 'cause' | 'response' | 'at'> {
  readonly succeeded: boolean | null;
  readonly sealed: string | null;
}

export interface ListedRow extends CallRow {
  readonly held: boolean;
  readonly draws: { readonly total: string; readonly amount: string }[] | null;
}

export interface OpenCalls {
  readonly connector: string;
  readonly queued: number;
  readonly unknown: number;
  readonly claimable: boolean;
}

export class CallStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly continuity: { check(client: pg.ClientBase): Promise<void> },
  ) {}

  /** None once the call has succeeded or failed, since they are erased then. */
  argumentsOf(call: CallRow): CallArguments {
    return openArguments(this.keyring, call);
  }

  /** In the order of `ids`. One statement, so that a call that has ended is seen with its result. */
  async statuses(ids: readonly string[]): Promise<CallStatus[]> {
    const rows = await this.database.prisma.$queryRaw<StatusRow[]>`
      SELECT id, operation, state, cause, response, calls.at, succeeded, sealed
      FROM calls LEFT JOIN call_results ON call = id WHERE id = ANY (${ids}::uuid[])`;
    return rows
      .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
      .map((row) => ({ ...statusOfCall(this.keyring, row), ...this.#resultOf(row) }));
  }

  /** A result replaces that of an earlier attempt, but nothing replaces a success. */
  async keepResults(results: readonly KeptResult[]): Promise<void> {
    let rows: (KeptResult & { sealed: string })[] = [];
    let characters = 0;
    for (const kept of results) {
      const sealed = sealResult(this.keyring, kept.call, kept.result);
      rows.push({ ...kept, sealed });
      characters += sealed.length;
      if (characters < maxStatementCharacters && kept !== results.at(-1)) continue;
      await this.database.callPool.query(
        `INSERT INTO call_results (call, succeeded, sealed, at)
         VALUES ${rows.map((_, index) => `($${3 * index + 1}, $${3 * index + 2}, $${3 * index + 3}, now())`).join()}
         ON CONFLICT (call) DO UPDATE SET succeeded = excluded.succeeded, sealed = excluded.sealed, at = excluded.at
         WHERE NOT call_results.succeeded`,
        rows.flatMap((row) => [row.call, row.succeeded, row.sealed]),
      );
      [rows, characters] = [[], 0];
    }
  }

  async forgetOldResults(stopping: AbortSignal): Promise<void> {
    for (let deleted = sweepChunkRows; deleted === sweepChunkRows && !stopping.aborted;) {
      const { rowCount } = await this.database.callPool.query(
        `DELETE FROM call_results WHERE call IN (SELECT call FROM call_results
           WHERE at < now() - $1 * interval '1 ms' LIMIT $2 FOR UPDATE SKIP LOCKED)`,
        [resultLifetimeMs, sweepChunkRows],
      );
      deleted = rowCount ?? 0;
    }
  }

  /**
   * Takes leases on a connector's due calls, other than those in `except`. They are durable when this resolves.
   * `left` is how many more are due, as far as it has counted.
   */
  claim(
    connector: string,
    { limit, leaseMs, except, countUpTo }: ClaimOptions,
  ): Promise<{ claims: ClaimedCall[]; left: number }> {
    return this.#inTransaction(async (client) => {
      // In the same transaction, so that no failover can come between the two.
      await this.continuity.check(client);
      const due = `FROM calls WHERE connector = $1 AND ${isClaimable} AND id <> ALL ($2::uuid[]) ORDER BY due_at`;
      const { rows } = await client.query<CallRow & { now: Date; due: number }>(
        `SELECT *, now(), (SELECT count(*)::int FROM (SELECT ${due} LIMIT $4) AS counted) AS due
         ${due} LIMIT $3 FOR UPDATE SKIP LOCKED`,
        [connector, except, limit, limit + countUpTo],
      );
      const left = rows.length < limit ? 0 : (rows[0]?.due ?? 0) - limit;
      const claims = rows.flatMap((row) => {
        const { now } = row;
        const lease = randomUUID();
        const call = advance(row, { type: 'claim', lease, leaseMs }, now);
        return call ? [{ call, lease, notToSend: reasonNotToSend(row, now) }] : [];
      });
      await saveLives(
        client,
        claims.map(({ call }) => call),
      );
      return { claims, left };
    });
  }

  /** Records an attempt after which the call stays queued. That needs neither the log nor its lock. */
  postpone(id: string, attempt: AttemptEnded): Promise<void> {
    return this.#inTransaction(async (client) => {
      const { rows } = await client.query<CallRow & { now: Date }>(
        'SELECT *, now() FROM calls WHERE id = $1 FOR UPDATE',
        [id],
      );
      await saveLives(
        client,
        rows.flatMap((row) => advance(row, attempt, row.now) ?? []),
      );
    });
  }

  /** Skips rows that the writer has locked, which could otherwise deadlock with it. */
  async renew(claims: readonly ClaimedCall[], leaseMs: number): Promise<void> {
    await this.database.callPool.query(
      `UPDATE calls SET lease_until = now() + $3 * interval '1 ms' WHERE id IN
        (SELECT id FROM calls WHERE id = ANY ($1::uuid[]) AND lease = ANY ($2::uuid[]) FOR UPDATE SKIP LOCKED)`,
      [claims.map(({ call }) => call.id), claims.map(({ lease }) => lease), leaseMs],
    );
  }

  /** The open calls of all replicas, by connector. */
  async openCalls(): Promise<OpenCalls[]> {
    const { rows } = await this.database.callPool.query<OpenCalls>(
      `SELECT connector, count(*) FILTER (WHERE state = 'queued')::int AS queued,
         count(*) FILTER (WHERE state = 'unknown')::int AS unknown, bool_or(${isClaimable}) AS claimable
       FROM calls WHERE state IN ('queued', 'unknown') GROUP BY connector`,
    );
    return rows;
  }

  /** How the open calls about these subjects stand. One is `stuck` if it will not be tried within `withinMs`. */
  async progressOf(subjects: readonly string[], withinMs: number): Promise<'ended' | 'under_way' | 'stuck'> {
    const { rows } = await this.database.callPool.query<{ stuck: boolean | null }>(
      `SELECT bool_or(state = 'unknown' OR due_at > now() + $2 * interval '1 ms' OR ${isHeld}) AS stuck
       FROM call_subjects JOIN calls ON id = call WHERE subject = ANY ($1::text[]) AND ended IS NULL`,
      [subjects, withinMs],
    );
    const stuck = rows[0]?.stuck ?? null;
    return stuck === null ? 'ended' : stuck ? 'stuck' : 'under_way';
  }

  /** Gives subjects to the open calls that a migration has marked as having none. */
  fillInSubjects(subjectsOf: (call: CallRow) => Promise<string[]>): Promise<void> {
    return this.#inTransaction(async (client) => {
      const { rows } = await client.query<CallRow>(
        `SELECT * FROM calls WHERE id IN (SELECT call FROM call_subjects WHERE subject = '')
           AND state IN ('queued', 'unknown') ORDER BY id FOR UPDATE`,
      );
      for (const call of rows) {
        await client.query(
          `WITH unmarked AS (DELETE FROM call_subjects WHERE call = $1 AND subject = '')
           INSERT INTO call_subjects (call, subject) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`,
          [call.id, (await subjectsOf(call)).map((subject) => hashSubject(this.keyring, subject))],
        );
      }
    });
  }

  async forgetOldSubjects(): Promise<void> {
    await this.database.callPool.query(`DELETE FROM call_subjects WHERE ended_at < now() - ${subjectsKept}`);
  }

  /** Oldest first. Of failed calls, only those whose decision's draws have not been given back. */
  async list(state: CallState, after: string | undefined, limit: number): Promise<ListedRow[]> {
    const { rows } = await this.database.pool.query<ListedRow>(
      `SELECT *, state = 'queued' AND ${isHeld} AS held,
         (SELECT json_agg(json_build_object('total', total, 'amount', amount::text) ORDER BY total)
          FROM call_draws WHERE call_draws.decision = calls.decision) AS draws
       FROM calls WHERE state = $1 AND ($2::uuid IS NULL OR id > $2)
         ${state === 'failed' ? 'AND decision IN (SELECT decision FROM call_draws)' : ''}
       ORDER BY id LIMIT $3`,
      [state, after, limit],
    );
    return rows;
  }

  /** What is kept may be of an earlier attempt, or of one whose end is not yet logged. */
  #resultOf({ id, state, cause, response, at, succeeded, sealed }: StatusRow): CallResult {
    if (sealed !== null && succeeded === (state === 'succeeded')) {
      const kept = openResult(this.keyring, id, sealed);
      // A success that had no room to be stored has no cause in the log.
      if (cause === null ? succeeded : kept.error?.cause === cause) return kept;
    }
    if (cause !== null) return { error: { cause } };
    const isErased =
      state === 'succeeded' && response === null && Date.now() - at.getTime() > resultLifetimeMs;
    return isErased ? { error: { cause: 'result_expired' } } : {};
  }

  /** The writer may wait for these rows while it holds the log's lock, so they are not held for long. */
  #inTransaction<T>(work: (client: pg.ClientBase) => Promise<T>): Promise<T> {
    return inTransaction(this.database.callPool, work, stallTimeoutMs);
  }
}

async function saveLives(client: pg.ClientBase, calls: readonly CallRow[]): Promise<void> {
  if (calls.length === 0) return;
  await client.query(updateSql('calls', 'id', callLifeColumns)('$1'), [
    JSON.stringify(calls, ['id', ...callLifeColumns.split(', ')]),
  ]);
}
