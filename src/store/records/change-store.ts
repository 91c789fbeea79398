import type { QueryConfig } from 'pg';
import type { Contract, Operation } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { epochsOf, scopeIn, type Epoch } from '../../core/decision/migration/former-names.js';
import type { Scope } from '../../core/decision/state/scope.js';
import type { Keyring } from '../keys/keyring.js';
import { limitWithinBytes, withinPageSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import { lastPruning } from '../transaction/prunings.js';
import { erasedKey, isErasureMark, wasInScope } from './erasure-mark.js';
import { versionsSql } from './record-history.js';
import { Parameters, scopeSql } from './scope-sql.js';
import { versionToday } from './sealed-fields.js';

/** A write's place in the log. */
export interface ChangeKey {
  readonly position: string;
  readonly ordinal: number;
}

export interface ChangeRow extends ChangeKey, StoredRecord {
  readonly decision: string;
  readonly at: Date;
  readonly operation: Operation;
  /** It tells of an erasure, and has no data. */
  readonly erased?: true;
  readonly is_undo: boolean;
}

export interface ChangeRange {
  readonly after?: ChangeKey | undefined;
  /** The last position to look at. */
  readonly until: string;
  readonly limit: number;
}

/** How much of the log one page looks through, however little of it is in scope. */
export const maxPageEntries = 10_000;
export const maxOrdinal = 32_767;

export interface ChangePage {
  readonly changes: readonly ChangeRow[];
  /** What the next page starts after, unless the feed ends here. */
  readonly next: ChangeKey | undefined;
  /** Some changes after the cursor are gone, so none is given. */
  readonly isCursorPruned?: true;
}

/** The feed of committed writes. It is part of the log, so it is the same wherever records are kept. */
export class ChangeStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** `scopes` has an entry for each entity that is wanted. */
  async list(
    contract: Contract,
    scopes: ReadonlyMap<string, Scope>,
    { after: cursor, limit }: Omit<ChangeRange, 'until'>,
  ): Promise<ChangePage> {
    const { pool } = this.database;
    const pruned = await this.#lastPruned();
    if (cursor && pruned && isBefore(cursor, pruned))
      return { changes: [], next: undefined, isCursorPruned: true };
    const after = cursor ?? pruned;
    const [horizon] = (await pool.query<{ until: string; more: boolean }>(horizonQuery(after))).rows;
    if (!horizon) return { changes: [], next: undefined };
    const { until, more } = horizon;
    const { rows } = await pool.query<ChangeRow>(
      changeQuery(scopes, { after, until, limit: limit + 1 }, contract),
    );
    const page = rows.slice(0, limitWithinBytes(rows, 'data', limit));
    const changes = page.flatMap((row): ChangeRow[] | ChangeRow => {
      const version = versionToday(this.keyring, contract, row, Number(row.position));
      if (!version || !isErasureMark(row)) return version ? { ...row, ...version } : [];
      const isTold = wasInScope(this.keyring, scopeAt(contract, version.entity, scopes, row), row);
      return isTold ? { ...row, ...version, data: {}, erased: true } : [];
    });
    if (rows.length > page.length) return { changes, next: page.at(-1) };
    return { changes, next: more ? { position: until, ordinal: maxOrdinal } : undefined };
  }

  /** The last change that retention has given up. The feed starts after it. */
  async #lastPruned(): Promise<ChangeKey | undefined> {
    const leaf = (await lastPruning(this.database.pool))?.leaf;
    return leaf?.last_change === undefined
      ? undefined
      : { position: String(leaf.before.changes - 1), ordinal: leaf.last_change };
  }
}

function isBefore(one: ChangeKey, other: ChangeKey): boolean {
  const distance = BigInt(other.position) - BigInt(one.position);
  return distance > 0 || (distance === 0n && one.ordinal < other.ordinal);
}

/** The entity's scope, in the names that held at this change. */
function scopeAt(
  contract: Contract,
  entity: string,
  scopes: ReadonlyMap<string, Scope>,
  { position }: ChangeKey,
): Scope {
  const epoch = epochsOf(contract, entity).find(({ from }) => from <= Number(position));
  return epoch ? scopeIn(epoch, scopes.get(entity) ?? false) : false;
}

