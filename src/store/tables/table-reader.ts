import assert from 'node:assert';
import type { Contract } from '../../core/contract/contract.js';
import type { Obstacle, Write } from '../../core/decision/decision.js';
import { maxReferrersCounted, type StateKey } from '../../core/decision/state/state.js';
import { charactersOf } from '../../core/values/value.js';
import type { Sender } from '../postgres/writer-connection.js';
import type { Hindrance, SharedReader, SharedValue } from '../records/record-store.js';
import { ApplicationSession, Hindered, prepared } from './application-session.js';
import { isView } from './catalog.js';
import { columnSql } from './column-values.js';
import { foreseeRefusals } from './foresee-refusals.js';
import { groupBy } from './group-by.js';
import { lockRowSql, partsSql, wantedSql, type KeyedRead } from './keyed-read.js';
import type { MappedField, MappedTable, RowTexts } from './mapped-table.js';
import type { Mapping } from './mapping.js';
import { refusal, refusalByMapping } from './refusals.js';
import { tryUndos } from './restored-rows.js';
import { applicationDrawsRead } from './row-draws.js';
import { keyOf, matchSql } from './row-key.js';
import { noteSql, withNote, type RowNote } from './row-notes.js';
import { limitOfReferrerIds } from '../../core/decision/state/referrers.js';
import { referrerIdsRead } from './referrer-ids.js';

/** The start of a `recordKey`, an `anchorKey`, a `referenceTerm` or a `referrerIdsKey`, up to its id. */
const keyStart = /^([^./]+)(?:\.([^>=/]+)[^=/]*)?[=/]/;

type Found = [StateKey, SharedValue][];

/** Reads and locks what one contract's decisions need of an application's tables. */
export class TableReader implements SharedReader {
  /** By a key's start. */
  readonly #reads = new Map<string, KeyedRead | Hindrance>();
  readonly #hasView: boolean;

  constructor(
    readonly contract: Contract,
    readonly mapping: Mapping,
    readonly ourSchema: string,
  ) {
    this.#hasView = [...mapping.tables.values()].some(({ relation }) => isView(relation));
  }

  has({ table, key }: StateKey): boolean {
    if (table !== 'records' && table !== 'referrers' && table !== 'referrerIds')
      return table === 'applicationDraws';
    return this.contract.entities.get(keyStart.exec(key)?.[1] ?? '')?.table !== undefined;
  }

  async read(connection: Sender, keys: readonly StateKey[], isAlone: boolean): Promise<Found> {
    const session = new ApplicationSession(connection, this.ourSchema);
    if (!isAlone) return session.together(() => this.readIn(session, keys));
    const found: Found = [];
    for (const some of groupBy(inLockOrder(keys), ({ key }) => keyStart.exec(key)?.[0]).values()) {
      const result = await session.attempt(() => this.readIn(session, some));
      for (const each of result instanceof Hindered
        ? some.map((key): Found[number] => [key, result.hindrance])
        : result)
        found.push(each);
    }
    return found;
  }

  foreseeRefusals(connection: Sender, writes: readonly Write[]): Promise<Map<Write, Obstacle>> {
    return foreseeRefusals(new ApplicationSession(connection, this.ourSchema), this.mapping, writes);
  }

  tryUndos(connection: Sender, undos: readonly (readonly Write[])[]): ReturnType<typeof tryUndos> {
    return tryUndos(new ApplicationSession(connection, this.ourSchema), this.mapping, undos);
  }

  /** In one round trip. A statement that fails leaves the transaction aborted. */
  async readIn(session: ApplicationSession, keys: readonly StateKey[]): Promise<Found> {
    const found: Found = [];
    const groups = new Map<KeyedRead, Map<string, StateKey>>();
    for (const key of inLockOrder(keys)) {
      const [start = '', entity = '', field = ''] = keyStart.exec(key.key) ?? [];
      const read = this.#reads.get(start) ?? this.#readOf(key, entity, field);
      this.#reads.set(start, read);
      if ('kind' in read) found.push([key, read]);
      else
        groups.set(
          read,
          (groups.get(read) ?? new Map<string, StateKey>()).set(key.key.slice(start.length), key),
        );
    }
    const rounds = [...groups].map(([read, byId]) => ({
      read,
      byId,
      statements: read.statements([...byId.keys()]),
    }));
    const results = await session.send(
      rounds.flatMap(({ statements }) => statements),
      this.#hasView ? 'any' : 'byKey',
    );
    for (const { read, byId, statements } of rounds) {
      const own = results.splice(0, statements.length);
      [...byId].forEach(([id, key], place) => found.push([key, read.open(own, place, id)]));
    }
    return found;
  }

