import { createHash } from 'node:crypto';
import type { Message } from '../../store/conversations/conversation.js';
import { maxMessageCharacters } from '../../store/conversations/limits.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { Source } from '../../core/provenance/transcript.js';

/** Where a model's message has words. The first two are not OpenAI's, but common among compatible servers. */
const spokenFields = ['reasoning_content', 'reasoning', 'content', 'refusal'] as const;

export function isTextPart(part: Json): part is JsonObject & { readonly text: string } {
  return isJsonObject(part) && part.type === 'text' && typeof part.text === 'string';
}

/** What to record of one message of a chat. */
export function recordsOf(message: JsonObject, source: Source): Message[] {
  const texts =
    source === 'model'
      ? [...spokenIn(message).map(({ text }) => text), ...toolCallsIn(message)]
      : splitToFit(textOf(message.content)).filter((text) => text !== '' || source === 'tool');
  return [...texts.map((text) => ({ source, text })), ...unreadableIn(message, source).map(standInFor)];
}

export function spokenIn(message: JsonObject): { field: string; text: string }[] {
  return spokenFields
    .map((field) => ({ field, text: textOf(message[field]) }))
    .filter(({ text }) => text !== '');
}

/** Each as `name(arguments)`. */
export function toolCallsIn({ tool_calls: calls, function_call: single }: JsonObject): string[] {
  const all = [...(isJsonArray(calls) ? calls : []), ...(isJsonObject(single) ? [single] : [])];
  return all.map((call) => {
    const called = isJsonObject(call) ? (call.function ?? call.custom ?? call) : call;
    const { name, input, arguments: given = input } = isJsonObject(called) ? called : {};
    return typeof name === 'string' && typeof given === 'string' ? `${name}(${given})` : stringifyJson(call);
  });
}

/** Some servers take attachments beside the content, as `images` or the like. */
function unreadableIn({ content, ...rest }: JsonObject, source: Source): Json[] {
  const parts = isJsonArray(content) ? content : [];
  if (source === 'model') return parts.filter((part) => wordsOf(part) === undefined);
  const attached = Object.entries(rest).flatMap(([name, value]) =>
    name !== 'cache_control' && (isJsonArray(value) || isJsonObject(value)) && Object.keys(value).length > 0
      ? [value]
      : [],
  );
  return [...parts.filter((part) => !isTextPart(part)), ...attached];
}

export function textOf(content: Json | undefined): string {
  if (isJsonArray(content)) return content.flatMap((part) => wordsOf(part) ?? []).join('\n');
  return typeof content === 'string' ? content : '';
}

function wordsOf(part: Json): string | undefined {
  if (isTextPart(part)) return part.text;
  return isJsonObject(part) && part.type === 'refusal' && typeof part.refusal === 'string'
    ? part.refusal
    : undefined;
}

/** Whoever attached an image or a file need not have written it. The digest tells one from another. */
function standInFor(part: Json): Message {
  const digest = createHash('sha256').update(stringifyJson(part)).digest('hex').slice(0, 32);
  return { source: 'document', text: `[a part that is not text: x${digest}]`, unreadable: true };
}

/** Cuts after a line, or else after a word, so that a value stays whole. */
function splitToFit(text: string): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > maxMessageCharacters) {
    const head = rest.slice(0, maxMessageCharacters);
    const ends = ['\n', ' ', ','].map((mark) => head.lastIndexOf(mark) + 1);
    const end = ends.find((at) => at > head.length / 2) ?? head.length - (head.isWellFormed() ? 0 : 1);
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...pieces, rest];
}
