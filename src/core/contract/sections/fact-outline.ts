import { maxFacts } from '../bounds.js';
import type { ConnectorOperation } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readEntries, readKeys, reportMissing, type Keys } from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { checkVariableName, type DefinedNames } from './lets.js';
import { findOperation, type Operations } from './connectors.js';

/** A fact's type, with its expressions still unread. */
export interface FactOutline {
  readonly operation: ConnectorOperation;
  readonly keys: Keys<'with' | 'scope'>;
  readonly at: Location;
}

/** In the order written. */
export function readFactOutlines(
  tree: Tree | undefined,
  inputs: DefinedNames,
  operations: Operations,
  report: Report,
): Map<string, FactOutline> {
  const isReadable = readEntries(tree, report) !== undefined;
  const entries = tree?.kind === 'mapping' ? [...tree.entries.values()] : [];
  const excess = entries[maxFacts];
  if (!isReadable || excess) report.incomplete = true;
  if (excess) {
    report.add(excess.key.at, {
      code: 'too_many_facts',
      message: `An action has at most ${counted(maxFacts, 'fact')}.`,
      hint: 'Each is a request that the caller waits for. Split the action, or fetch more at once.',
    });
  }
  const facts = new Map<string, FactOutline>();
  for (const entry of entries.slice(0, maxFacts)) {
    const fact = checkVariableName(entry.key, inputs, report) && readOutline(entry, operations, report);
    if (fact) facts.set(entry.key.text, fact);
    else report.faultyNames.add(entry.key.text);
  }
  return facts;
}

function readOutline({ key, value }: Entry, operations: Operations, report: Report): FactOutline | undefined {
  const keys = readKeys(value, ['from', 'with', 'scope'], 'a fact', report);
  if (keys && !keys.from) reportMissing(key.at, 'A fact', 'from', 'psp.get_charge', report);
  const operation = findOperation(keys?.from, operations, report);
  if (!keys?.from || !operation) return undefined;
  const { endpoint, name } = operation;
  if (endpoint.type === 'http' && endpoint.method !== 'GET') {
    report.add(keys.from.at, {
      code: 'fact_not_read_only',
      message: `${quoted(name)} is a ${endpoint.method}, and a fact is fetched before anything is decided, even in a dry run.`,
      hint: 'Take the fact from a GET, or make this a `call` effect.',
    });
  }
  return { operation, keys, at: key.at };
}
