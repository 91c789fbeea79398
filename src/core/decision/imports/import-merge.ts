import { hash } from 'node:crypto';
import type { Entity } from '../../contract/contract.js';
import {
  convert,
  earlierName,
  memberConversion,
  type Conversion,
} from '../../contract/evolution/renaming.js';
import { own, type Value, type Values } from '../../values/value.js';
import type { JsonObject } from '../../values/json.js';
import { canonicalJson } from '../../values/canonical.js';
import { readValue } from '../../contract/field-value.js';
import type { StoredRecord } from '../proposal.js';

/*
 * A three-way merge for each field: what the row says, what the record holds, and what the last import said.
 * Say a file gave a balance of 400, and an agent has spent it. The same file then leaves the 0 alone, and one
 * that says 500 is in conflict. To an importer that has given a field before, another importer's value is such a change too.
 */

export interface Row {
  readonly id: string;
  readonly input: JsonObject;
  readonly unset: readonly string[];
  /** It only creates a record that there never was. */
  readonly if_new?: boolean;
}

/** Digests by field name. A field that is left out had no value. Unsealed, a short value could be guessed from one. */
export type Digests = Readonly<Record<string, string>>;

/** What a record's fields are compared with, to tell who has changed them. */
export interface Baseline {
  readonly digests: Digests;
  /** What each subject that has imported the record gave last. */
  readonly byImporter?: Readonly<Record<string, Digests>>;
  /** No import has noted any, so they are of the record as it was created. `by` is who gave those values, if anyone did. */
  readonly creation?: { readonly by: string | null };
}

export interface Merge {
  /** The row, less the fields that are kept. */
  readonly row: Row;
  readonly changesRecord: boolean;
  /** Something else has changed them, and the file has not. */
  readonly kept: readonly string[];
  /** Both have changed them, to different values. */
  readonly conflicts: readonly string[];
  /** The baseline once the row is written. */
  readonly digests: Digests;
}

const noValue = '';
/** Marks a digest that a file may well have given. It is enough to leave a field alone, and never to replace it. */
const presumedMark = '~';

export function digestsOf(data: Values): Digests {
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, digestOf(value)]));
}

/** The digest of each of the entity's fields, as `importer` may rely on them. */
export function baseOf(
  { fields }: Entity,
  baseline: Baseline | null,
  record: StoredRecord | null,
  importer: string,
): Digests {
  const { digests, creation } = baseline ?? {
    digests: digestsOf(record?.data ?? {}),
    creation: { by: null },
  };
  return Object.fromEntries(
    [...fields.keys()].map((name) => {
      const digest = own(digests, name) ?? noValue;
      // Once it has been updated, a value may have come back to where it began, and someone else may rely on that.
      const isAsCreated = record?.version === 1 && (creation?.by === importer || digest === noValue);
      return [name, !creation || isAsCreated ? digest : presumedMark + digest];
    }),
  );
}

/**
 * `overwrite` takes every value of the row. `blind` never compares one with what is stored, since the
 * answer would confirm a guess: any field that has changed since is then a conflict.
 */
export function mergeRow(
  entity: Entity,
  row: Row,
  { data }: StoredRecord,
  { base, ownLast }: { readonly base: Digests; readonly ownLast: Digests },
  { overwrite, blind }: { readonly overwrite: boolean; readonly blind: boolean },
): Merge {
  const digests = { ...base };
  const kept: string[] = [];
  const conflicts: string[] = [];
  let changesRecord = blind;
  for (const [name, given] of givenDigests(entity, row)) {
    const current = digestOf(own(data, name));
    const last = own(ownLast, name) ?? base[name];
    const isUntouched = current === base[name] && current === last;
    if (given === undefined) {
      changesRecord = true;
    } else if (overwrite || isUntouched || (!blind && given === current)) {
      changesRecord ||= given !== current;
      digests[name] = given;
    } else {
      (!blind && (given === last || isAsBefore(given, base[name])) ? kept : conflicts).push(name);
    }
  }
  const input = Object.fromEntries(Object.entries(row.input).filter(([name]) => !kept.includes(name)));
  const unset = row.unset.filter((name) => !kept.includes(name));
  return { row: { id: row.id, input, unset }, changesRecord, kept, conflicts, digests };
}

/** The row says nothing that the last import did not. */
export function repeatsBase(entity: Entity, row: Row, base: Digests): boolean {
  return [...givenDigests(entity, row)].every(([name, given]) => isAsBefore(given, own(base, name)));
}

/** What an importer has given, once this row is among it. */
export function digestsGiven(entity: Entity, row: Row, ownLast: Digests): Digests {
  const digests = { ...ownLast };
  for (const [name, given] of givenDigests(entity, row)) if (given !== undefined) digests[name] = given;
  return digests;
}

/** What the import's own write changed, through a binding too, is not someone else's change. */
export function digestsAfter(
  { fields }: Entity,
  digests: Digests,
  { data, before = {} }: { readonly data: Values; readonly before?: Values },
): Digests {
  const after = { ...digests };
  for (const name of fields.keys()) {
    const digest = digestOf(own(data, name));
    if (digest !== digestOf(own(before, name))) after[name] = digest;
  }
  return after;
}

/** A baseline under the next contract's names. What the migration changes in a record is not someone else's change. */
export function migrateBaseline(
  { digests, byImporter, creation }: Baseline,
  conversion: Conversion,
  record?: { readonly before: Values; readonly after: Values },
): Baseline {
  const migrated = (earlier: Digests, isWhole: boolean): Digests => {
    const later: Record<string, string> = convert({ names: conversion.names }, { ...earlier });
    const pairsOf = (name: string): (Value | undefined)[][] => [
      ...Object.entries(memberConversion(conversion, name).values ?? {}),
      ...(record ? [[own(record.before, earlierName(conversion, name) ?? ''), own(record.after, name)]] : []),
    ];
    const names = new Set([...Object.keys(later), ...(isWhole ? Object.keys(record?.after ?? {}) : [])]);
    return Object.fromEntries(
      [...names].map((name) => {
        const digest = own(later, name) ?? noValue;
        const mark = digest.startsWith(presumedMark) ? presumedMark : '';
        const pair = pairsOf(name).find(([old]) => mark + digestOf(old) === digest);
        return [name, pair ? mark + digestOf(pair[1]) : digest];
      }),
    );
  };
  const importers = Object.entries(byImporter ?? {}).map(
    ([id, given]) => [id, migrated(given, false)] as const,
  );
  return {
    digests: migrated(digests, true),
    byImporter: byImporter && Object.fromEntries(importers),
    creation,
  };
}

function isAsBefore(given: string | undefined, base: string | undefined): boolean {
  return given !== undefined && (base === given || base === presumedMark + given);
}

/** `undefined` for what is no value of a field, which is left for `decide()` to refuse. */
function givenDigests({ fields }: Entity, { input, unset }: Row): Map<string, string | undefined> {
  const given = new Map<string, string | undefined>(
    unset.map((name) => [name, fields.has(name) ? noValue : undefined]),
  );
  for (const [name, json] of Object.entries(input)) {
    const field = fields.get(name);
    if (field && json === null) continue;
    const value = field && !given.has(name) ? readValue(field.shape, json) : undefined;
    given.set(name, value === undefined ? undefined : digestOf(value));
  }
  return given;
}

/** These are stored, so the way that they are made must not change. */
function digestOf(value: Value | undefined): string {
  return value === undefined ? noValue : hash('sha256', canonicalJson(value), 'base64url').slice(0, 22);
}
