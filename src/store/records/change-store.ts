import type { QueryConfig } from 'pg';
import type { Contract, Operation } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import type { Scope } from '../../core/decision/state/scope.js';
import type { Keyring } from '../keys/keyring.js';
import { limitWithinBytes, withinPageSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import { Parameters, scopeSql } from './scope-sql.js';
import { openVersion } from './sealed-fields.js';

/** A write's place in the log. */
export interface ChangeKey {
  readonly position: string;
  readonly ordinal: number;
}

export interface ChangeRow extends ChangeKey, StoredRecord {
  readonly decision: string;
  readonly at: Date;
  readonly operation: Operation;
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
    { after, limit }: Omit<ChangeRange, 'until'>,
  ): Promise<ChangePage> {
    const { pool } = this.database;
    const [horizon] = (await pool.query<{ until: string; more: boolean }>(horizonQuery(after))).rows;
    if (!horizon) return { changes: [], next: undefined };
    const { until, more } = horizon;
    const { rows } = await pool.query<ChangeRow>(changeQuery(scopes, { after, until, limit: limit + 1 }));
    const changes = rows
      .slice(0, limitWithinBytes(rows, 'data', limit))
      .map((row) => ({ ...row, data: openVersion(this.keyring, contract, row).data }));
    if (rows.length > changes.length) return { changes, next: changes.at(-1) };
    return { changes, next: more ? { position: until, ordinal: maxOrdinal } : undefined };
  }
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
export function changeQuery(scopes: ReadonlyMap<string, Scope>, range: ChangeRange): QueryConfig {
  const parameters = new Parameters();
  const { position, ordinal } = range.after ?? { position: '-1', ordinal: 0 };
  const visible = [...scopes].map(
    ([entity, scope]) => `WHEN ${parameters.add(entity, 'text')} THEN ${visibleSql(scope, parameters)}`,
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
  const text = `SELECT ${order}, decision, at, operation, entity, id, version, ${data} AS data
    FROM (${page}) page ORDER BY ${order}`;
  return { text, values: parameters.values };
}

// A new owner must not see what the record held before it was theirs, nor a past owner that it exists.
function visibleSql(scope: Scope, parameters: Parameters): string {
  if (typeof scope === 'boolean') return String(scope);
  return `CASE WHEN ${scopeSql(scope, 'c', parameters)} THEN (
    SELECT ${scopeSql(scope, 'latest', parameters)} FROM changes latest
    WHERE latest.entity = c.entity AND latest.id = c.id
    ORDER BY latest.position DESC, latest.ordinal DESC LIMIT 1
  ) ELSE false END`;
}
