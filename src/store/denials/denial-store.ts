import { Parameters } from '../records/scope-sql.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import type { Keyring } from '../keys/keyring.js';
import { refusedHashCharacters, valueHashes } from '../keys/value-digest.js';
import type { CountsRequest, DenialFilter, DenialRequest } from './denial-request.js';
import { denialColumns, type Interval, type DenialRow } from '../../core/log/denial-report.js';
import { overlap, runsWithMatches, type Run } from './denial-runs.js';
import { countsQuery, type CountRow, type Span } from './counts-query.js';
import { dropSparseMinutesSql, equalSql, tallyStep } from './tallies.js';

const wholeLog: Run = { first: 0n, last: 2n ** 62n };
const exportPageRows = 1_000;

interface StoredRow extends Omit<DenialRow, 'at'> {
  readonly position: string;
  readonly ordinal: number;
  readonly at: Date;
  /** The row is not about the sought value, but its proposal held it. */
  readonly is_beside: boolean;
}

/** The denial rows and their tallies. Questions run on the audit pool. */
export class DenialStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Newest first. Rows are only ever added at the new end, so paging neither skips nor repeats one. */
  async find(request: DenialRequest): Promise<{ position: string; ordinal: number; row: DenialRow }[]> {
    const rows = await this.#rows(request);
    return rows.map((row) => ({ position: row.position, ordinal: row.ordinal, row: present(row) }));
  }

  /** Every match, in at least one page. No connection is held between pages. */
  async *pages(filter: DenialFilter): AsyncGenerator<DenialRow[], void> {
    let before: DenialRequest['before'];
    do {
      const rows = await this.#rows({ ...filter, before, limit: exportPageRows });
      yield rows.map(present);
      const last = rows[exportPageRows - 1];
      before = last && { position: BigInt(last.position), ordinal: last.ordinal };
    } while (before);
  }

  /** The times of the oldest and the newest row, or 0 if there is none. */
  async extent(): Promise<{ oldestMs: number; newestMs: number }> {
    const { rows } = await this.database.auditPool.query<{ oldest: Date | null; newest: Date | null }>(
      'SELECT min(at) AS oldest, max(at) AS newest FROM denials',
    );
    return { oldestMs: rows[0]?.oldest?.getTime() ?? 0, newestMs: rows[0]?.newest?.getTime() ?? 0 };
  }

  async count(request: CountsRequest, interval: Interval, span: Span): Promise<CountRow[]> {
    return (await this.database.auditPool.query<CountRow>(countsQuery(request, interval, span))).rows;
  }

  /** Adds the next entries to the tallies, unless another replica is doing so. Resolves to whether more are waiting. */
  async tallyNext(): Promise<boolean> {
    const { pool } = this.database;
    const step = await inTransaction(pool, tallyStep);
    if (step?.until) await pool.query(dropSparseMinutesSql, [step.since, step.until]);
    return step?.behind ?? false;
  }

  async #rows(request: DenialRequest): Promise<StoredRow[]> {
    const { limit, before, equal, value } = request;
    const runs = await this.#runs(request);
    const parameters = new Parameters();
    const ends = (end: keyof Run): string =>
      parameters.add(
        runs.map((run) => String(run[end])),
        'bigint[]',
      );
    const filters = equalSql(equal, parameters);
    const conditions = ['position BETWEEN run.first AND run.last'];
    if (before) {
      const position = parameters.add(String(before.position), 'bigint');
      conditions.push(`(position <> ${position} OR ordinal < ${parameters.add(before.ordinal, 'int')})`);
    }
    const newest = `ORDER BY position DESC, ordinal DESC LIMIT ${parameters.add(limit, 'int')}`;
    const columns = `ordinal, ${denialColumns.join(', ')}`;
    const within = conditions.join(' AND ');
    const findings = `SELECT position, ${columns}, false AS is_beside, NULL::text AS found_in
      FROM denials WHERE ${within} AND ${filters}`;
    // One scan for each version of the key, so that each reads its index in order. A proposal that held the
    // value is given by its first denial, unless a finding about that very value gives it already.
    const found =
      value === undefined
        ? `LATERAL (${findings} ${newest})`
        : `unnest(${parameters.add(valueHashes(this.keyring, value), 'text[]')}) sought, LATERAL (
            (${findings} AND value_hash = sought ${newest}) UNION ALL
            (SELECT position, denial.*, true, refused.field FROM refused_values refused, LATERAL (
              SELECT ${columns} FROM denials
              WHERE position = refused.position AND ${filters} AND (effect IN ('deny', 'freeze') OR value_hash = sought)
              ORDER BY value_hash IS DISTINCT FROM sought, ordinal LIMIT 1) denial
            WHERE hash = left(sought, ${refusedHashCharacters}) AND value_hash IS DISTINCT FROM sought AND ${within}
            ${newest}))`;
    const { rows } = await this.database.auditPool.query<StoredRow>(
      `SELECT found.* FROM unnest(${ends('first')}, ${ends('last')}) run (first, last), ${found} found ${newest}`,
      parameters.values,
    );
    return rows;
  }

  /** Where in the log to look. */
  async #runs(request: DenialRequest): Promise<Run[]> {
    const { decision, equal, value, limit, before } = request;
    const span = await this.#span(request);
    if (!span) return [];
    const within = before ? overlap(span, { first: 0n, last: before.position }) : span;
    if (decision !== undefined) {
      const entries = await this.database.prisma.logRow.findMany({
        select: { position: true },
        where: { decision },
      });
      return entries.map(({ position }) => overlap(within, { first: position, last: position }));
    }
    const isIndexed = value !== undefined || Object.keys(equal).every((name) => name === 'actor');
    return isIndexed ? [within] : runsWithMatches(this.database.auditPool, equal, within, limit);
  }

  /** The log's time never runs backwards, so the rows of a span of time are one run of positions. */
  async #span({ from, to }: DenialFilter): Promise<Run | undefined> {
    const { denial } = this.database.prisma;
    const select = { position: true };
    const first = from
      ? await denial.findFirst({
          select,
          where: { at: { gte: from } },
          orderBy: [{ at: 'asc' }, { position: 'asc' }],
        })
      : { position: wholeLog.first };
    const last = to
      ? await denial.findFirst({
          select,
          where: { at: { lte: to } },
          orderBy: [{ at: 'desc' }, { position: 'desc' }],
        })
      : { position: wholeLog.last };
    return first && last ? { first: first.position, last: last.position } : undefined;
  }
}

function present(row: StoredRow): DenialRow {
  return {
    decision: row.decision,
    at: row.at.toISOString(),
    actor: row.actor,
    agent: row.agent,
    action: row.action,
    stage: row.stage,
    rule: row.rule,
    field: row.field,
    effect: row.effect,
    value_hash: row.value_hash,
    value_masked: row.value_masked,
    contract: row.contract,
    trace_id: row.trace_id,
    dry_run: row.dry_run,
    ...(row.is_beside && { found_in: row.found_in }),
  };
}
