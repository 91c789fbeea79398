import { suggestion } from '../../expression/suggest.js';
import { defaultCallTimeoutMs, maxCallTimeoutMs } from '../bounds.js';
import type { Connector, ConnectorOperation } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import {
  readBoolean,
  readChoice,
  readDurationMs,
  readEntries,
  readKeys,
  readProse,
  readText,
  reportMissing,
} from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { readMinorUnits } from './connector-conventions.js';
import { readHeaders } from './connector-headers.js';
import { readOperation } from './connector-operation.js';
import { readUrl } from './connector-url.js';
import { checkName } from './names.js';
import type { TypeReader } from './type-reader.js';

/** By full name. */
export type Operations = ReadonlyMap<string, ConnectorOperation>;

const connectorKeys = [
  'description',
  'type',
  'url',
  'auth',
  'headers',
  'idempotent',
  'idempotency_header',
  'timeout',
  'minor_units',
  'operations',
] as const;

export function readConnectors(entries: readonly Entry[], types: TypeReader, report: Report): Operations {
  return new Map(
    entries.flatMap((entry) => readConnector(entry, types, report)).map((each) => [each.name, each]),
  );
}

function readConnector({ key, value }: Entry, types: TypeReader, report: Report): ConnectorOperation[] {
  checkName(key, 'a connector', undefined, report);
  const keys = readKeys(value, connectorKeys, 'a connector', report);
  if (!keys) {
    report.faultyNames.add(key.text);
    return [];
  }
  if (!keys.type) reportMissing(key.at, 'A connector', 'type', 'http', report);
  const type = readChoice(keys.type, ['http', 'mcp'], 'a type of connector', report);
  const url = readUrl(keys.url, report);
  const minorUnits = readMinorUnits(keys.minor_units, report);
  const description = readProse(keys.description, report);
  const connector: Connector = {
    name: key.text,
    ...(description && { description }),
    // An operation's path brings its own slash.
    ...(url && { url: type === 'http' ? url.replace(/\/$/, '') : url }),
    ...readHeaders(keys, report),
    idempotent: readBoolean(keys.idempotent, report) ?? false,
    timeoutMs: readDurationMs(keys.timeout, maxCallTimeoutMs, report) ?? defaultCallTimeoutMs,
    ...(minorUnits && { minorUnits }),
  };

  const entries = readEntries(keys.operations, report);
  if (entries?.length === 0) {
    const example =
      type === 'mcp' ? '{ search: { tool: search } }' : '{ ping: { method: GET, path: /ping } }';
    reportMissing(key.at, 'A connector', 'operations', example, report);
  }
  if (!type || !entries?.length) {
    report.faultyNames.add(key.text);
    return [];
  }
  return entries.flatMap((entry) => {
    const operation = readOperation(entry, connector, type, types, report);
    if (!operation) report.faultyNames.add(`${key.text}.${entry.key.text}`);
    return operation ?? [];
  });
}

/** The operation that a fact's `from` or an effect's `call` names. */
export function findOperation(
  tree: Tree | undefined,
  operations: Operations,
  report: Report,
): ConnectorOperation | undefined {
  const name = readText(tree, report);
  if (!name) return undefined;
  const operation = operations.get(name.text);
  const [connector = ''] = name.text.split('.');
  if (operation || report.mayBeDefined(name.text) || report.mayBeDefined(connector)) return operation;
  report.add(name.at, {
    code: 'unknown_operation',
    message: `No connector has the operation ${quoted(name.text)}.`,
    hint:
      operations.size > 0
        ? suggestion(name.text, operations.keys())
        : 'Declare it under `connectors`, and name it like `psp.refund`.',
  });
  return undefined;
}
