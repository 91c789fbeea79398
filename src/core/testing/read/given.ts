import type { Entity } from '../../contract/contract.js';
import type { Location } from '../../contract/diagnostic.js';
import { referencesIn } from '../../contract/references.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';
import { typeOfTree, type Tree } from '../../contract/yaml/tree.js';
import type { StoredRecord } from '../../decision/decision.js';
import { recordKey } from '../../decision/state/state.js';
import { isRecordId } from '../../decision/state/term.js';
import { maxIdCharacters } from '../../expression/bounds.js';
import { closest } from '../../expression/suggest.js';
import type { Value } from '../../values/value.js';
import { isAbsent, readById, readFields } from './values.js';
import type { TestReader } from './reader.js';
import type { FieldValues } from '../test-case.js';

interface GivenRecord {
  readonly entity: Entity;
  readonly id: string;
  readonly at: Location;
  readonly fields: FieldValues;
  /** The fields that were written as something other than `null`, even if it did not fit. */
  readonly places: ReadonlyMap<string, Location>;
}

/** By `recordKey`. */
export type Given = ReadonlyMap<string, GivenRecord>;

/** The inherited records, with those of `tree` laid over them. */
export function readGiven(tree: Tree | undefined, inherited: Given, reader: TestReader): Given {
  const given = new Map(inherited);
  for (const [entity, { key, value }] of readById(tree, reader)) {
    const { text: id, at } = key;
    const place = recordKey(entity.name, id);
    if (!isRecordId(id)) {
      const hint = `Use 1 to ${maxIdCharacters} characters, none of them a control character.`;
      reader.report.add(at, { code: 'invalid_value', message: 'This cannot be an id.', hint });
    }
    if (isAbsent(value)) {
      if (given.delete(place)) continue;
      const message = `The file gives no ${entity.name} ${quoted(id)} to leave out.`;
      reader.report.add(at, {
        code: 'unknown_name',
        message,
        hint: 'Correct the id, or remove this entry.',
      });
      continue;
    }
    const base = given.get(place);
    const fields = new Map([...(base?.fields ?? []), ...readFields(value, entity, reader)(reader.idOf)]);
    const places = new Map(base?.places);
    for (const [name, entry] of value.kind === 'mapping' ? value.entries : []) {
      const meant = entity.fields.has(name) ? name : (closest(name, entity.fields.keys()) ?? name);
      if (typeOfTree(entry.value) === 'null') places.delete(meant);
      else places.set(meant, entry.value.at);
    }
    given.set(place, { entity, id, at, fields, places });
  }
  return given;
}

/** Reports what the service could not have stored: a missing field, or a reference to nothing. */
export function storedRecordsOf(given: Given, report: Pick<Report, 'add'>): StoredRecord[] {
  return [...given.values()].map(({ entity, id, at, fields, places }) => {
    const data: [string, Value][] = [];
    for (const { name, shape, optional, defaultValue } of entity.fields.values()) {
      const value = fields.get(name) ?? defaultValue;
      if (value !== undefined) data.push([name, value]);
      if (!optional && defaultValue === undefined && !places.has(name)) {
        const message = `The ${entity.name} ${quoted(id)} needs ${quoted(name)}.`;
        const hint = 'A given record has every required field, bound ones too.';
        report.add(at, { code: 'missing_key', message, hint });
      }
      for (const target of referencesIn(shape, value)) {
        if (given.has(recordKey(target.entity, target.id))) continue;
        const message = `No ${target.entity} ${quoted(target.id)} is given.`;
        const hint = `Correct the id, or add that record under \`given\` and \`${target.entity}\`.`;
        report.add(places.get(name) ?? at, { code: 'unknown_name', message, hint });
      }
    }
    return { entity: entity.name, id, version: 1, data: Object.fromEntries(data) };
  });
}
