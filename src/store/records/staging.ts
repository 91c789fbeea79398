import type { Entity } from '../../core/contract/contract.js';
import { listRenames } from '../../core/contract/evolution/renaming.js';
import type { MigrationSummary } from '../../core/contract/evolution/summary.js';
import { referencesIn } from '../../core/contract/references.js';
import { migrateBaseline, type Baseline } from '../../core/decision/imports/import-merge.js';
import {
  convertData,
  RecordMigrator,
  type EarlierRecord,
  type MigratedRecord,
} from '../../core/decision/migration/migrate-record.js';
import type { EntityMigration, Migration } from '../../core/decision/migration/migration.js';
import { originsKey } from '../../core/decision/origins/origins.js';
import { sameValue } from '../../core/decision/stages/candidate.js';
import { recordKey } from '../../core/decision/state/state.js';
import { termsOf } from '../../core/decision/state/term.js';
import { instantAt } from '../../core/values/instant.js';
import { own, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import type { Query } from '../postgres/writer-connection.js';
import { baselineRow, loadBaselines } from './baseline-rows.js';
import { sealData, splitData } from './sealed-fields.js';
import { FitCheck, type NewReference } from './fit-check.js';
import type { StagedRow } from './staged-records.js';
import { indexingOf, layoutOf, reasonUnfit } from './stored-fit.js';

const chunkRows = 500;

interface Stored extends EarlierRecord {
  readonly version: number;
}

/** A record before and after, each with its sensitive values. */
interface Step {
  readonly version: number;
  readonly before: Values;
  readonly after: Values;
  readonly isChanged: boolean;
}

/**
 * Checks the stored records against the next contract, and stages what each becomes. It needs no lock, but for a
 * last `catchUp`. Its methods throw `RecordsDoNotFit`.
 */
export class Staging {
  hasRows = false;
  readonly #changed = new Map<string, number>();
  readonly #removed = new Map<string, number>();
  readonly #fit: FitCheck;
  /** Writes from this log position on are yet to be looked at. */
  #position: number;

  constructor(
    private readonly keyring: Keyring,
    readonly migration: Migration,
    /** Absent in a dry run, which only checks and counts. */
    readonly id: string | undefined,
    /** The size of the log before anything was read. */
    private readonly start: number,
  ) {
    this.#fit = new FitCheck(migration);
    this.#position = start;
  }

  get summary(): MigrationSummary {
    const counted = (counts: Map<string, number>): [string, number][] => [...counts].filter(([, n]) => n > 0);
    return {
      renamed: listRenames(this.migration.renaming),
      removed: counted(this.#removed).map(([field, records]) => ({ field, records })),
      changed: counted(this.#changed).map(([entity, records]) => ({ entity, records })),
    };
  }

  async stageAll(query: Query): Promise<void> {
    const renamed = this.migration.renaming.entities.map(({ from }) => from);
    for (const source of new Set([...(await storedEntities(query)), ...renamed])) {
      if (!this.#isAffected(source)) continue;
      for await (const ids of idsOf(query, source, renamed.includes(source)))
        await this.#stage(query, source, ids, true);
    }
    this.#fit.conclude();
    await this.#fit.checkHistory(query, 0);
  }

  /** Stages again what was written before the log reached this size. Returns how many records that was. */
  async catchUp(query: Query, logSize: number): Promise<number> {
    // Grouped apart, so that the planner reads the log's tail and not each entity's whole history.
    const written = await query<{ entity: string; ids: string[] }>(
      `WITH tail AS MATERIALIZED (SELECT entity, id FROM changes WHERE position >= $1)
       SELECT entity, array_agg(DISTINCT id) AS ids FROM tail GROUP BY entity`,
      [this.#position],
    );
    const affected = written.filter(({ entity }) => this.#isAffected(entity));
    for (const { entity, ids } of affected) {
      for (let start = 0; start < ids.length; start += chunkRows) {
        const chunk = ids.slice(start, start + chunkRows);
        await this.#unstage(query, entity, chunk);
        await this.#stage(query, entity, chunk, false);
      }
    }
    this.#fit.conclude();
    await this.#fit.checkHistory(query, this.#position);
    this.#position = logSize;
    return affected.reduce((sum, { ids }) => sum + ids.length, 0);
  }

  /** Under the log's lock. */
  async finish(query: Query, logSize: number): Promise<void> {
    await this.catchUp(query, logSize);
    if (this.id && this.hasRows) await this.#fit.checkDeletedTargets(query, this.id, this.start);
    // With no earlier contract to say what the terms were, all of them are staged.
    if (!this.migration.previous) await query('DELETE FROM record_terms');
  }

  #isAffected(source: string): boolean {
    const plan = this.migration.bySource.get(source);
    if (!plan?.old) return true;
    const { old, entity, isRenamed, filled, rebound } = plan;
    if (isRenamed || filled.length + rebound.size > 0) return true;
    return layoutOf(old) !== layoutOf(entity) || (!entity.table && indexingOf(old) !== indexingOf(entity));
  }

  async #unstage(query: Query, source: string, ids: readonly string[]): Promise<void> {
    const plan = this.migration.bySource.get(source);
    if (!plan) return;
    const rows = await query<{ changed: boolean }>(
      `DELETE FROM staged_records WHERE migration = $1 AND entity = ANY($2) AND id = ANY($3) AND source = $4
       RETURNING data IS NOT NULL AS changed`,
      [this.id, [plan.from, plan.to], ids, source],
    );
    if (!plan.entity.table) add(this.#changed, plan.to, -rows.filter(({ changed }) => changed).length);
  }

  async #stage(query: Query, source: string, ids: readonly string[], isFirstLook: boolean): Promise<void> {
    const plan = this.migration.bySource.get(source);
    const keys = ids.map((id) => recordKey(source, id));
    const loaded = await this.#load(query, keys);
    const records = [...loaded.values()].filter((record) => record !== null);
    if (!plan) {
      for (const { id } of records)
        this.#fit.add({ entity: source, id, reason: 'its entity is no longer declared' });
      return;
    }

    const steps = new Map<string, Step>();
    for (const [record, migrated] of await this.#migrate(query, plan, records, loaded)) {
      const { id, version } = record;
      const reason = migrated.obstacle ?? reasonUnfit(plan.entity, migrated);
      if (reason !== undefined) this.#fit.add({ entity: source, id, reason });
      const [before, after] = [record, migrated].map(({ clear, sealed }) => ({ ...clear, ...sealed })) as [
        Values,
        Values,
      ];
      const isChanged = plan.from !== plan.to || !sameValue(before, after);
      steps.set(id, { version, before, after, isChanged });
      if (isChanged) add(this.#changed, plan.to, 1);
      if (isFirstLook) for (const path of migrated.lost) add(this.#removed, `${source}.${path}`, 1);
    }
    await this.#fit.checkReferences(
      query,
      plan,
      [...steps].flatMap(([id, step]) => this.#newReferences(plan, id, step)),
    );
    if (this.id) await this.#write(query, plan, ids, steps);
  }

  async #load(query: Query, keys: readonly string[]): Promise<Map<string, Stored | null>> {
    const needsTime = [...this.migration.byTarget.values()].some(({ entity, to }) =>
      [...this.migration.computedFields(to)].some((name) =>
        entity.fields.get(name)?.bind?.variables.has('now'),
      ),
    );
    const createdAt = `coalesce(at, (SELECT at FROM past_changes WHERE entity = records.entity AND id = records.id
      ORDER BY CASE operation WHEN 'create' THEN -position ELSE position + 1 END LIMIT 1))`;
    const rows = await query<{ entity: string; id: string; version: number; data: Values; at: Date | null }>(
      `SELECT found.* FROM unnest($1::text[]) AS key, LATERAL (
         SELECT entity, id, version, data, ${needsTime ? createdAt : 'NULL'} AS at FROM records
         WHERE entity = split_part(key, '/', 1) AND id = substr(key, strpos(key, '/') + 1) LIMIT 1) AS found`,
      [keys],
    );
    const loaded = new Map<string, Stored | null>(keys.map((key) => [key, null]));
    for (const { at, ...row } of rows) {
      const { entity, id, version } = row;
      const createdAt = at ? instantAt(at.getTime()) : undefined;
      loaded.set(recordKey(entity, id), { id, version, createdAt, ...splitData(this.keyring, row) });
    }
    return loaded;
  }

  /** In rounds, until the bindings have all the records that they read. */
  async #migrate(
    query: Query,
    plan: EntityMigration,
    records: readonly Stored[],
    loaded: Map<string, Stored | null>,
  ): Promise<[Stored, MigratedRecord][]> {
    for (;;) {
      const migrator = new RecordMigrator(this.migration, loaded);
      const results = records.map((record): [Stored, MigratedRecord] => [
        record,
        migrator.migrate(plan, record),
      ]);
      if (migrator.missing.size === 0) return results;
      for (const [key, record] of await this.#load(query, [...migrator.missing])) loaded.set(key, record);
    }
  }

  /** Those whose targets the earlier contract did not keep in existence. */
  #newReferences({ old, entity }: EntityMigration, source: string, { before, after }: Step): NewReference[] {
    const held = (declared: Entity | undefined, data: Values): Omit<NewReference, 'source'>[] =>
      [...(declared?.fields.values() ?? [])].flatMap(({ name, shape }) =>
        referencesIn(shape, own(data, name)).map((target) => ({ field: name, ...target })),
      );
    const kept = new Set(
      held(old, before).map((each) => recordKey(this.migration.bySource.get(each.entity)?.to ?? '', each.id)),
    );
    return held(entity, after).flatMap((each) =>
      kept.has(recordKey(each.entity, each.id)) ? [] : { source, ...each },
    );
  }

  async #write(
    query: Query,
    plan: EntityMigration,
    ids: readonly string[],
    steps: Map<string, Step>,
  ): Promise<void> {
    const { from, to, old, entity, conversion, isRenamed } = plan;
    const touched = isRenamed ? ids : ids.filter((id) => steps.get(id)?.isChanged);
    const keys = touched.map((id) => recordKey(from, id));
    const baselines = await loadBaselines(query, this.keyring, keys);
    const notes = entity.table ? await loadNotes(query, keys) : undefined;
    const rows = ids.flatMap((id): StagedRow[] => {
      const step = steps.get(id);
      const oldTerms = new Set(step && old && termsOf(old, step.before));
      const newTerms = new Set(step && termsOf(entity, step.after));
      // A record that stays as it is need not be settled for the terms that it keeps.
      if (!step?.isChanged) for (const term of oldTerms) if (newTerms.delete(term)) oldTerms.delete(term);
      const note = notes?.get(recordKey(from, id));
      const record = step?.isChanged
        ? {
            version: step.version + 1,
            data: sealData(this.keyring, this.migration.next, { entity: to, id, data: step.after }),
          }
        : note && {
            version: note.version,
            data: convertData(conversion, note.origins ? { [originsKey]: note.origins } : {}),
          };
      const baseline = this.#baseline(plan, id, baselines.get(recordKey(from, id)), step);
      if (!record && !baseline && oldTerms.size + newTerms.size === 0) return [];
      const row = {
        entity: to,
        id,
        source: from,
        leaves: false,
        ...record,
        baseline,
        new_terms: [...newTerms],
      };
      if (from === to) return [{ ...row, old_terms: [...oldTerms] }];
      const left = { entity: from, id, source: from, leaves: true, old_terms: [...oldTerms], new_terms: [] };
      return [{ ...row, old_terms: [] }, left];
    });
    if (rows.length === 0) return;
    this.hasRows = true;
    await query(
      'INSERT INTO staged_records SELECT * FROM json_populate_recordset(NULL::staged_records, $1)',
      [JSON.stringify(rows.map((row) => ({ migration: this.id, ...row })))],
    );
  }

  #baseline(
    plan: EntityMigration,
    id: string,
    stored: Baseline | undefined,
    step: Step | undefined,
  ): string | undefined {
    // One that no import has noted is read from the record's first version, which serves as long as the names stay.
    if (!stored || (stored.creation && !plan.isRenamed)) return undefined;
    return baselineRow(this.keyring, recordKey(plan.to, id), migrateBaseline(stored, plan.conversion, step))
      .sealed;
  }
}

function add(counts: Map<string, number>, name: string, amount: number): void {
  counts.set(name, (counts.get(name) ?? 0) + amount);
}

// One index probe for each entity, where DISTINCT would read every record.
async function storedEntities(query: Query): Promise<string[]> {
  const rows = await query<{ entity: string }>(`
    WITH RECURSIVE found (entity) AS (
      SELECT min(entity) FROM records
      UNION ALL
      SELECT (SELECT min(entity) FROM records WHERE entity > found.entity) FROM found WHERE entity IS NOT NULL
    ) SELECT entity FROM found WHERE entity IS NOT NULL`);
  return rows.map(({ entity }) => entity);
}

/** A chunk at a time. `withTraces` adds what has only a past, a baseline or a note: deleted records and an application's rows. */
async function* idsOf(query: Query, entity: string, withTraces: boolean): AsyncGenerator<string[]> {
  const byId = (table: string): string =>
    `(SELECT DISTINCT id FROM ${table} WHERE entity = $1 AND id > $2 ORDER BY id LIMIT (SELECT ${chunkRows}))`;
  // A key goes on with a slash, and 0 is the character after that.
  const byKey = (table: string): string => `(SELECT substr(key, length($1) + 2) FROM ${table}
    WHERE key > $1 || '/' || $2 AND key < $1 || '0' ORDER BY key LIMIT (SELECT ${chunkRows}))`;
  const parts = [
    byId('records'),
    ...(withTraces ? [byId('past_changes'), byKey('import_baselines'), byKey('row_notes')] : []),
  ];
  const text = `SELECT id FROM (${parts.join(' UNION ')}) AS found ORDER BY id LIMIT ${chunkRows}`;
  for (let after: string | undefined = ''; after !== undefined;) {
    const ids: string[] = (await query<{ id: string }>(text, [entity, after])).map(({ id }) => id);
    if (ids.length > 0) yield ids;
    after = ids.at(-1);
  }
}

async function loadNotes(
  query: Query,
  keys: readonly string[],
): Promise<Map<string, { version: number; origins: Values | null }>> {
  const rows = await query<{ key: string; version: number; origins: Values | null }>(
    'SELECT key, version, origins FROM row_notes WHERE key = ANY($1)',
    [keys],
  );
  return new Map(rows.map((row) => [row.key, row]));
}
