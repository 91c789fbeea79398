/** The stored versions of an erased record: what they say to look for elsewhere, and their removal. */
import type { Contract, Field, Shape } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { originIn, storedOrigins } from '../../core/decision/origins/origins.js';
import { isList, isValues, own, type Value, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import type { ErasedRecord, NameSpan } from '../records/erasure-rows.js';
import { isErasureMark } from '../records/erasure-mark.js';
import { splitData, versionToday } from '../records/sealed-fields.js';
import { RecordCoverage } from './coverage.js';
import { isIdentifier, phraseOf } from './phrases.js';
import { scan } from './scan.js';
import { inTransaction } from '../postgres/in-transaction.js';

interface VersionRow {
  readonly position: string;
  readonly ordinal: number;
  readonly decision: string;
  readonly id: string;
}

export interface Search {
  /** What goes. */
  readonly coverage: RecordCoverage;
  /** What would go if every text of the record were sought. Absent if they all are. */
  readonly widest: RecordCoverage | undefined;
  readonly versions: number;
}

export class Versions {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly contract: Contract,
    private readonly record: ErasedRecord,
  ) {}

  /**
   * Only the record's identifiers are sought, and what the caller named. Its other texts may be anybody's, and an agent
   * or an outsider could choose one so as to destroy other people's data.
   */
  async search(): Promise<Search> {
    /** By phrase: whether it is an identifier. */
    const phrases = new Map<string, boolean>();
    const decisions = new Set<string>();
    const { entity, id, last, names, texts = [] } = this.record;
    const add = (found: readonly (readonly [text: string, isOwn: boolean])[]): void => {
      for (const [text, isOwn] of found) {
        const phrase = phraseOf(text);
        if (phrase) phrases.set(phrase, isOwn || phrases.get(phrase) === true);
      }
    };
    const versions = new Set<string>();
    add([[id, false]]);
    if (last) add(this.#textsOf({ entity, id, version: 0, data: last }, names[0]?.until ?? Infinity));
    for (const span of names) {
      for await (const { position, ordinal, decision, text } of this.#rows(span, '=')) {
        decisions.add(decision);
        const [data, before] = JSON.parse(text) as [Values, Values | null];
        if (!isErasureMark({ data })) versions.add(`${position}/${ordinal}`);
        for (const each of before ? [data, before] : [data])
          add(this.#textsOf({ entity: span.entity, id, version: 0, data: each }, Number(position)));
      }
    }
    for (const span of names) {
      for await (const other of phrases.size > 0 ? this.#rows(span, '<>') : []) {
        for (const text of textsIn(JSON.parse(other.text) as Value)) phrases.delete(phraseOf(text) ?? '');
        if (phrases.size === 0) break;
      }
    }
    for (const text of texts) add([[text, true]]);
    const sought = [...phrases.keys()].filter((phrase) => phrases.get(phrase));
    const covering = (some: Iterable<string>): RecordCoverage =>
      new RecordCoverage(this.contract, this.record, some, decisions);
    const widest = sought.length < phrases.size ? covering(phrases.keys()) : undefined;
    return { coverage: covering(sought), widest, versions: versions.size };
  }

  /** Returns how many there were. */
  async remove(erasure: number): Promise<number> {
    const { pool } = this.database;
    const { entity, id, names } = this.record;
    const isGone = 'NOT EXISTS (SELECT FROM records WHERE entity = $1 AND id = $2)';
    // A publish that was given up leaves its rows until the next one.
    await pool.query(
      `DELETE FROM staged_records WHERE id = $2 AND source = ANY ($3) AND migration IS DISTINCT FROM $4
         AND split_part(migration, '/', 1)::bigint <= $5 AND ${isGone}`,
      [entity, id, names.map((each) => each.entity), this.contract.ledger?.migration?.id, erasure],
    );
    // The writer cannot work out the terms of an entity that the contract lacks.
    if (!this.contract.entities.has(entity))
      await pool.query(`DELETE FROM record_terms WHERE term > $1 || '.' AND term < $1 || '/' AND id = $2`, [
        entity,
        id,
      ]);

    let count = 0;
    for (const span of names) {
      for (;;) {
        // Citus keeps what the function sets for the trigger only within a transaction block.
        const { rows } = await inTransaction(pool, (client) =>
          client.query<{ removed: number }>('SELECT erase_versions($1, $2, $3, $4) AS removed', [
            erasure,
            span.entity,
            span.from,
            span.until,
          ]),
        );
        if (!rows[0]?.removed) break;
        count += rows[0].removed;
      }
    }
    return count;
  }

  /** The versions of this record, or of all others of its entity. One that moves meanwhile may come twice, but is not missed. */
  async *#rows(
    { entity, from, until }: NameSpan,
    id: '=' | '<>',
  ): AsyncGenerator<VersionRow & { text: string }> {
    const [isRecord, isInSpan] = [`entity = $1 AND id ${id} $2`, 'position >= $3 AND position < $4'];
    const values = [entity, this.record.id, from, until];
    // A page that skipped the records with no first version could take the whole entity to fill.
    const records = scan<VersionRow>(this.database, {
      from: 'records',
      keys: ['id'],
      columns: ['position', 'ordinal', 'decision'],
      text: `CASE WHEN ${isInSpan} THEN jsonb_build_array(data, NULL)::text END`,
      where: isRecord,
      values,
    });
    for await (const row of records) if (row.text !== '') yield row;
    yield* scan<VersionRow>(this.database, {
      from: 'past_changes',
      keys: ['id', 'position', 'ordinal'],
      columns: ['decision'],
      text: 'jsonb_build_array(data, before)::text',
      where: `${isRecord} AND ${isInSpan}`,
      values,
    });
  }

  /** Each text of one version, and whether it is an identifier. What a binding copied into it is left out. */
  #textsOf(row: StoredRecord, position: number): (readonly [string, boolean])[] {
    const { clear, sealed } = splitData(this.keyring, row);
    const data = { ...clear, ...sealed };
    const today = versionToday(this.keyring, this.contract, row, position);
    const fields = [...(this.contract.entities.get(today?.entity ?? '')?.fields.values() ?? [])];
    const valueOf = ({ name }: Field): Value | undefined => own(today?.data ?? {}, name);
    const borrowed = new Set(
      fields.flatMap((field) =>
        field.bind
          ? textsIn(valueOf(field))
          : [...choicesIn(field.shape, valueOf(field)), ...textsIn(field.defaultValue)],
      ),
    );
    const untrusted = new Set(
      textsIn([
        ...Object.keys(storedOrigins(data) ?? {}).flatMap((name) => own(data, name) ?? []),
        ...fields.flatMap((field) => (originIn(today?.data ?? {}, field) ? (valueOf(field) ?? []) : [])),
      ]),
    );
    const secret = new Set(
      textsIn([sealed, ...fields.flatMap((field) => (field.sensitive ? (valueOf(field) ?? []) : []))]),
    );
    return textsIn(data)
      .filter((text) => !borrowed.has(text))
      .map((text) => [text, !untrusted.has(text) && isIdentifier(text, secret.has(text))]);
  }
}

/** A member whose name starts with `$` is the store's own. */
function textsIn(value: Value | undefined): string[] {
  if (typeof value === 'string') return [value];
  if (isList(value)) return value.flatMap(textsIn);
  return isValues(value)
    ? Object.entries(value).flatMap(([name, member]) => (name.startsWith('$') ? [] : textsIn(member)))
    : [];
}

/** The references and enum values, which say nothing of this record alone. */
function choicesIn(shape: Shape, value: Value | undefined): string[] {
  if (shape.type === 'reference' || shape.type === 'enum') return textsIn(value);
  if (shape.type === 'object' && isValues(value))
    return [...shape.fields.values()].flatMap((part) => choicesIn(part.shape, own(value, part.name)));
  if (!('items' in shape)) return [];
  const items = isList(value) ? value : isValues(value) ? Object.values(value) : [];
  return items.flatMap((item) => choicesIn(shape.items, item));
}
