import { quoted } from '../../contract/wording.js';
import { readChoice, readEntries, reportMissing, type Keys } from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import type { Identity } from '../../decision/actor.js';
import { queryRefusals } from '../../query/run-query.js';
import { resultEntity } from '../query-step.js';
import type { Act, ExpectedAnswer, IdOf, QueryAct } from '../test-case.js';
import type { Entity } from '../../contract/contract.js';
import type { TestReader } from './reader.js';
import { jsonOf, readFields, textOf } from './values.js';

/** A step that runs a query. Its `expect` is the items in order, each an id or some of its fields with `id`, or else a refusal. */
export function readQueryAct(
  keys: Keys<'query' | 'input' | 'expect'>,
  identity: Identity | undefined,
  reader: TestReader,
): Act | undefined {
  const query = reader.find(keys.query, reader.contract.queries, 'a query of the contract');
  const entity = query && reader.contract.entities.get(query.entity);
  if (!query || !entity) return undefined;
  const entries = readEntries(keys.input, reader.report) ?? [];
  for (const { key } of entries) reader.find(key, query.input, `an input of ${quoted(query.name)}`);
  const input: QueryAct['input'] = (idOf) =>
    Object.fromEntries(
      entries.map(({ key, value }) => [key.text, jsonOf(value, query.input.get(key.text)?.shape, idOf)]),
    );
  input(reader.idOf);
  const expected = keys.expect && readAnswer(keys.expect, resultEntity(entity, query), reader);
  return identity && expected && { kind: 'query', identity, name: query.name, input, expected };
}

function readAnswer(tree: Tree, entity: Entity, reader: TestReader): ExpectedAnswer | undefined {
  if (tree.kind !== 'sequence') {
    const refusal = readChoice(tree, queryRefusals, 'a list of items, or a refusal', reader.report);
    return refusal && { refusal };
  }
  const items = tree.items.flatMap((item) => {
    const isWhole = item.kind === 'mapping';
    if (isWhole && !item.entries.has('id')) reportMissing(item.at, 'This item', 'id', '<id>', reader.report);
    const id = reader.scalar(isWhole ? item.entries.get('id')?.value : item, 'an id');
    if (!id) return [];
    textOf(id, reader.idOf);
    const fields = isWhole
      ? readFields(
          { ...item, entries: new Map([...item.entries].filter(([name]) => name !== 'id')) },
          entity,
          reader,
        )
      : () => new Map();
    return [{ id: (idOf: IdOf) => textOf(id, idOf), fields }];
  });
  return { entity, items };
}
