import type { ConnectorOperation } from '../../contract/contract.js';
import { requestEntity } from '../../contract/link.js';
import { listed, quoted } from '../../contract/wording.js';
import { readEntries, readItems, readKeys, reportMissing } from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import { readOutput } from '../../decision/calls/connector-output.js';
import { isAbsent, jsonOf, readFields } from './values.js';
import type { TestReader } from './reader.js';
import type { Answer } from '../test-case.js';

/** In the order written. */
export function readAnswers(tree: Tree | undefined, reader: TestReader): Answer[] {
  return readByOperation(tree, 'answer', reader).flatMap(([operation, items]) =>
    items.flatMap((item) => readAnswer(item, operation, reader) ?? []),
  );
}

/** The lists of a mapping by operation. */
export function readByOperation(
  tree: Tree | undefined,
  noun: string,
  reader: TestReader,
): [ConnectorOperation, readonly Tree[]][] {
  const { contract, report } = reader;
  return (readEntries(tree, report) ?? []).flatMap(({ key, value }) => {
    const operation = reader.find(key, contract.operations, 'an operation of the contract');
    return operation ? [[operation, readItems(value, noun, report)]] : [];
  });
}

function readAnswer(tree: Tree, operation: ConnectorOperation, reader: TestReader): Answer | undefined {
  const { report } = reader;
  const keys = readKeys(tree, ['with', 'answer'], 'an answer', report);
  if (keys && !keys.answer) reportMissing(tree.at, 'This', 'answer', '{ id: ch_1 }', report);
  if (!keys?.answer) return undefined;
  const { answer } = keys;
  const request = requestEntity(operation);
  const args: Answer['args'] = keys.with ? readFields(keys.with, request, reader) : () => new Map();
  if (isAbsent(answer)) return { request, args, body: () => undefined };

  const body: Answer['body'] = (idOf) => jsonOf(answer, operation.output, idOf);
  // An answer that does not fit denies, so a test that expects a denial would pass for the wrong reason.
  if (!readOutput(operation, body(reader.idOf))) {
    const unfit = [...operation.output.fields].flatMap(([name, part]) => {
      const source = operation.sources.get(name) ?? [name];
      const output = { ...operation.output, fields: new Map([[name, part]]) };
      const alone = { ...operation, output, sources: new Map([[name, source]]) };
      return readOutput(alone, body(reader.idOf)) ? [] : source.join('.');
    });
    report.add(answer.at, {
      code: 'invalid_value',
      message: `This does not fit the output of ${quoted(operation.name)}.`,
      hint: `Add or correct ${listed(unfit)}. For a fetch that fails, write \`answer: absent\`.`,
    });
  }
  return { request, args, body };
}
