import type { Contract } from '../../core/contract/contract.js';
import { referencesIn, referredEntities } from '../../core/contract/references.js';
import { referenceTerm } from '../../core/decision/state/term.js';
import { CountersignError } from '../../core/error.js';
import { own, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import { sensitiveNames, splitData } from './sealed-fields.js';
import { layoutOf, newlyReferring, reasonUnfit, storedInTheClear, type Unfit } from './stored-fit.js';
import type { Query } from '../postgres/writer-connection.js';

export const maxUnfitExamples = 5;
const scanChunkRows = 2000;
const scanChunkEntries = 20_000n;

interface StoredRow {
  readonly id: string;
  readonly data: Values;
}

export class RecordsDoNotFit extends CountersignError {
  constructor(readonly examples: readonly Unfit[]) {
    super(
      'records_do_not_fit',
      [
        'The contract was not activated, because stored records would no longer fit it. For example:',
        ...examples.map(({ entity, id, reason }) => `  ${entity} ${JSON.stringify(id)}: ${reason}`),
        'Change those records under the present contract first, or loosen the new one. An unrelated contract needs a database of its own.',
      ].join('\n'),
    );
  }
}

/** Whether records that fit one contract fit the next. Each check throws `RecordsDoNotFit` if not. */
export class FitCheck {
  readonly #unfit: Unfit[] = [];

  constructor(
    private readonly query: Query,
    private readonly keyring: Keyring,
    private readonly previous: Contract | undefined,
    private readonly next: Contract,
  ) {}

  /** Needs no lock: what is written meanwhile is left to the other two checks. */
  async allRecords(): Promise<void> {
    for (const entity of await this.#changedEntities()) {
      for await (const records of recordsOf(this.query, entity)) await this.#inspect(entity, records);
    }
    this.#conclude();
    await this.#historySince(0n);
  }

  async recordsChangedSince(position: bigint): Promise<void> {
    for (const entity of await this.#changedEntities()) {
      const ids = await this.#idsWrittenSince(position, entity);
      for (let start = 0; start < ids.length; start += scanChunkRows) {
        const records = await this.query<StoredRow>(
          'SELECT id, data FROM records WHERE entity = $1 AND id = ANY($2)',
          [entity, ids.slice(start, start + scanChunkRows)],
        );
        await this.#inspect(entity, records);
      }
    }
    this.#conclude();
    await this.#historySince(position);
  }

  /** Needs the index of the next contract. */
  async targetsDeletedSince(position: bigint): Promise<void> {
    for (const [entity, declared] of this.next.entities) {
      const references = newlyReferring(this.previous?.entities.get(entity), declared).flatMap((field) =>
        referredEntities(field.shape)
          .filter((target) => this.#isOwn(target))
          .map((target) => ({ field, target })),
      );
      for (const { field, target } of references) {
        const rows = await this.query<{ id: string }>(
          `SELECT record_terms.id FROM unnest($1::text[]) AS written (id) JOIN record_terms ON term = $2 || written.id
           WHERE NOT EXISTS (SELECT FROM records WHERE entity = $3 AND records.id = written.id) LIMIT $4`,
          [
            await this.#idsWrittenSince(position, target),
            referenceTerm(entity, field, { entity: target, id: '' }),
            target,
            maxUnfitExamples,
          ],
        );
        for (const { id } of rows) this.#add({ entity, id, reason: `${field.name} names no ${target}` });
      }
    }
    this.#conclude();
  }

  async #inspect(entity: string, records: readonly StoredRow[]): Promise<void> {
    for (const { id, data } of records) {
      const reason = reasonUnfit(this.next, entity, splitData(this.keyring, { entity, id, data }));
      if (reason !== undefined) this.#add({ entity, id, reason });
    }
    const fields = newlyReferring(this.previous?.entities.get(entity), this.next.entities.get(entity));
    for (const { name, shape } of fields) {
      const references = records.flatMap(({ id, data }) =>
        referencesIn(shape, own(data, name))
          .filter((to) => this.#isOwn(to.entity))
          .map((to) => ({ source: id, ...to })),
      );
      const rows = await this.query<{ source: string; entity: string }>(
        `SELECT DISTINCT source, entity FROM json_to_recordset($1) AS named (source text, entity text, id text)
         WHERE (SELECT true FROM records WHERE entity = named.entity AND id = named.id) IS NULL
         ORDER BY source, entity LIMIT $2`,
        [JSON.stringify(references), maxUnfitExamples],
      );
      for (const row of rows) this.#add({ entity, id: row.source, reason: `${name} names no ${row.entity}` });
    }
  }

  /** Earlier versions, and deleted records, must not hold a newly sensitive field in the clear either. */
  async #historySince(position: bigint): Promise<void> {
    for (const [entity, declared] of this.next.entities) {
      const already = sensitiveNames(this.previous?.entities.get(entity));
      const fields = sensitiveNames(declared).filter((name) => !already.includes(name));
      if (fields.length === 0) continue;
      const found = await findInTheClear(this.query, { entity, fields }, position, maxUnfitExamples);
      for (const { id, field } of found) this.#add({ entity, id, reason: storedInTheClear(field) });
    }
    this.#conclude();
  }

  // Without MATERIALIZED, the planner may walk the entity's whole history instead of the log's tail.
  async #idsWrittenSince(position: bigint, entity: string): Promise<string[]> {
    const rows = await this.query<{ id: string }>(
      `WITH tail AS MATERIALIZED (SELECT entity, id FROM changes WHERE position >= $1)
       SELECT DISTINCT id FROM tail WHERE entity = $2`,
      [position, entity],
    );
    return rows.map(({ id }) => id);
  }

  // One index probe for each entity, where DISTINCT would read every record.
  async #changedEntities(): Promise<string[]> {
    const rows = await this.query<{ entity: string }>(`
      WITH RECURSIVE found (entity) AS (
        SELECT min(entity) FROM records
        UNION ALL
        SELECT (SELECT min(entity) FROM records WHERE entity > found.entity) FROM found WHERE entity IS NOT NULL
      ) SELECT entity FROM found WHERE entity IS NOT NULL`);
    const { previous, next } = this;
    return rows
      .map(({ entity }) => entity)
      .filter(
        (name) => !previous || layoutOf(previous.entities.get(name)) !== layoutOf(next.entities.get(name)),
      );
  }

  /** An application may delete its rows at any time, so a reference to one is checked whenever a rule reads it. */
  #isOwn(entity: string): boolean {
    return !this.next.entities.get(entity)?.table;
  }

  #add(unfit: Unfit): void {
    if (this.#unfit.push(unfit) === maxUnfitExamples) this.#conclude();
  }

  #conclude(): void {
    if (this.#unfit.length > 0) throw new RecordsDoNotFit(this.#unfit);
  }
}

