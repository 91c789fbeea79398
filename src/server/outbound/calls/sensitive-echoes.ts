import { sensitiveArguments } from '../../../core/analysis/checks/check-sensitive.js';
import type { ConnectorOperation, Contract, Output, Shape } from '../../../core/contract/contract.js';
import { readOutput } from '../../../core/decision/calls/connector-output.js';
import { originsIn } from '../../../core/decision/origins/origins.js';
import { plainPartsIn } from '../../../core/decision/origins/plain-parts.js';
import { presentValue } from '../../../core/decision/present.js';
import type { PlainParts } from '../../../core/fence/fence.js';
import { isList, isValues, own, type Value, type Values } from '../../../core/values/value.js';
import type { Json } from '../../../core/values/json.js';
import type { CallResponse } from '../../../store/calls/call-results.js';
import { withheldText, type CallStatus } from '../../../store/calls/call-rows.js';

/*
 * Another system can regroup, encode, split or re-type what it was sent, so no search finds every echo.
 * A call that was sent a sensitive value keeps only the outputs whose type has no room for it.
 */

const booleanSpellings = ['true', 'false', 'yes', 'no', '1', '0'];
/** Booleans and enums that together have this many combinations can spell three digits. */
const tellingCombinations = 1000;

export const withheldError = {
  cause: 'result_withheld',
  message: "The other system's words are withheld, since they could hold a sensitive value.",
} as const;

export function hasSensitiveOutput({ output }: ConnectorOperation): boolean {
  return [...output.fields.values()].some(({ sensitive }) => sensitive);
}

/** What is kept of a call's answer, or `undefined` if it does not fit the operation's output. */
export function storedResponse(
  contract: Contract,
  operation: ConnectorOperation,
  args: Values,
  body: Json | undefined,
): CallResponse | undefined {
  const output = readOutput(operation, body);
  if (!output) return undefined;
  const secretNames = sensitiveArguments(contract).get(operation.name);
  const secrets = [...operation.input.fields.values()].flatMap(({ name, shape }) => {
    const value = own(args, name);
    return secretNames?.has(name) && value !== undefined ? [{ shape, value }] : [];
  });

  const unvouched = [...operation.output.fields.values()].filter(
    (part) => !isDeclared(part) && !secrets.some((secret) => hasRoomFor(part.shape, secret)),
  );
  const combinations = unvouched.reduce((product, { shape }) => product * combinationsOf(shape), 1);
  const harmless = secrets.some(({ value }) => canSpell(combinations, value)) ? [] : unvouched;

  const response: Record<string, Json> = {};
  const sensitive: Record<string, Json> = {};
  const kept: Output[] = [];
  for (const part of operation.output.fields.values()) {
    const value = own(output, part.name);
    if (value === undefined) continue;
    response[part.name] = withheldText;
    if (!isDeclared(part) && !harmless.includes(part)) continue;
    (part.sensitive ? sensitive : response)[part.name] = presentValue(part.shape, value);
    kept.push(part);
  }
  const untrusted = originsIn(output, kept);
  return { response, untrusted, ...(Object.keys(sensitive).length > 0 && { sensitive }) };
}

/** A call as a viewer may see it. An output that has become sensitive since counts as such. */
export function shownStatus(
  { operations }: Contract,
  { sensitive, ...status }: CallStatus,
  { seesSensitive }: { readonly seesSensitive: boolean },
): CallStatus & { readonly plain?: PlainParts } {
  const operation = operations.get(status.operation);
  if (!status.response) {
    const { result, error } = status;
    if (seesSensitive || !operation || !hasSensitiveOutput(operation)) return status;
    if (result) return { ...status, result: undefined, error: withheldError };
    return error?.text
      ? { ...status, error: { ...error, text: undefined, message: withheldError.message } }
      : status;
  }
  if (seesSensitive) return { ...status, response: { ...status.response, ...sensitive } };
  const outputs = operation?.output.fields;
  const shown = Object.entries(status.response).map(
    ([name, json]) => [name, outputs?.get(name)?.sensitive ? withheldText : json] as const,
  );
  const response = Object.fromEntries(shown);
  const plain = plainPartsIn(response, outputs, status.untrusted);
  return { ...status, response, ...(plain && { plain }) };
}

function isDeclared({ sensitive, agentReadable }: Output): boolean {
  return sensitive === true || agentReadable !== undefined;
}

/**
 * A boolean or an enum says only the contract's words. It has room for a value that is as small or is one of them,
 * and for a piece of any value if its words are numbers or single characters.
 */
function hasRoomFor(output: Shape, secret: { readonly shape: Shape; readonly value: Value }): boolean {
  if (output.type === 'object')
    return [...output.fields.values()].some(({ shape }) => hasRoomFor(shape, secret));
  if (output.type !== 'boolean' && output.type !== 'enum') return true;
  if (holdsChoice(secret.shape)) return true;
  const words = new Set((output.type === 'enum' ? output.values : booleanSpellings).map(loosely));
  if (output.type === 'enum' && [...words].some((word) => /^(\p{N}+|.)$/u.test(word))) return true;
  return textsIn(secret.value).some((text) => words.has(loosely(text)));
}

function combinationsOf(shape: Shape): number {
  if (shape.type === 'enum') return shape.values.length;
  if (shape.type !== 'object') return 2;
  return [...shape.fields.values()].reduce((product, part) => product * combinationsOf(part.shape), 1);
}

/** Outputs that have no room one by one may have it together, such as ten booleans for three digits. */
function canSpell(combinations: number, secret: Value): boolean {
  const length = textsIn(secret).map(loosely).join('').length;
  return combinations >= Math.min(10 ** length, tellingCombinations);
}

function holdsChoice(shape: Shape): boolean {
  if (shape.type === 'object') return [...shape.fields.values()].some((part) => holdsChoice(part.shape));
  return 'items' in shape ? holdsChoice(shape.items) : shape.type === 'boolean' || shape.type === 'enum';
}

function textsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  return isValues(value) ? Object.entries(value).flatMap(textsIn) : [String(value)];
}

function loosely(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
