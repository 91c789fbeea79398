import { requestEntity } from '../../contract/link.js';
import { readChoice, readOneOrMore, reportWrongType, type Keys } from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import { outcomes } from '../../decision/decision.js';
import { readByOperation } from './answers.js';
import { isAbsent, readByEntity, readById, readFields } from './values.js';
import { textOf } from '../read-json.js';
import type { Reading } from './reader.js';
import type { Expected, ExpectedCreations, ExpectedRecord } from '../test-case.js';

export function readExpected(
  keys: Keys<'expect' | 'rules' | 'records' | 'created' | 'calls'>,
  reading: Reading,
): Expected {
  return {
    outcome: readChoice(keys.expect, outcomes, 'an outcome', reading.report),
    rules: readRules(keys.rules, reading),
    records: readRecords(keys.records, reading),
    created: readCreations(keys.created, reading),
    calls: keys.calls ? readCalls(keys.calls, reading) : [],
  };
}

export function readRules(tree: Tree | undefined, { report }: Reading): string[] | undefined {
  if (tree?.kind === 'sequence' && tree.items.length === 0) return [];
  return readOneOrMore(tree, report)?.map(({ text }) => text);
}

function readRecords(tree: Tree | undefined, reading: Reading): ExpectedRecord[] {
  return readById(tree, reading).map(([entity, { key, value }]) => {
    textOf(key, reading.idOf);
    if (value.kind === 'scalar' && !isAbsent(value)) {
      const hint = 'Write the fields to compare, `{}` if it need only exist, or `absent`.';
      reportWrongType(value, 'a record', hint, reading.report);
    }
    const fields = value.kind === 'scalar' ? 'absent' : readFields(value, entity, reading);
    return { entity, id: (idOf) => textOf(key, idOf), fields };
  });
}

function readCreations(tree: Tree | undefined, reading: Reading): ExpectedCreations[] {
  return readByEntity(tree, reading).map(([entity, list]) => {
    if (list.kind !== 'sequence') {
      const hint = 'List the records without ids, as in `[{ amount: 5 }]`, or write `[]` for none.';
      reportWrongType(list, 'a list', hint, reading.report);
    }
    const items = list.kind === 'sequence' ? list.items : [];
    return { entity, records: items.map((item) => readFields(item, entity, reading)) };
  });
}

function readCalls(tree: Tree, reading: Reading): ExpectedCreations[] {
  const isNone = tree.kind === 'sequence' && tree.items.length === 0;
  const listed = new Map(isNone ? [] : readByOperation(tree, 'call', reading));
  return [...reading.contract.operations.values()].map((operation) => {
    const entity = requestEntity(operation);
    return {
      entity,
      records: (listed.get(operation) ?? []).map((item) => readFields(item, entity, reading)),
    };
  });
}
