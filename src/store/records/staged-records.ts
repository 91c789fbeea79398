import { randomUUID } from 'node:crypto';
import type { Contract } from '../../core/contract/contract.js';
import { storedOrigins } from '../../core/decision/origins/origins.js';
import { recordKey } from '../../core/decision/state/state.js';
import { leafFormat } from '../../core/log/leaf.js';
import { canonicalJson } from '../../core/values/canonical.js';
import type { Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { ordinaryPart } from './sealed-fields.js';
import { Commit } from '../transaction/commit.js';
import { LogTransaction } from '../transaction/log-transaction.js';

/** The action of the log entries that list migrated records. */
export const migrationAction = 'contract:migrate';
const recordsPerTurn = 500;
const recordsPerEntry = 100;

/** A row of `staged_records`. */
export interface StagedRow {
  readonly entity: string;
  readonly id: string;
  readonly source: string;
  /** What is stored under this key moves to another entity. */
  readonly leaves: boolean;
  /** Both are absent if the record stays as it is. Of an application's row they are its note. */
  readonly version?: number | null;
  readonly data?: Values | null;
  readonly baseline?: string | null;
  readonly old_terms: readonly string[];
  readonly new_terms: readonly string[];
}

/** What is about to be read: some records by `recordKey` and by term, a whole entity, or everything. */
export type Wanted =
  | { readonly keys: readonly string[]; readonly terms: readonly string[] }
  | { readonly entity: string }
  | 'all';

/** It starts with the size of the log, so that the rows of attempts that another has overtaken are a range. */
export function newMigrationId(logSize: number): string {
  return `${sizePrefix(logSize)}/${randomUUID()}`;
}

function sizePrefix(logSize: number): string {
  return String(logSize).padStart(16, '0');
}

/** Moves the active contract's staged rows to where they belong. */
export class StagedRecords {
  #finished: string | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  mayBePending({ ledger }: Contract): boolean {
    return ledger?.migration !== undefined && ledger.migration.id !== this.#finished;
  }

  /** For the holder of the lock. */
  async settleWithin(transaction: LogTransaction, contract: Contract, wanted: Wanted): Promise<void> {
    if (!(await this.#isPending(contract))) return;
    while (await this.#move(transaction, contract, wanted));
  }

  /** Takes the lock for a few hundred records at a time. Callers take turns, so that writers need not queue behind all of them. */
  async settle(contract: Contract, wanted: Wanted): Promise<void> {
    if (!(await this.#isPending(contract))) return;
    const { text, values } = chosenSql(contract, wanted);
    while ((await this.database.pool.query(text, values)).rowCount) {
      const turn = this.#lastTurn.then(() =>
        LogTransaction.run(this.database, (transaction) => this.#move(transaction, contract, wanted)),
      );
      this.#lastTurn = turn.catch(() => undefined);
      await turn;
    }
  }

  /** Deletes the rows of an attempt that has failed. */
  discard(id: string): Promise<void> {
    return deleteStaged(this.database, id, `${id}/`);
  }

  /** Deletes what attempts have left that began before the activation at this position. Call it once that is settled. */
  async sweep(position: number): Promise<void> {
    await deleteStaged(this.database, '', sizePrefix(position + 1));
  }

  // Asked outside the transaction, which may have moved the last rows and yet roll back.
  async #isPending(contract: Contract): Promise<boolean> {
    if (!this.mayBePending(contract)) return false;
    const id = contract.ledger?.migration?.id;
    const text =
      'SELECT FROM staged_records WHERE migration = $1 ORDER BY migration, entity, id LIMIT (SELECT 1)';
    if ((await this.database.lookupPool.query(text, [id])).rowCount) return true;
    this.#finished = id;
    return false;
  }

  /** False if there was nothing to move. */
  async #move(transaction: LogTransaction, contract: Contract, wanted: Wanted): Promise<boolean> {
    const { connection } = transaction;
    const { text, values } = chosenSql(contract, wanted);
    const rows = await connection.query<StagedRow>(
      `DELETE FROM staged_records AS staged USING (${text}) AS chosen
       WHERE (staged.migration, staged.entity, staged.id) = ($1, chosen.entity, chosen.id) RETURNING staged.*`,
      values,
    );
    if (rows.length === 0) return false;
    transaction.keepUnlogged();

    // When two entities swap names, one record leaves a key and another comes.
    const [gone, come] = [new Commit(), new Commit()];
    const changed: LoggedRow[] = [];
    for (const { entity, id, leaves, version, data, baseline, old_terms: old, new_terms: terms } of rows) {
      const key = recordKey(entity, id);
      if (leaves) gone.add('goneRecords', { entity, id });
      if (leaves) for (const part of ['goneBaselines', 'goneRowNotes'] as const) gone.add(part, { key });
      for (const term of without(old, terms)) gone.add('goneTerms', { term, id });
      for (const term of without(terms, old)) come.add('newTerms', { term, id });
      if (baseline) come.add('baselines', { key, sealed: baseline });
      if (!data || !version) continue;
      if (contract.entities.get(entity)?.table)
        come.add('rowNotes', { key, version, origins: storedOrigins(data) });
      else changed.push({ entity, id, version, data });
    }
    for (const record of changed) come.add('changedRecords', record);
    const statements = [gone, come].filter(({ isEmpty }) => !isEmpty).map((commit) => commit.statement());
    await connection.send(...statements);
    for (let start = 0; start < changed.length; start += recordsPerEntry)
      this.#log(transaction, contract, changed.slice(start, start + recordsPerEntry));
    return true;
  }

  #log(transaction: LogTransaction, contract: Contract, records: readonly LoggedRow[]): void {
    const [{ at }, decision, operation] = [transaction, randomUUID(), 'update' as const];
    const position = transaction.append(
      {
        format: leafFormat,
        type: 'decision',
        at,
        contract: contract.id,
        key: this.keyring.hashKeyVersion,
        decision,
        actor: contract.ledger?.migration?.actor ?? '',
        agent: null,
        kind: 'service',
        action: migrationAction,
        outcome: 'allowed',
        dry_run: false,
        findings: [],
        findings_omitted: 0,
        records: records.map(({ entity, id, version, data }) => {
          const hash = this.keyring.hash('record', canonicalJson(ordinaryPart(data)));
          return { operation, entity, id, version, hash };
        }),
        trace_id: null,
      },
      { contract },
    );
    records.forEach((record, ordinal) => {
      transaction.rows.add('changes', { position, ordinal, decision, at, operation, ...record });
    });
  }
}

interface LoggedRow {
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: Values;
}

function without(terms: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others);
  return terms.filter((term) => !excluded.has(term));
}

/** Selects the keys of one turn. `$1` is the migration. */
function chosenSql({ ledger }: Contract, wanted: Wanted): { text: string; values: unknown[] } {
  const migration = ledger?.migration?.id;
  // The table has no statistics yet. A limit that the planner cannot see makes it walk the index, and not sort every row.
  const inOrder = (condition: string): string => `SELECT entity, id FROM staged_records
    WHERE migration = $1 ${condition} ORDER BY migration, entity, id LIMIT (SELECT ${recordsPerTurn})`;
  if (wanted === 'all') return { text: inOrder(''), values: [migration] };
  if ('entity' in wanted) return { text: inOrder('AND entity = $2'), values: [migration, wanted.entity] };
  // Shown the migration beside the terms, the planner may walk all of its rows.
  const text = `WITH by_term AS MATERIALIZED (
      SELECT migration, entity, id FROM staged_records WHERE old_terms && $3::text[] OR new_terms && $3::text[])
    SELECT found.* FROM unnest($2::text[]) AS key, LATERAL (SELECT entity, id FROM staged_records
      WHERE (migration, entity, id) = ($1, split_part(key, '/', 1), substr(key, strpos(key, '/') + 1)) LIMIT 1) AS found
    UNION ALL SELECT entity, id FROM by_term WHERE migration = $1 LIMIT ${recordsPerTurn}`;
  return { text, values: [migration, wanted.keys, wanted.terms] };
}

/** Deletes the rows of the migrations from `first` up to `end`, in steps that no time-out cuts short. */
async function deleteStaged({ pool }: Database, first: string, end: string): Promise<void> {
  const text = `DELETE FROM staged_records WHERE (migration, entity, id, source) IN (
    SELECT migration, entity, id, source FROM staged_records WHERE migration >= $1 AND migration < $2 LIMIT 10000)`;
  while ((await pool.query(text, [first, end])).rowCount);
}
