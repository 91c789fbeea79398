import { isDeepStrictEqual } from 'node:util';
import { givesWholeResult } from '../../contract/connector.js';
import type { ConnectorOperation, Fact, NamedAction, Part, Shape } from '../../contract/contract.js';
import { listed, quoted } from '../../contract/wording.js';
import { implies } from './implies.js';
import { fitsWithin } from './loosened-rules.js';

/** What `next` cannot be shown to keep of the facts of `old`, and of the operations that both use. */
export function* loosenedConnections(old: NamedAction, next: NamedAction): Generator<string> {
  for (const { name } of old.facts)
    if (!next.facts.some((fact) => fact.name === name))
      yield `The fact ${quoted(name)} is gone, and with it what it required.`;
  for (const fact of next.facts) {
    const earlier = old.facts.find(({ name }) => name === fact.name);
    if (!earlier)
      yield `The fact ${quoted(fact.name)} is new: it is fetched from ${quoted(fact.operation.name)}.`;
    else yield* loosenedFact(earlier, fact);
  }
  const before = operationsOf(old);
  for (const [name, operation] of operationsOf(next)) {
    const earlier = before.get(name);
    if (earlier) yield* changedOperation(earlier, operation);
    if (earlier && givesWholeResult(next.calls, name) && !givesWholeResult(old.calls, name))
      yield `The whole result of ${quoted(name)} is now shown to agents.`;
  }
}

/** The members, at any depth, that were marked `untrusted` and no longer are. */
export function unfenced(old: ReadonlyMap<string, Part>, next: ReadonlyMap<string, Part>): string[] {
  return [...next.values()].flatMap(({ name, shape, untrusted }) => {
    const earlier = old.get(name);
    if (!earlier || untrusted) return [];
    if (earlier.untrusted) return [name];
    return unfenced(membersOf(earlier.shape), membersOf(shape)).map((inner) => `${name}.${inner}`);
  });
}

function membersOf(shape: Shape): ReadonlyMap<string, Part> {
  if ('items' in shape) return membersOf(shape.items);
  return shape.type === 'object' ? shape.fields : new Map();
}

function operationsOf({ facts, calls }: NamedAction): Map<string, ConnectorOperation> {
  return new Map([...facts, ...calls].map(({ operation }) => [operation.name, operation]));
}

function* loosenedFact(old: Fact, next: Fact): Generator<string> {
  const name = quoted(next.name);
  if (old.operation.name !== next.operation.name)
    yield `${name} came from ${quoted(old.operation.name)}, and now comes from ${quoted(next.operation.name)}.`;
  const texts = ({ args }: Fact): string[][] => [...args].map(([key, { value }]) => [key, value.canonical]);
  if (!isDeepStrictEqual(texts(old), texts(next))) yield `The arguments of ${name} have changed.`;
  if (!implies(next.scope?.node, old.scope?.node)) yield `The scope of ${name} is gone, weaker or changed.`;
}

function* changedOperation(old: ConnectorOperation, next: ConnectorOperation): Generator<string> {
  const [was, is] = [old.connector, next.connector];
  const [connector, operation] = [quoted(is.name), quoted(next.name)];
  if (was.url !== is.url)
    yield `The URL of ${connector} was ${was.url ?? 'unstated'}, and is now ${is.url ?? 'unstated'}.`;
  if (!isDeepStrictEqual(was.minorUnits, is.minorUnits))
    yield `The units of amounts at ${connector} have changed.`;
  if (!isDeepStrictEqual(old.failedWhen, next.failedWhen))
    yield `Other answers of ${operation} now count as failures, which can give draws back.`;
  if (
    !isDeepStrictEqual(
      [was.auth, was.headers, was.idempotencyHeader],
      [is.auth, is.headers, is.idempotencyHeader],
    )
  )
    yield `The secret or the headers of ${connector} have changed.`;
  if (was.idempotent !== is.idempotent)
    yield is.idempotent
      ? `${connector} is now idempotent: a call that may have happened is sent again.`
      : `${connector} is no longer idempotent: a call that may have happened waits for a person.`;
  if (next.readOnly && !old.readOnly)
    yield `${operation} is now taken to change nothing: it may be sent again, and no fact waits for it.`;
  if (!isDeepStrictEqual(old.endpoint, next.endpoint))
    yield `The method, path, body or tool of ${operation} has changed.`;
  if (!fitsWithin(next.input, old.input)) yield `The input of ${operation} accepts values that it did not.`;
  if (!fitsWithin(next.output, old.output) || !isDeepStrictEqual(old.sources, next.sources))
    yield `What is read from the answer of ${operation} has changed.`;
  for (const { name, sensitive, agentReadable } of next.output.fields.values()) {
    const earlier = old.output.fields.get(name);
    if (earlier?.sensitive && !sensitive) yield `${quoted(name)} of ${operation} is no longer sensitive.`;
    if (agentReadable && !earlier?.agentReadable)
      yield `${quoted(name)} of ${operation} is now shown to agents even after a sensitive argument.`;
  }
  const trusted = unfenced(old.output.fields, next.output.fields);
  if (trusted.length > 0) yield `${operation} no longer marks ${listed(trusted)} as untrusted.`;
}
