import type { Entity, Field, Shape } from '../../contract/contract.js';
import { quoted } from '../../contract/wording.js';
import { readEntries } from '../../contract/yaml/read.js';
import { booleanOf, typeOfTree, type Entry, type Scalar, type Tree } from '../../contract/yaml/tree.js';
import { JsonNumber, type Json } from '../../values/json.js';
import { inspectValue } from '../../contract/field-value.js';
import type { TestReader } from './reader.js';
import type { Deferred, FieldValues, IdOf } from '../test-case.js';

const textTypes: readonly Shape['type'][] = ['string', 'enum', 'reference'];

/** The JSON that a caller would send. The shape decides only whether `007` or `true` is text. */
export function jsonOf(tree: Tree, shape: Shape | undefined, idOf: IdOf): Json {
  const items = shape && 'items' in shape ? shape.items : undefined;
  const parts = shape?.type === 'object' ? shape.fields : undefined;
  switch (tree.kind) {
    case 'faulty':
      return null;
    case 'sequence':
      return tree.items.map((item) => jsonOf(item, items, idOf));
    case 'mapping':
      return Object.fromEntries(
        [...tree.entries].map(([name, { value }]) => [
          name,
          jsonOf(value, items ?? parts?.get(name)?.shape, idOf),
        ]),
      );
    case 'scalar': {
      const type = typeOfTree(tree);
      if (type === 'null') return null;
      if (type === 'text' || (shape && textTypes.includes(shape.type))) return textOf(tree, idOf);
      return booleanOf(tree) ?? new JsonNumber(tree.text);
    }
  }
}

export function textOf({ text, style, at }: Scalar, idOf: IdOf): string {
  return style === 'plain' && /^\$[a-z_]\w*$/i.test(text) ? idOf(text.slice(1), at) : text;
}

/** Some of a record's fields. Each must fit its type, or be `null`. */
export function readFields(tree: Tree, entity: Entity, reader: TestReader): Deferred<FieldValues> {
  const written: { readonly field: Field; readonly value: Tree }[] = [];
  for (const { key, value } of readEntries(tree, reader.report) ?? []) {
    const field = reader.find(key, entity.fields, `a field of ${quoted(entity.name)}`);
    if (!field) continue;
    const json = jsonOf(value, field.shape, reader.idOf);
    for (const { advice } of json === null ? [] : inspectValue(field.shape, json).misfits) {
      const message = `This does not fit ${quoted(`${entity.name}.${field.name}`)}.`;
      reader.report.add(value.at, { code: 'invalid_value', message, hint: `${field.name} ${advice}.` });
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
export function readByEntity(tree: Tree | undefined, reader: TestReader): [Entity, Tree][] {
  return (readEntries(tree, reader.report) ?? []).flatMap(({ key, value }): [Entity, Tree][] => {
    const entity = reader.find(key, reader.contract.entities, 'an entity of the contract');
    return entity ? [[entity, value]] : [];
  });
}

/** The entries of a mapping by entity and then by id. */
export function readById(tree: Tree | undefined, reader: TestReader): [Entity, Entry][] {
  return readByEntity(tree, reader).flatMap(([entity, records]) =>
    (readEntries(records, reader.report) ?? []).map((entry): [Entity, Entry] => [entity, entry]),
  );
}

export function isAbsent(tree: Tree): boolean {
  return tree.kind === 'scalar' && tree.text === 'absent';
}
