import type { ErasureTarget } from '../../core/decision/decision.js';
import { among } from '../../core/decision/state/scope.js';
import type { ContractStore } from '../contracts/contract-store.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { erasedRecord, openErased, type Erased } from '../records/erasure-rows.js';
import { hasVersionsSql } from '../records/record-history.js';
import type { RecordStore } from '../records/record-store.js';
import type { BatchWriter } from '../writer/batch-writer.js';
import { Copies, type CopyCounts } from './copies.js';
import { UserCoverage, type Coverage } from './coverage.js';
import { chunksOf } from './scan.js';
import { Versions } from './versions.js';

/** How many of each were removed. */
export interface ErasureReport extends CopyCounts {
  readonly versions: number;
  /** What stays although it holds a text of the record, since that text was not sought. */
  readonly mentions: CopyCounts;
  /** Calls that have not ended. Their arguments and results go when they have. */
  readonly open_calls: string[];
}

const none = { requests: 0, held: 0, conversations: 0, calls: 0, reasons: 0 };
const nothing = { versions: 0, ...none, mentions: none, open_calls: [] };
const theirs = 'actor = $1 OR user_name = $1';

/** Removes what logged erasures cover. It holds no lock that a proposal waits for, and any step may be done twice. */
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly contracts: ContractStore,
    private readonly writer: BatchWriter,
    private readonly records: RecordStore,
  ) {}

  /** Whether versions are stored under this name, as they are of an entity that has left the contract. */
  async hasVersionsOf(entity: string): Promise<boolean> {
    return (await this.database.pool.query(`SELECT WHERE ${hasVersionsSql}`, [entity])).rowCount === 1;
  }

  /** Carries out the erasure that this decision has logged. */
  async finish(decision: string): Promise<ErasureReport> {
    return this.#finish(await this.#positionOf(decision));
  }

  /** What the erasure would remove, of which this decision was a dry run. */
  async preview(decision: string, target: ErasureTarget): Promise<ErasureReport> {
    const { database, keyring } = this;
    const position = await this.#positionOf(decision);
    if ('user' in target)
      return { ...nothing, ...(await this.#count(await this.#coverageOfUser(target.user), position)) };
    const contract = await this.contracts.active();
    const entity = contract.entities.get(target.entity);
    const scope = among({ field: 'id', domain: 'text' }, [target.id]);
    const page = entity && (await this.records.list(contract, entity, scope, { limit: 1 }));
    const record = erasedRecord(contract, target, position, page?.records[0]?.data);
    const { coverage, widest, versions } = await new Versions(database, keyring, contract, record).search();
    const counts = await this.#count(coverage, position);
    const mentions = widest ? beyond(await this.#count(widest, position), counts) : none;
    return { versions, ...counts, mentions, open_calls: [] };
  }

  #count(coverage: Coverage, position: number): Promise<CopyCounts> {
    return new Copies(this.database, this.keyring, coverage).count(position);
  }

  async #positionOf(decision: string): Promise<number> {
    const { rows } = await this.database.pool.query<{ position: string }>(
      'SELECT position FROM log_entries WHERE decision = $1',
      [decision],
    );
    return Number(rows[0]?.position);
  }

  async isAnyUnfinished(): Promise<boolean> {
    return (await this.database.pool.query('SELECT FROM erasures LIMIT 1')).rowCount === 1;
  }

  /** Goes on with those that were interrupted, or that waited for calls to end. */
  async resume(stopping: AbortSignal): Promise<void> {
    const { rows } = await this.database.pool.query<{ position: string }>(
      'SELECT position FROM erasures ORDER BY position',
    );
    for (const { position } of rows) if (!stopping.aborted) await this.#finish(Number(position));
  }

  async #finish(position: number): Promise<ErasureReport> {
    const { pool } = this.database;
    const [row] = (
      await pool.query<{ sealed: string | null; calls: string[] }>(
        'SELECT sealed, calls FROM erasures WHERE position = $1',
        [position],
      )
    ).rows;
    if (!row) return nothing;
    const waited = await this.#eraseCalls(row.calls);
    await pool.query(
      'UPDATE erasures SET calls = ARRAY(SELECT unnest(calls) EXCEPT SELECT unnest($2::uuid[])) WHERE position = $1',
      [position, waited.ended],
    );
    const report =
      row.sealed === null
        ? nothing
        : await this.#erase(position, openErased(this.keyring, position, row.sealed));
    await pool.query('UPDATE erasures SET sealed = NULL WHERE position = $1 AND sealed IS NOT NULL', [
      position,
    ]);
    await pool.query(`DELETE FROM erasures WHERE position = $1 AND calls = '{}'`, [position]);
    return report;
  }

  /** Requests lead to calls and conversations, and versions say what to seek. So those go last, and a second run finds the same. */
  async #erase(position: number, erased: Erased): Promise<ErasureReport> {
    const { database, keyring } = this;
    if ('user' in erased) return this.#eraseUser(position, erased.user);
    const versions = new Versions(database, keyring, await this.contracts.active(), erased);
    const { coverage, widest } = await versions.search();
    const all = widest && (await this.#count(widest, position));
    const report = await this.#eraseCopies(position, coverage);
    const mentions = all ? beyond(all, { ...report, calls: report.calls + report.open_calls.length }) : none;
    return { ...report, mentions, versions: await versions.remove(position) };
  }

  async #eraseUser(position: number, user: string): Promise<ErasureReport> {
    const report = await this.#eraseCopies(position, await this.#coverageOfUser(user));
    await this.database.pool.query(`UPDATE callers SET user_name = NULL WHERE ${theirs}`, [user]);
    return report;
  }

  async #coverageOfUser(user: string): Promise<Coverage> {
    const coverage = new UserCoverage(user);
    const { rows } = await this.database.pool.query<{ subject: string; userName: string }>(
      `SELECT actor AS subject, coalesce(user_name, actor) AS "userName" FROM callers WHERE ${theirs}`,
      [user],
    );
    for (const caller of rows) coverage.coversIdentity(caller);
    return coverage;
  }

  async #eraseCopies(position: number, coverage: Coverage): Promise<ErasureReport> {
    const { database, keyring } = this;
    const copies = new Copies(database, keyring, coverage);

    const held = await copies.findHeld();
    const requests = await copies.findRequests(position);
    for (const id of held) await this.#withdraw(id);
    const conversations = await copies.eraseConversations();
    const calls = await this.#eraseCalls(await copies.findCalls());
    await database.pool.query('UPDATE erasures SET calls = calls || $2::uuid[] WHERE position = $1', [
      position,
      calls.open,
    ]);
    const reasons = await copies.eraseReasons();
    await copies.endRehearsals();
    await copies.eraseRequests(requests);
    return {
      ...nothing,
      requests: requests.length,
      held: held.length,
      conversations,
      calls: calls.ended.length,
      reasons,
      open_calls: calls.open,
    };
  }

  async #withdraw(id: string): Promise<void> {
    const request = { kind: 'expire', id, erased: true } as const;
    const answer = await this.writer.submit({ request, traceId: null, sizeBytes: 0 });
    if (answer.kind === 'failed') throw answer.error;
  }

  /** A call that has not ended needs its arguments, and cancelling it would undo a part of an allowed decision. */
  async #eraseCalls(ids: Iterable<string>): Promise<{ ended: string[]; open: string[] }> {
    const [ended, open]: [string[], string[]] = [[], []];
    for (const chunk of chunksOf(ids)) {
      const { rows } = await this.database.pool.query<{ id: string }>(
        `WITH open AS MATERIALIZED (SELECT id FROM calls WHERE id = ANY ($1::uuid[]) AND state IN ('queued', 'unknown')),
           ended AS (SELECT unnest($1::uuid[]) AS id EXCEPT TABLE open),
           responses AS (UPDATE calls SET response = NULL WHERE id = ANY (ARRAY(TABLE ended)) AND response IS NOT NULL),
           results AS (DELETE FROM call_results WHERE call = ANY (ARRAY(TABLE ended)))
         TABLE open`,
        [chunk],
      );
      const stillOpen = new Set(rows.map(({ id }) => id));
      for (const id of chunk) (stillOpen.has(id) ? open : ended).push(id);
    }
    return { ended, open };
  }
}

function beyond(all: CopyCounts, some: CopyCounts): CopyCounts {
  const kinds = Object.keys(none) as (keyof CopyCounts)[];
  return { ...none, ...Object.fromEntries(kinds.map((kind) => [kind, Math.max(all[kind] - some[kind], 0)])) };
}
