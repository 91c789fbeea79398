import { requestEntity } from '../../contract/link.js';
import {
  readChoice,
  readEntries,
  readOneOrMore,
  readText,
  reportWrongType,
  type Keys,
} from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import { outcomes } from '../../decision/decision.js';
import { readByOperation } from './answers.js';
import { isAbsent, readByEntity, readById, readFields, textOf } from './values.js';
import type { TestReader } from './reader.js';
import type { Expected, ExpectedCreations, ExpectedRecord } from '../test-case.js';

export function readExpected(
  keys: Keys<'expect' | 'rules' | 'message' | 'returns' | 'records' | 'created' | 'calls'>,
  reader: TestReader,
): Expected {
  return {
    outcome: readChoice(keys.expect, outcomes, 'an outcome', reader.report),
    rules: readRules(keys.rules, reader),
    message: readText(keys.message, reader.report)?.text,
    returns: readEntries(keys.returns, reader.report) ?? [],
    records: readRecords(keys.records, reader),
    created: readCreations(keys.created, reader),
    calls: keys.calls ? readCalls(keys.calls, reader) : [],
  };
}

export function readRules(tree: Tree | undefined, { report }: TestReader): string[] | undefined {
  if (tree?.kind === 'sequence' && tree.items.length === 0) return [];
  return readOneOrMore(tree, report)?.map(({ text }) => text);
}

function readRecords(tree: Tree | undefined, reader: TestReader): ExpectedRecord[] {
  return readById(tree, reader).map(([entity, { key, value }]) => {
    textOf(key, reader.idOf);
    if (value.kind === 'scalar' && !isAbsent(value)) {
      const hint = 'Write the fields to compare, `{}` if it need only exist, or `absent`.';
      reportWrongType(value, 'a record', hint, reader.report);
    }
    const fields = value.kind === 'scalar' ? 'absent' : readFields(value, entity, reader);
    return { entity, id: (idOf) => textOf(key, idOf), fields };
  });
}

function readCreations(tree: Tree | undefined, reader: TestReader): ExpectedCreations[] {
  return readByEntity(tree, reader).map(([entity, list]) => {
    if (list.kind !== 'sequence') {
      const hint = 'List the records without ids, as in `[{ amount: 5 }]`, or write `[]` for none.';
      reportWrongType(list, 'a list', hint, reader.report);
    }
    const items = list.kind === 'sequence' ? list.items : [];
    return { entity, records: items.map((item) => readFields(item, entity, reader)) };
  });
}

function readCalls(tree: Tree, reader: TestReader): ExpectedCreations[] {
  const isNone = tree.kind === 'sequence' && tree.items.length === 0;
  const listed = new Map(isNone ? [] : readByOperation(tree, 'call', reader));
  return [...reader.contract.operations.values()].map((operation) => {
    const entity = requestEntity(operation);
    return {
      entity,
      records: (listed.get(operation) ?? []).map((item) => readFields(item, entity, reader)),
    };
  });
}
