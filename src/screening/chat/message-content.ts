/** Reads a message's content. The three APIs name its parts differently, and no name has two meanings. */
import { createHash } from 'node:crypto';
import { maxMessageCharacters } from '../../store/conversations/limits.js';
import { fenceNotice } from '../../core/fence/fence.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { Source } from '../../core/provenance/transcript.js';
import type { PostedMessage } from '../../server/api/conversations/message-screen.js';
import { invalid, objectOf, stringOf } from './model-api.js';

const sourceByRole = new Map<Json | undefined, Source>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['assistant', 'model'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);
const textTypes = ['text', 'input_text', 'output_text', 'summary_text', 'reasoning_text'];

/** How the record of an image starts. The text that was read in it follows. */
export const imageLabel = /^\[an image: x[\da-f]{32}\]/;

/** Refuses a message that has no known role, or whose content has no known shape. */
export function sourceOf({ role, content = null }: JsonObject, place: string): Source {
  const source = sourceByRole.get(role);
  if (!source)
    throw invalid(
      `${place} must have a "role", one of: ${[...sourceByRole.keys()].map(stringOf).join(', ')}.`,
    );
  if (
    content === null ||
    typeof content === 'string' ||
    (isJsonArray(content) && content.every(isJsonObject))
  )
    return source;
  throw invalid(`${place}.content must be a string, or a list of parts.`);
}

/** What to record of one message: its words, and then what is attached to them. */
export function recordsOf({ content = null, ...rest }: JsonObject, source: Source): PostedMessage[] {
  const text = textOf(content);
  const parts =
    content === null || typeof content === 'string' ? [] : isJsonArray(content) ? content : [content];
  const attached = parts.filter((part) => wordsOf(part) === undefined).flatMap(attachmentOf);
  if (source === 'model') return [...saidByModel(text), ...attached];
  // Some servers take attachments beside the content, as `images` or the like.
  const beside = Object.entries(rest).flatMap(([name, value]) =>
    name !== 'cache_control' && (isJsonArray(value) || isJsonObject(value)) && Object.keys(value).length > 0
      ? [standInFor(value)]
      : [],
  );
  const pieces = text === '' && source !== 'tool' ? [] : splitToFit(text);
  return [...pieces.map((piece) => ({ source, text: piece })), ...attached, ...beside];
}

export function saidByModel(...texts: string[]): PostedMessage[] {
  return texts.filter((text) => text !== '').map((text) => ({ source: 'model', text }));
}

/** As `name(arguments)`. */
export function toolCallText(call: JsonObject): string {
  const { type, name = type, action, actions, operation, input, arguments: args } = call;
  const given = args ?? input ?? action ?? actions ?? operation;
  if (typeof name !== 'string' || given === undefined) return stringifyJson(call);
  return `${name}(${typeof given === 'string' ? given : stringifyJson(given)})`;
}

export function textOf(content: Json | undefined, separator = '\n'): string {
  return isJsonArray(content)
    ? content.flatMap((part) => wordsOf(part) ?? []).join(separator)
    : stringOf(content);
}

export function mapTexts(content: Json, change: (text: string) => string): Json {
  if (typeof content === 'string') return change(content);
  if (isJsonArray(content)) return content.map((part) => mapTexts(part, change));
  if (!isJsonObject(content)) return content;
  if (isTextPart(content)) return { ...content, text: change(content.text) };
  const source = objectOf(content.source);
  if (source.type === 'text')
    return { ...content, source: { ...source, data: change(stringOf(source.data)) } };
  return content.type === 'search_result'
    ? { ...content, content: mapTexts(content.content ?? null, change) }
    : content;
}

export function withFenceNotice(prompt: Json | undefined): Json {
  const text = textOf(prompt);
  if (prompt && text.includes(fenceNotice)) return prompt;
  if (isJsonArray(prompt)) return [...prompt, { type: 'text', text: fenceNotice }];
  return text === '' ? fenceNotice : `${text}\n\n${fenceNotice}`;
}

/** For what cannot be read. The digest tells one such part from another. */
export function standInFor(part: Json): PostedMessage {
  // Clients move their cache marks from turn to turn.
  const digest = digestOf(stringifyJson(isJsonObject(part) ? { ...part, cache_control: undefined } : part));
  return { source: 'document', text: `[a part that is not text: x${digest}]`, unreadable: true };
}

/** Whoever attached an image or a file need not have written it, so it is a document. */
function attachmentOf(part: Json): PostedMessage[] {
  const fields = objectOf(part);
  const image = inlineImageOf(fields);
  if (image) return [{ source: 'document', text: `[an image: x${digestOf(image)}]`, image }];
  const text = documentTextOf(fields);
  if (text === undefined) return [standInFor(part)];
  return splitToFit(text).map((piece) => ({ source: 'document', text: piece }));
}

function inlineImageOf({ type, image_url: link, source, file_id: file }: JsonObject): string | undefined {
  if (type === 'image' && isJsonObject(source) && source.type === 'base64') return stringOf(source.data);
  if (file || !['image_url', 'input_image', 'computer_screenshot'].includes(stringOf(type))) return undefined;
  const url = stringOf(isJsonObject(link) ? link.url : link);
  const [head] = /^data:image\/[\w.+-]+;base64,/i.exec(url) ?? [];
  return head && url.slice(head.length);
}

/** Anthropic's plain-text documents and search results. */
function documentTextOf({ type, source, title, context, content }: JsonObject): string | undefined {
  const joined = (...texts: (Json | undefined)[]): string => texts.map(stringOf).filter(Boolean).join('\n');
  if (type === 'document' && isJsonObject(source) && source.type === 'text')
    return joined(title, context, source.data);
  const isResult = type === 'search_result' && isJsonArray(content) && content.every(isTextPart);
  return isResult ? joined(source, title, textOf(content)) : undefined;
}

function isTextPart(part: Json): part is JsonObject & { readonly text: string } {
  return isJsonObject(part) && textTypes.includes(stringOf(part.type)) && typeof part.text === 'string';
}

function wordsOf(part: Json): string | undefined {
  if (isTextPart(part)) return part.text;
  const { type, refusal } = objectOf(part);
  return type === 'refusal' && typeof refusal === 'string' ? refusal : undefined;
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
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
