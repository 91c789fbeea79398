import { placeOf, requestOf, type Connector, type ConnectorOperation } from '../../contract/connector.js';
import type { Contract, Shape } from '../../contract/contract.js';
import { isList, isValues, own, type Value, type Values } from '../../values/value.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Call } from '../proposal.js';

/*
 * A fact does not show a call that has not reached the other system yet. So facts and calls both have
 * subjects, which name the things over there that they are about, and a fact is out of date while a call
 * shares one with it. Subjects are plain values such as an invoice's id, with no connector or operation in
 * them: they match across actions, and no rename changes them. A chance match only makes a proposal wait.
 *
 * Unequal ids show that two things differ only if both were looked up in the same way: one payment may be `ch_1`
 * as a charge and `pi_1` as an intent. So a call also has its proposal's lookups as a subject, and a proposal
 * waits for the calls that rest on other lookups in the same system.
 */

/** A call that names more is taken to be about everything in its system. */
const maxSubjectsPerCall = 100;

/** A fact that was fetched for a proposal. */
export interface FactSubjects {
  /** The contract's names for the system that it came from. The operator may have put several at one address. */
  readonly systems: readonly string[];
  readonly subjects: readonly string[];
  readonly lookup: string;
  /** For each action that calls this system, the lookups that it makes there. */
  readonly callers: readonly (readonly string[])[];
}

export const callUnderWay = {
  stage: 'param_binding',
  rule: 'call_under_way',
  message:
    'An earlier call to the other system about the same thing has not ended, so what that system reports may be out of date. Nothing was done. Try again once it has ended.',
} as const;

/** `locate` gives the origin that a connector's requests really go to, or its command. */
export function subjectsOfFact(
  contract: Contract,
  operation: ConnectorOperation,
  args: Values,
  answer: Values,
  locate: (connector: Connector) => string | undefined,
): FactSubjects {
  const origin = locate(operation.connector) ?? systemOf(operation.connector);
  const connectors = new Set([...contract.operations.values()].map(({ connector }) => connector));
  const there = [operation.connector, ...[...connectors].filter((connector) => locate(connector) === origin)];
  const systems = [...new Set(there.map(systemOf))];
  const source = { systems, lookup: lookupOf(operation), callers: callersOf(contract, systems) };
  const asked = namesIn(operation.input, args);
  const id = own(answer, 'id');
  // Beside an id, one of several arguments is likely to be shared by many things, as an account is.
  if (typeof id === 'string')
    return { ...source, subjects: [folded(id), ...(asked.length === 1 ? asked : [])] };
  // Two spellings may name one thing, and then they get one answer.
  const sameAnswer = canonicalJson([origin, answer]);
  return { ...source, subjects: [...(asked.length > 0 ? asked : [`The whole of ${origin}`]), sameAnswer] };
}

/** The subjects by which a call can outdate these facts. */
export function subjectsRead(readings: readonly FactSubjects[]): string[] {
  const all = readings.flatMap(({ systems, subjects, callers }) => {
    const ours = readings
      .filter((each) => each.systems.some((system) => systems.includes(system)))
      .map(({ lookup }) => lookup);
    const unlike = callers.filter((theirs) => !includesAll(ours, theirs) && !includesAll(theirs, ours));
    return [...systems.map(anythingAt), ...subjects, ...unlike.map(restingOn)];
  });
  return [...new Set(all)];
}

/** What its arguments name, and whatever its decision read from the same system. A read outdates nothing. */
export function subjectsOfCall(
  { operations }: Contract,
  call: Call,
  readings: readonly FactSubjects[],
): string[] {
  const operation = operations.get(call.operation);
  if (!operation || operation.readOnly) return [];
  const system = systemOf(operation.connector);
  const read = readings.filter((reading) => reading.systems.includes(system));
  const subjects = [
    ...new Set([...namesIn(operation.input, call.args), ...read.flatMap((each) => each.subjects)]),
  ];
  if (subjects.length > maxSubjectsPerCall) return [anythingAt(system)];
  return read.length > 0 ? [...subjects, restingOn(read.map(({ lookup }) => lookup))] : subjects;
}

/** The request, and the parts of its answer by which one thing is told from another. */
function lookupOf(operation: ConnectorOperation): string {
  const { fields } = operation.output;
  const places = (fields.has('id') ? ['id'] : [...fields.keys()]).map((name) => placeOf(operation, name));
  const { url, name } = operation.connector;
  return `${url === undefined ? name : ''}${requestOf(operation)} ${places.sort().join()}`;
}

function callersOf({ actions }: Contract, systems: readonly string[]): string[][] {
  const isThere = ({ operation }: { operation: ConnectorOperation }): boolean =>
    systems.includes(systemOf(operation.connector));
  return [...actions.values()].flatMap((action) =>
    action.kind === 'named' && action.calls.some((call) => isThere(call) && !call.operation.readOnly)
      ? [action.facts.filter(isThere).map(({ operation }) => lookupOf(operation))]
      : [],
  );
}

function includesAll(lookups: readonly string[], others: readonly string[]): boolean {
  return others.every((lookup) => lookups.includes(lookup));
}

function restingOn(lookups: readonly string[]): string {
  return `Resting on ${JSON.stringify([...new Set(lookups)].sort())}`;
}

/** No name is folded to this, since it has capitals. */
function anythingAt(system: string): string {
  return `Anything at ${system}`;
}

/** Which system a connector is, as far as the contract says. */
function systemOf({ url, name }: Connector): string {
  return url === undefined ? name : new URL(url).origin;
}

/** The values whose types can name a thing. Amounts, times and choices cannot. */
function namesIn(shape: Shape, value: Value | undefined): string[] {
  if (typeof value === 'string')
    return ['string', 'integer', 'reference'].includes(shape.type) ? [folded(value)] : [];
  if (shape.type === 'list' && isList(value)) return value.flatMap((item) => namesIn(shape.items, item));
  if (!isValues(value)) return [];
  if (shape.type === 'map')
    return Object.entries(value).flatMap(([key, item]) => [folded(key), ...namesIn(shape.items, item)]);
  if (shape.type !== 'object') return [];
  return [...shape.fields.values()].flatMap((part) => namesIn(part.shape, own(value, part.name)));
}

/** Other systems often ignore case, spaces and leading zeros. */
function folded(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/^0+(?=\d)/, '');
}
