import type { Message } from '../../store/conversations/conversation.js';
import { maxConversationMessages } from '../../store/conversations/limits.js';
import { fenceNotice } from '../../core/fence/fence.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import type { Source } from '../../core/provenance/transcript.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { isTextPart, recordsOf, textOf } from './message-content.js';
import { asksForRetrieval } from './retrieval.js';
import { fenceToolResult } from './tool-result.js';

const sourceByRole = new Map<Json | undefined, Source>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['assistant', 'model'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

/** The reply is fetched whole, and log probabilities would spell out what redaction removed. */
const notForwarded = ['stream', 'stream_options', 'logprobs', 'top_logprobs'];

export interface IndexedMessage {
  /** Its place in the request's `messages`. */
  readonly index: number;
  readonly message: Message;
}

export interface ChatRequest {
  readonly history: readonly IndexedMessage[];
  /** What the model is sent. */
  readonly forwarded: JsonObject;
  /** The model's server is to give it outside text. */
  readonly retrieves: boolean;
  readonly streams: boolean;
  readonly streamsUsage: boolean;
}

/** `approvalsUrl` is how every link to this service's own approval page starts. */
export function readRequest(body: Json | undefined, approvalsUrl: string): ChatRequest {
  const fields = isJsonObject(body) ? body : {};
  const { messages, stream = null, stream_options: options, modalities } = fields;
  if (!isJsonArray(messages) || messages.length === 0)
    throw invalid('"messages" must list at least one message.');
  if (stream !== null && typeof stream !== 'boolean') throw invalid('"stream" must be true or false.');
  if (isJsonArray(modalities) && modalities.some((modality) => modality !== 'text'))
    throw invalid('"modalities" may list only "text", since no other reply can be screened.');

  const read = messages.map(readChatMessage);
  const history = read.flatMap(({ json, source }, index) =>
    recordsOf(json, source).map((message) => ({ index, message })),
  );
  if (history.length > maxConversationMessages)
    throw new ServiceError(
      'conversation_full',
      `A conversation holds at most ${maxConversationMessages} messages.`,
    );
  const sent = read.map(({ json, source }) => (source === 'tool' ? fenced(json, approvalsUrl) : json));
  return {
    history,
    forwarded: {
      ...Object.fromEntries(Object.entries(fields).filter(([name]) => !notForwarded.includes(name))),
      messages: read.some(({ source }) => source === 'tool') ? withFenceNotice(sent) : sent,
    },
    retrieves: asksForRetrieval(fields),
    streams: stream === true,
    streamsUsage: isJsonObject(options) && options.include_usage === true,
  };
}

function readChatMessage(json: Json, index: number): { json: JsonObject; source: Source } {
  const source = isJsonObject(json) ? sourceByRole.get(json.role) : undefined;
  if (!isJsonObject(json) || !source)
    throw invalid(
      `messages[${index}] must have a "role", one of: system, developer, user, assistant, tool, function.`,
    );
  const { content = null } = json;
  if (
    content === null ||
    typeof content === 'string' ||
    (isJsonArray(content) && content.every(isJsonObject))
  )
    return { json, source };
  throw invalid(`messages[${index}].content must be a string, or a list of parts.`);
}

function fenced(result: JsonObject, approvalsUrl: string): JsonObject {
  const { content } = result;
  if (typeof content === 'string') return { ...result, content: fenceToolResult(content, approvalsUrl) };
  if (!isJsonArray(content)) return result;
  const parts = content.map((part) =>
    isTextPart(part) ? { ...part, text: fenceToolResult(part.text, approvalsUrl) } : part,
  );
  return { ...result, content: parts };
}

/** Many servers take only one system message, and only at the start, so the notice joins that one. */
function withFenceNotice(messages: readonly JsonObject[]): readonly JsonObject[] {
  const [first, ...rest] = messages;
  if (!first || sourceByRole.get(first.role) !== 'system')
    return [{ role: 'system', content: fenceNotice }, ...messages];
  const prompt = textOf(first.content);
  if (prompt.includes(fenceNotice)) return messages;
  const content = isJsonArray(first.content)
    ? [...first.content, { type: 'text', text: fenceNotice }]
    : `${prompt}\n\n${fenceNotice}`;
  return [{ ...first, content }, ...rest];
}

function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}