  #readOf({ table: kind, key }: StateKey, entity: string, field: string): KeyedRead | Hindrance {
    const drawing = kind === 'applicationDraws' ? (this.contract.entities.get(entity)?.drawnBy ?? []) : [];
    for (const name of [entity, ...drawing.map((draw) => draw.entity)]) {
      const refused = refusalByMapping(this.mapping, name);
      if (refused) return refused;
    }
    const table = this.mapping.tables.get(entity);
    assert(table, 'An entity that is not mapped has a problem.');
    if (kind === 'records') return recordsRead(table, this.ourSchema);
    if (kind === 'applicationDraws') return applicationDrawsRead(this, table, field);
    const mapped = table.fields.get(field);
    assert(mapped);
    return kind === 'referrers'
      ? referrersRead(table, mapped)
      : referrerIdsRead(table, mapped, limitOfReferrerIds(key));
  }
}

/** Records come first. An anchor that appears between two statements is then never read without its sum's lock. */
function inLockOrder(keys: readonly StateKey[]): StateKey[] {
  return [
    ...keys.filter(({ table }) => table === 'records'),
    ...keys.filter(({ table }) => table !== 'records'),
  ];
}

/** FOR SHARE keeps a row as it is, and lets the application go on adding rows that refer to it. */
function recordsRead(table: MappedTable, ourSchema: string): KeyedRead {
  const { name } = table.entity;
  const row = table.rowsSql('r', table.matchSql('r', partsSql(table.key)));
  const lock = isView(table.relation) ? '' : 'FOR SHARE OF r SKIP LOCKED';
  const text = `SELECT to_json(texts) AS texts, 
      CASE WHEN texts IS NULL THEN (SELECT to_json(${table.rowSql('r')}) FROM ${row}) END AS skipped,
      ${noteSql(ourSchema, `$3 || '/' || wanted.id`)} AS note
    FROM ${wantedSql}, LATERAL (SELECT (SELECT ${table.rowSql('r')} FROM ${row} ${lock}) AS texts OFFSET 0) AS found ORDER BY place`;
  const isNumbered = table.key.every(({ type }) => type.kind === 'integer');
  // Totals and limits are kept by id, so a row must not be reached under a second one. Nor may it pass for absent.
  const misspelt = refusal(`The id of a ${name} must be written exactly as the service shows it.`);
  return {
    statements: (ids) => [
      prepared(text, [ids, JSON.stringify(ids.map((id) => table.keyOf(id) ?? null)), name]),
    ],
    open([result], place, id) {
      const { texts, skipped, note } = result?.rows[place] as {
        texts: RowTexts | null;
        skipped: RowTexts | null;
        note: RowNote;
      };
      // Whether or not the row exists, so that counting up tells nothing.
      if (isNumbered && (table.keyOf(id)?.join(':') ?? id) !== id) return misspelt;
      if (!texts)
        return skipped
          ? { kind: 'locked', committed: table.decode(skipped) }
          : { kind: 'found', value: null };
      const record = withNote(table.decode(texts), note);
      return record.id === id ? { kind: 'found', value: record, bytes: charactersOf(record.data) } : misspelt;
    },
  };
}

/**
 * First locks the row that is to be deleted FOR UPDATE, so that a foreign key lets no referrer be added after the count.
 * One that came later would be deleted unseen by an ON DELETE CASCADE.
 */
function referrersRead(table: MappedTable, { field, columns, target }: MappedField): KeyedRead {
  const isNested = field.shape.type !== 'reference';
  const refers = isNested
    ? `EXISTS (SELECT FROM jsonb_path_query(to_jsonb(${columnSql(columns[0], 'r')}), 'strict $.**') AS part WHERE part #>> '{}' = wanted.id)`
    : matchSql(columns, 'r', partsSql(columns));
  // A cascade knows no tenants, so a row that the application has let refer across them holds back a delete too.
  const rows = target && !isNested ? `${table.sql} r WHERE ${refers}` : table.rowsSql('r', refers);
  const text = `SELECT (SELECT count(*)::int FROM (SELECT FROM ${rows} LIMIT ${maxReferrersCounted}) AS referrers) AS count
    FROM ${wantedSql} ORDER BY place`;
  const locks =
    target && !isNested
      ? [
          {
            text: `SELECT ${lockRowSql(target)} AS is_free FROM ${wantedSql} ORDER BY place`,
            columns: target.key,
          },
        ]
      : [];
  return {
    statements: (ids) =>
      [...locks, { text, columns }].map((each) =>
        prepared(each.text, [
          ids,
          JSON.stringify(ids.map((id) => (isNested ? null : (keyOf(each.columns, id) ?? null)))),
        ]),
      ),
    open(results, place) {
      const parts = results.map(({ rows }) => rows[place] as { is_free?: boolean; count: number });
      if (parts.some(({ is_free }) => is_free === false)) return { kind: 'locked' };
      const counted = parts.at(-1);
      assert(counted);
      return { kind: 'found', value: counted.count };
    },
  };
}
