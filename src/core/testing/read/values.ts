import type { Entity, Field } from '../../contract/contract.js';
import { quoted } from '../../contract/wording.js';
import { readEntries } from '../../contract/yaml/read.js';
import type { Entry, Tree } from '../../contract/yaml/tree.js';
import { inspectValue } from '../../decision/stages/field-value.js';
import { jsonOf } from '../read-json.js';
import type { Reading } from './reader.js';
import type { Deferred, FieldValues } from '../test-case.js';

/** Some of a record's fields. Each must fit its type, or be `null`. */
export function readFields(tree: Tree, entity: Entity, reading: Reading): Deferred<FieldValues> {
  const written: { readonly field: Field; readonly value: Tree }[] = [];
  for (const { key, value } of readEntries(tree, reading.report) ?? []) {
    const field = reading.find(key, entity.fields, `a field of ${quoted(entity.name)}`);
    if (!field) continue;
    const json = jsonOf(value, field.shape, reading.idOf);
    for (const { advice } of json === null ? [] : inspectValue(field.shape, json).misfits) {
      const message = `This does not fit ${quoted(`${entity.name}.${field.name}`)}.`;
      reading.report.add(value.at, { code: 'invalid_value', message, hint: `${field.name} ${advice}.` });
    }
    written.push({ field, value });
  }
  return (idOf) =>
    new Map(
      written.map(({ field: { name, shape }, value }) => {
        const json = jsonOf(value, shape, idOf);
        return [name, json === null ? undefined : inspectValue(shape, json).value];
      }),
    );
}

/** The entries of a mapping by entity. */
export function readByEntity(tree: Tree | undefined, reading: Reading): [Entity, Tree][] {
  return (readEntries(tree, reading.report) ?? []).flatMap(({ key, value }): [Entity, Tree][] => {
    const entity = reading.find(key, reading.contract.entities, 'an entity of the contract');
    return entity ? [[entity, value]] : [];
  });
}

/** The entries of a mapping by entity and then by id. */
export function readById(tree: Tree | undefined, reading: Reading): [Entity, Entry][] {
  return readByEntity(tree, reading).flatMap(([entity, records]) =>
    (readEntries(records, reading.report) ?? []).map((entry): [Entity, Entry] => [entity, entry]),
  );
}

export function isAbsent(tree: Tree): boolean {
  return tree.kind === 'scalar' && tree.text === 'absent';
}
