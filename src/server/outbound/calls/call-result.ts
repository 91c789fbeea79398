import { sensitiveArguments } from '../../../core/analysis/checks/check-sensitive.js';
import type { ConnectorOperation, Contract } from '../../../core/contract/contract.js';
import { readOutput } from '../../../core/decision/calls/connector-output.js';
import { canonicalJson } from '../../../core/values/canonical.js';
import { isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { own } from '../../../core/values/value.js';
import type { CallError, CallResult, ResultBlock, WholeResult } from '../../../store/calls/call-results.js';
import type { CallArguments } from '../../../store/calls/call-rows.js';
import { readJson } from '../connectors/classify.js';
import type { Delivery, RawResult } from '../connectors/delivery.js';
import { hasSensitiveOutput, storedResponse, withheldError } from './sensitive-echoes.js';

export const maxErrorCharacters = 4000;

/** A type is shown outside the fence, so it cannot be free text. */
const mediaType =
  /^(image\/(png|jpe?g|gif|webp|avif|bmp|tiff|heic|svg\+xml)|audio\/((x-)?wav|mpeg|mp[34]|ogg|flac|aac|webm))$/;

type Success = Extract<Delivery, { kind: 'succeeded' }>;

/** What an attempt gives back to whoever may see its proposal. Whatever is left out, it says so. */
export function resultOf(
  contract: Contract,
  operation: ConnectorOperation,
  { args, wholeUpTo }: CallArguments,
  delivery: Delivery,
): CallResult {
  const sensitive = [...(sensitiveArguments(contract).get(operation.name) ?? [])];
  // Free text has room for an echo in any form, so no search could clear it.
  const mayTell = hasSensitiveOutput(operation) || sensitive.some((name) => own(args, name) !== undefined);
  if (delivery.kind !== 'succeeded') return { error: errorOf(delivery, mayTell) };
  if (wholeUpTo === undefined)
    return storedResponse(contract, operation, args, delivery.body) ?? { error: misfit(operation, delivery) };
  if (mayTell) return { error: withheldError };
  if (delivery.unread) return { error: unread(delivery.unread) };
  const result = wholeResult(delivery.result ?? { content: [], structured: delivery.body });
  return sizeOf(result) > wholeUpTo ? { error: unread('too_large') } : { result };
}

function errorOf({ cause, status, text }: Exclude<Delivery, Success>, mayTell: boolean): CallError {
  // An MCP tool's error comes with the status 200, which would only mislead.
  const error = { cause, ...(status !== undefined && status >= 300 && { status }) };
  if (cause === 'too_large') return unread(cause);
  if (!text) return error;
  if (mayTell) return { ...error, message: withheldError.message };
  if (text.length <= maxErrorCharacters) return { ...error, text };
  const message = `Only the first ${maxErrorCharacters} of its ${text.length} characters are kept.`;
  return { ...error, message, text: text.slice(0, maxErrorCharacters).toWellFormed() };
}

function unread(cause: string): CallError {
  if (cause === 'too_large') return { cause, message: 'The answer is too large to pass on. Ask for less.' };
  if (cause === 'unreadable') return { cause, message: 'The answer is not JSON, text, an image or a sound.' };
  return { cause, message: 'The answer was cut off.' };
}

function misfit(operation: ConnectorOperation, delivery: Success): CallError {
  const cause = 'response_unfit';
  if (delivery.unread) return { ...unread(delivery.unread), cause };
  const unfit = [...operation.output.fields].flatMap(([name, part]) => {
    const output = { ...operation.output, fields: new Map([[name, part]]) };
    const sources = new Map([[name, operation.sources.get(name) ?? [name]]]);
    return readOutput({ ...operation, output, sources }, delivery.body) ? [] : name;
  });
  const message = `The answer is not shown, since this of it is missing, too long or of another type than the contract says: ${unfit.join(', ')}.`;
  return { cause, field: unfit[0], message };
}

/** Tools often say the same twice, as text and as structured content. A model need read it only once. */
function wholeResult({ content: given, structured }: RawResult): WholeResult {
  const content = given.map(blockOf);
  if (structured === undefined) return { content };
  const members = isJsonObject(structured) ? Object.values(structured) : [];
  const isWrapper =
    members.length === 1 &&
    given.some((block) => isJsonObject(block) && block.type === 'text' && block.text === members[0]);
  if (isWrapper || (members.length === 1 && given.length > 0 && isSame(members[0], given)))
    return { content };
  const repeats = (block: ResultBlock): boolean => {
    const json = block.type === 'text' && /^\s*[[{]/.test(block.text) ? readJson(block.text) : undefined;
    // Structured content is an object, so a tool that gives a list wraps it there, and not in its text.
    return isSame(json, structured) || (members.length === 1 && isSame(json, members[0] ?? null));
  };
  return { content: content.filter((block) => !repeats(block)), structured };
}

function isSame(a: Json | undefined, b: Json): boolean {
  return a !== undefined && canonicalJson(a) === canonicalJson(b);
}

/** Only an image or a sound reaches a model unfenced, so anything else becomes text: a link, a resource, a block that is ill-formed. */
function blockOf(given: Json): ResultBlock {
  const { type, text, mimeType, data } = isJsonObject(given) ? given : ({} as JsonObject);
  if (type === 'text' && typeof text === 'string') return { type, text };
  const isMedia =
    (type === 'image' || type === 'audio') &&
    typeof mimeType === 'string' &&
    mediaType.test(mimeType) &&
    typeof data === 'string' &&
    data.length % 4 === 0 &&
    /^[A-Za-z\d+/]*={0,2}$/.test(data);
  return isMedia ? { type, mimeType, data } : { type: 'text', text: stringifyJson(given) };
}

function sizeOf({ content, structured }: WholeResult): number {
  return content.reduce(
    (size, block) => size + (block.type === 'text' ? block.text : block.data).length,
    structured === undefined ? 0 : stringifyJson(structured).length,
  );
}
