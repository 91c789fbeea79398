import { earlierName } from '../../core/contract/evolution/renaming.js';
import { epochsOf } from '../../core/decision/migration/former-names.js';
import type { EntityMigration, Migration } from '../../core/decision/migration/migration.js';
import { referenceTerm } from '../../core/decision/state/term.js';
import { CountersignError } from '../../core/error.js';
import type { Query } from '../postgres/writer-connection.js';
import { hasVersionsSql } from './record-history.js';
import { sensitiveNames } from './sealed-fields.js';
import { storedInTheClear, type Unfit } from './stored-fit.js';

export const maxUnfitExamples = 5;
const scanChunkEntries = 20_000;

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

/** The record `source` would hold this reference in `field`. */
export interface NewReference {
  readonly source: string;
  readonly field: string;
  readonly entity: string;
  readonly id: string;
}

/** Collects the records that would not fit the next contract, and checks what no record shows by itself. */
export class FitCheck {
  readonly #unfit: Unfit[] = [];

  constructor(private readonly migration: Migration) {}

  /** Throws once it has enough examples. */
  add(unfit: Unfit): void {
    if (this.#unfit.push(unfit) === maxUnfitExamples) this.conclude();
  }

  /** Throws `RecordsDoNotFit` if any was found. */
  conclude(): void {
    if (this.#unfit.length > 0) throw new RecordsDoNotFit(this.#unfit);
  }

  async checkReferences(
    query: Query,
    { from }: EntityMigration,
    references: readonly NewReference[],
  ): Promise<void> {
    const { next, byTarget } = this.migration;
    // An application may delete its rows at any time, so a reference to one is checked whenever a rule reads it.
    const named = references
      .filter(({ entity }) => !next.entities.get(entity)?.table)
      .map((reference) => ({ ...reference, stored_as: byTarget.get(reference.entity)?.from }));
    if (named.length === 0) return;
    const rows = await query<Omit<NewReference, 'id'>>(
      `SELECT DISTINCT field, source, entity
       FROM json_to_recordset($1) AS named (source text, field text, entity text, stored_as text, id text)
       WHERE (SELECT true FROM records WHERE entity = named.stored_as AND id = named.id) IS NULL
       ORDER BY field, source, entity LIMIT $2`,
      [JSON.stringify(named), maxUnfitExamples],
    );
    for (const { source, field, entity } of rows)
      this.add({ entity: from, id: source, reason: `${field} names no ${entity}` });
  }

  /** Nothing kept the target of a new reference from being deleted after that was checked. */
  async checkDeletedTargets(query: Query, migrationId: string, position: number): Promise<void> {
    const deleted = await query<{ entity: string; ids: string[] }>(
      `WITH tail AS MATERIALIZED (SELECT entity, id FROM changes WHERE position >= $1 AND operation = 'delete')
       SELECT entity, array_agg(id) AS ids FROM tail
       WHERE (SELECT true FROM records WHERE entity = tail.entity AND id = tail.id) IS NULL GROUP BY entity`,
      [position],
    );
    for (const { entity: source, ids } of deleted) {
      const target = this.migration.bySource.get(source)?.entity;
      if (!target || target.table) continue;
      for (const { entity, field: name } of target.referredBy) {
        const field = this.migration.next.entities.get(entity)?.fields.get(name);
        if (!field) continue;
        const rows = await query<{ source: string; id: string }>(
          `WITH found AS MATERIALIZED (SELECT migration, source, id FROM staged_records WHERE new_terms && $2::text[])
           SELECT source, id FROM found WHERE migration = $1 LIMIT $3`,
          [
            migrationId,
            ids.map((id) => referenceTerm(entity, field, { entity: target.name, id })),
            maxUnfitExamples,
          ],
        );
        for (const row of rows)
          this.add({ entity: row.source, id: row.id, reason: `${name} names no ${target.name}` });
      }
    }
    this.conclude();
  }

  /** Earlier versions, and deleted records, must not hold a newly sensitive field in the clear, under any of its names. */
  async checkHistory(query: Query, position: number): Promise<void> {
    const { previous, byTarget } = this.migration;
    for (const { from, old, entity, conversion } of byTarget.values()) {
      const already = sensitiveNames(old);
      for (const field of sensitiveNames(entity)) {
        const before = earlierName(conversion, field);
        if (before !== undefined && already.includes(before)) continue;
        for (const epoch of epochsOf(previous ?? {}, from)) {
          const then = epoch.conversions.reduceRight<string | undefined>(
            (name, each) => name && earlierName(each, name),
            before,
          );
          const names = then === undefined ? [field] : [field, then];
          for (const id of await findInTheClear(query, epoch.entity, names, Math.max(position, epoch.from)))
            if (!this.#unfit.some((each) => each.id === id))
              this.add({ entity: from, id, reason: storedInTheClear(field) });
        }
      }
    }
    this.conclude();
  }
}

/** Some records of which a version, from this log position on, holds one of these fields unencrypted. */
async function findInTheClear(
  query: Query,
  entity: string,
  fields: readonly string[],
  position: number,
): Promise<string[]> {
  const [last] = await query<{ position: string }>(
    `SELECT position FROM changes WHERE ${hasVersionsSql} ORDER BY position DESC LIMIT 1`,
    [entity],
  );
  // A stretch of the log at a time, so that no statement outlasts its time-out.
  for (let start = position; last && start <= Number(last.position); start += scanChunkEntries) {
    const rows = await query<{ id: string }>(
      `WITH part AS MATERIALIZED (SELECT entity, id, data FROM changes WHERE position >= $1 AND position < $2)
       SELECT DISTINCT id FROM part WHERE entity = $3 AND data ?| $4::text[] ORDER BY id LIMIT $5`,
      [start, start + scanChunkEntries, entity, fields, maxUnfitExamples],
    );
    if (rows.length > 0) return rows.map(({ id }) => id);
  }
  return [];
}