/** An entity's records, a chunk at a time. */
export async function* recordsOf(query: Query, entity: string): AsyncGenerator<StoredRow[]> {
  for (let after = ''; ;) {
    const records = await query<StoredRow>(
      'SELECT id, data FROM records WHERE entity = $1 AND id > $2 ORDER BY id LIMIT $3',
      [entity, after, scanChunkRows],
    );
    const last = records.at(-1);
    if (!last) return;
    yield records;
    after = last.id;
  }
}

/** Some records of which a version, from this log position on, holds one of these fields unencrypted. */
async function findInTheClear(
  query: Query,
  { entity, fields }: { entity: string; fields: readonly string[] },
  position: bigint,
  limit: number,
): Promise<{ id: string; field: string }[]> {
  const [last] = await query<{ position: string }>(
    `SELECT position FROM changes WHERE (SELECT id FROM changes WHERE entity = $1 ORDER BY id LIMIT 1) IS NOT NULL
     ORDER BY position DESC LIMIT 1`,
    [entity],
  );
  // A stretch of the log at a time, so that no statement outlasts its time-out.
  for (let start = position; last && start <= BigInt(last.position); start += scanChunkEntries) {
    const rows = await query<{ id: string; field: string }>(
      `WITH part AS MATERIALIZED (SELECT entity, id, data FROM changes WHERE position >= $1 AND position < $2)
       SELECT DISTINCT id, field FROM part, unnest($4::text[]) AS field
       WHERE entity = $3 AND data ? field ORDER BY id, field LIMIT $5`,
      [start, start + scanChunkEntries, entity, fields, limit],
    );
    if (rows.length > 0) return rows;
  }
  return [];
}
