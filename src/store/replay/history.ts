/** The queries of a replay. Each is short and stands alone: what lies before the log's head never changes, so no snapshot is held. */
import type { Operation } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import type { Reading } from '../../core/replay/windows.js';
import type { Value } from '../../core/values/value.js';
import type { Database } from '../postgres/database.js';
import { headSql } from '../postgres/log-head.js';
import { versionsSql } from '../records/record-history.js';
import { runsSql, type RunRow } from '../requests/request-runs.js';
import { entriesSql } from '../transaction/entry-rows.js';

const maxPageEntries = 500;
const maxPageBytes = 4 * 1024 * 1024;

export interface EntryRow {
  readonly position: number;
  readonly leaf: string;
  /** Versions of records from its time have been pruned. */
  readonly isPruned: boolean;
  readonly writes: readonly (StoredRecord & { readonly operation: Operation })[] | null;
}

export interface VersionRow {
  /** The last write before the position. */
  readonly last: (StoredRecord & { readonly operation: Operation; readonly position: number }) | null;
  /** The first from it on. */
  readonly next: { readonly operation: Operation; readonly version: number } | null;
}

export interface ActivationRow {
  readonly position: number;
  readonly contract: string;
}

export class History {
  constructor(private readonly database: Database) {}

  async head(): Promise<{
    size: number;
    nowMs: number;
    firstKept: { position: number; atMs: number } | null;
  }> {
    const [head] = await this.#query<Awaited<ReturnType<History['head']>>>(
      `SELECT size::float8, ${milliseconds('greatest(at, now())')} AS "nowMs",
         (SELECT json_build_object('position', position, 'atMs', ${milliseconds('at')})
          FROM kept_requests ORDER BY position LIMIT 1) AS "firstKept"
       FROM ${headSql}`,
    );
    return head ?? { size: 0, nowMs: 0, firstKept: null };
  }

  /** Of the first entry at or after this time. The log's time never runs backwards, and what is pruned is its oldest part. */
  async positionAt(atMs: number, size: number): Promise<number> {
    let [low, high] = [0, size];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const [entry] = await this.#query<{ at: string | null }>(
        `SELECT leaf::json ->> 'at' AS at FROM log_entries WHERE position = $1`,
        [middle],
      );
      if (entry?.at && Date.parse(entry.at) >= atMs) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Oldest first: the one in force at `start`, and those after it. */
  activations(start: number, end: number): Promise<ActivationRow[]> {
    return this.#query(
      `SELECT position::float8, (SELECT leaf::json ->> 'contract' FROM log_entries WHERE position = activations.position) AS contract
       FROM activations
       WHERE position < $2 AND position >= coalesce((SELECT max(position) FROM activations WHERE position <= $1), 0)
       ORDER BY activations.position`,
      [start, end],
    );
  }

  /** Entries from `start` on, as many as fit a page, and where the next page starts. */
  async page(start: number, end: number): Promise<{ entries: EntryRow[]; next: number }> {
    const until = Math.min(end, start + maxPageEntries);
    const entries = await this.#query<EntryRow>(
      `SELECT position::float8, leaf, position < (SELECT pruned FROM retention WHERE kind = 'changes') AS "isPruned",
         (SELECT json_agg(json_build_object('operation', operation, 'entity', entity, 'id', id, 'version', version, 'data', data) ORDER BY ordinal)
          FROM changes WHERE position = page.position) AS writes
       FROM (SELECT *, sum(bytes) OVER (ORDER BY position) - bytes AS before FROM (
           SELECT position, leaf, octet_length(leaf)
             + coalesce((SELECT octet_length(sealed) FROM kept_requests WHERE position = entry.position), 0)
             + coalesce((SELECT sum(size) FROM changes WHERE position = entry.position), 0) AS bytes
           FROM (${entriesSql('position >= $1 AND position < $2')}) AS entry) AS sized) AS page
       WHERE before < $3 ORDER BY page.position`,
      [start, until, maxPageBytes],
    );
    return { entries, next: (entries.at(-1)?.position ?? until - 1) + 1 };
  }

  requests(positions: readonly number[]): Promise<RunRow[]> {
    return this.#query(runsSql, [positions]);
  }

  /** For each approval, the entry that held the proposal. */
  origins(
    approvals: readonly { position: number; decision: string }[],
  ): Promise<{ approval: number; position: number }[]> {
    return this.#query(
      `SELECT approval.position::float8 AS approval, origin.position::float8
       FROM json_to_recordset($1) AS approval (position bigint, decision uuid),
         LATERAL (SELECT position FROM log_entries JOIN kept_requests USING (position)
           WHERE decision = approval.decision AND position < approval.position AND leaf::json -> 'review' IS NULL
           ORDER BY position DESC LIMIT 1) AS origin`,
      [JSON.stringify(approvals)],
    );
  }

  /** One row for each record, in order. Its entity had that name from `since` to `until`. */
  versions(
    records: readonly { entity: string; id: string; since: number; until: number }[],
    position: number,
  ): Promise<VersionRow[]> {
    const record = { entity: 'wanted.entity', id: 'wanted.id' };
    const last = versionsSql({ ...record, where: 'position >= wanted.since AND position < $2' });
    const next = versionsSql({
      ...record,
      where: 'position >= $2 AND position < wanted.until',
      order: 'ASC',
    });
    return this.#query(
      `SELECT
         (SELECT json_build_object('operation', operation, 'entity', entity, 'id', id, 'version', version, 'data', data, 'position', position)
          FROM ${last} AS found) AS last,
         (SELECT json_build_object('operation', operation, 'version', version)
          FROM ${next} AS found) AS next
       FROM ROWS FROM (json_to_recordset($1) AS (entity text, id text, since bigint, until bigint)) WITH ORDINALITY AS wanted (entity, id, since, until, place)
       ORDER BY place`,
      [JSON.stringify(records), position],
    );
  }

  /** For each term, in order, the records that hold it today. */
  async holders(terms: readonly string[], limit: number): Promise<string[][]> {
    const rows = await this.#query<{ ids: string[] }>(
      `SELECT ARRAY(SELECT id FROM record_terms WHERE term = wanted.term ORDER BY id LIMIT $2) AS ids
       FROM unnest($1::text[]) WITH ORDINALITY AS wanted (term, place) ORDER BY place`,
      [terms, limit],
    );
    return rows.map(({ ids }) => ids);
  }

  /** The values that a field held until a write in this stretch of the log changed it, or deleted its record. */
  formerValues(
    entity: string,
    field: string,
    start: number,
    end: number,
  ): Promise<{ id: string; value: Value }[]> {
    return this.#query(
      `SELECT id, earlier.value FROM past_changes AS later,
         LATERAL (SELECT data -> $2::text AS value
           FROM ${versionsSql({ entity: 'later.entity', id: 'later.id', where: 'position < later.position' })} AS found) AS earlier
       WHERE later.position >= $3 AND later.position < $4 AND later.entity || '' = $1 AND operation <> 'create'
         AND earlier.value IS NOT NULL AND (operation = 'delete' OR earlier.value IS DISTINCT FROM later.data -> $2::text)`,
      [entity, field, start, end],
    );
  }

  /** For each meter, in order: its readings between two times, after the last one before them. */
  async readings(meters: readonly string[], fromMs: number, untilMs: number): Promise<Reading[][]> {
    const rows = await this.#query<{ readings: Reading[] | null }>(
      `SELECT (SELECT json_agg(json_build_object('atMs', ${milliseconds('at')}, 'total', total::text) ORDER BY at)
         FROM meter_readings WHERE meter = wanted.meter AND at < $3
           AND at >= coalesce((SELECT max(at) FROM meter_readings WHERE meter = wanted.meter AND at < $2), $2)) AS readings
       FROM unnest($1::text[]) WITH ORDINALITY AS wanted (meter, place) ORDER BY place`,
      [meters, new Date(fromMs), new Date(untilMs)],
    );
    return rows.map(({ readings }) => readings ?? []);
  }

  async #query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.database.auditPool.query(text, values)).rows as Row[];
  }
}

function milliseconds(time: string): string {
  return `floor(extract(epoch FROM ${time}) * 1000)::float8`;
}
