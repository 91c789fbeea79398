/** The stored versions of an erased record: what they say to look for elsewhere, and their removal. */
import type { Contract, Shape } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { isList, isValues, own, type Value, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import type { ErasedRecord, NameSpan } from '../records/erasure-rows.js';
import { splitData, versionToday } from '../records/sealed-fields.js';
import { RecordCoverage } from './coverage.js';
import { phraseOf } from './phrases.js';
import { scan } from './scan.js';

interface VersionRow {
  readonly position: string;
  readonly decision: string;
  readonly id: string;
}

export class Versions {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly contract: Contract,
    private readonly record: ErasedRecord,
  ) {}

  /** It seeks the record's own texts: none that a binding copied into it, nor one that another record of its entity has had. */
  async coverage(): Promise<RecordCoverage> {
    const [phrases, decisions] = [new Set<string>(), new Set<string>()];
    const { entity, id, last } = this.record;
    const add = (row: StoredRecord, position: number): void => {
      const { clear, sealed } = splitData(this.keyring, row);
      const today = versionToday(this.keyring, this.contract, row, position);
      const borrowed = new Set(today && this.#borrowedTexts(today));
      for (const text of textsIn({ ...clear, ...sealed })) {
        const phrase = borrowed.has(text) ? undefined : phraseOf(text);
        if (phrase) phrases.add(phrase);
      }
    };
    if (last) add({ entity, id, version: 0, data: last }, this.record.names[0]?.until ?? Infinity);
    for (const span of this.record.names) {
      for await (const { position, decision, text } of this.#rows(span, '=')) {
        decisions.add(decision);
        for (const data of JSON.parse(text) as (Values | null)[])
          if (data) add({ entity: span.entity, id, version: 0, data }, Number(position));
      }
    }
    for (const span of this.record.names) {
      for await (const other of phrases.size > 0 ? this.#rows(span, '<>') : []) {
        for (const text of textsIn(JSON.parse(other.text) as Value)) phrases.delete(phraseOf(text) ?? '');
        if (phrases.size === 0) break;
      }
    }
    return new RecordCoverage(this.contract, this.record, phrases, decisions);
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
        const { rows } = await pool.query<{ removed: number }>(
          'SELECT erase_versions($1, $2, $3, $4) AS removed',
          [erasure, span.entity, span.from, span.until],
        );
        if (!rows[0]?.removed) break;
        count += rows[0].removed;
      }
    }
    return count;
  }

  /** The versions of this record, or of all others of its entity. */
  #rows({ entity, from, until }: NameSpan, id: '=' | '<>'): AsyncGenerator<VersionRow & { text: string }> {
    return scan<VersionRow>(this.database, {
      from: 'changes',
      keys: ['id', 'position', 'ordinal'],
      columns: ['decision'],
      text: 'jsonb_build_array(data, before)::text',
      where: `entity = $1 AND id ${id} $2 AND position >= $3 AND position < $4`,
      values: [entity, this.record.id, from, until],
    });
  }

  #borrowedTexts({ entity, data }: StoredRecord): string[] {
    return [...(this.contract.entities.get(entity)?.fields.values() ?? [])].flatMap(
      ({ name, shape, bind, defaultValue }) => {
        const value = own(data, name);
        return bind ? textsIn(value) : [...choicesIn(shape, value), ...textsIn(defaultValue)];
      },
    );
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