/** Selects where a page must end, as `until`, and whether the feed goes on beyond that, as `more`. */
export function horizonQuery(after: ChangeKey | undefined): QueryConfig {
  return {
    text: `SELECT until, until < (SELECT max(position) FROM changes) AS more
      FROM (SELECT min(position) + $2 AS until FROM changes WHERE position >= $1) horizon WHERE until IS NOT NULL`,
    values: [after?.position ?? 0, maxPageEntries],
  };
}

/**
 * Selects changes in log order, each as a `ChangeRow`, given a scope for each entity that is wanted.
 * Past a page's bytes, `data` is null.
 * Writers commit in log order, so no change can later appear behind one that has been returned.
 */
export function changeQuery(
  scopes: ReadonlyMap<string, Scope>,
  range: ChangeRange,
  contract: Pick<Contract, 'ledger'> = {},
): QueryConfig {
  const parameters = new Parameters();
  const { position, ordinal } = range.after ?? { position: '-1', ordinal: 0 };
  const byStoredName = new Map<string, string[]>();
  for (const [entity, scope] of scopes) {
    const spans = epochsOf(contract, entity).map((epoch, at, all) => ({
      ...epoch,
      until: all[at - 1]?.from,
    }));
    for (const span of spans) {
      const branch = `WHEN ${withinSql(span, 'c', parameters)} THEN ${visibleSql(scope, span, spans, parameters)}`;
      byStoredName.set(span.entity, [...(byStoredName.get(span.entity) ?? []), branch]);
    }
  }
  const visible = [...byStoredName].map(
    ([entity, branches]) =>
      `WHEN ${parameters.add(entity, 'text')} THEN CASE ${branches.join(' ')} ELSE false END`,
  );
  // Given a plain test of the entity, the planner may fetch and sort its whole history for each page.
  const condition = visible.length > 0 ? `CASE c.entity ${visible.join(' ')} ELSE false END` : 'false';
  // A limit that it cannot see makes it read in order, even where it expects the range to be small.
  const page = `
    SELECT * FROM changes c
    WHERE (c.position, c.ordinal) > (${parameters.add(position, 'bigint')}, ${parameters.add(ordinal, 'int')})
      AND (c.position, c.ordinal) <= (${parameters.add(range.until, 'bigint')}, ${String(maxOrdinal)})
      AND ${condition}
    ORDER BY c.position, c.ordinal LIMIT (SELECT ${parameters.add(range.limit, 'int')})`;
  const order = 'position, ordinal';
  const data = withinPageSql('data', { size: 'size', order });
  const text = `SELECT ${order}, decision, at, operation, entity, id, version, restores IS NOT NULL AS is_undo, ${data} AS data
    FROM (${page}) page ORDER BY ${order}`;
  return { text, values: parameters.values };
}

/** An epoch, and the position at which the next begins. */
type Span = Epoch & { readonly until: number | undefined };

function withinSql({ from, until }: Span, row: string, parameters: Parameters): string {
  const bounds = [
    ...(from > 0 ? [`${row}.position >= ${parameters.add(from, 'bigint')}`] : []),
    ...(until === undefined ? [] : [`${row}.position < ${parameters.add(until, 'bigint')}`]),
  ];
  return bounds.join(' AND ') || 'true';
}

// A new owner must not see what the record held before it was theirs, nor a past owner that it exists.
function visibleSql(scope: Scope, span: Span, spans: readonly Span[], parameters: Parameters): string {
  if (typeof scope === 'boolean') return String(scope);
  const latest = spans.slice(0, spans.indexOf(span) + 1).map((each) => {
    const entity = each === span ? 'c.entity' : parameters.add(each.entity, 'text');
    const last = versionsSql({ entity, id: 'c.id', where: withinSql(each, 'candidate', parameters) });
    return `(SELECT ${scopeSql(scopeIn(each, scope), 'latest', parameters)} FROM ${last} AS latest)`;
  });
  // An erasure's mark has no data to test, so `wasInScope` does that.
  return `CASE WHEN c.data ? '${erasedKey}' THEN true WHEN ${scopeSql(scopeIn(span, scope), 'c', parameters)} THEN coalesce(${latest.join()}) ELSE false END`;
}
