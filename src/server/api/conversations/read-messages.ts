import { isJsonArray, isJsonObject, type Json } from '../../../core/values/json.js';
import { sources } from '../../../core/provenance/transcript.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { Message } from '../../../store/conversations/conversation.js';
import { maxMessageCharacters, maxMessagesPerPost } from '../../../store/conversations/limits.js';

/** One message, or `{ messages }`. */
export function readMessages(body: Json | undefined): Message[] {
  if (!isJsonObject(body) || !Object.hasOwn(body, 'messages')) return [readMessage(body, 'The body')];
  const { messages, ...unknown } = body;
  const fits = isJsonArray(messages) && messages.length > 0 && messages.length <= maxMessagesPerPost;
  if (!fits || Object.keys(unknown).length > 0) {
    const detail = `"messages" must be the body's only key, and list 1 to ${maxMessagesPerPost} messages.`;
    throw new ServiceError('invalid_body', detail);
  }
  return messages.map((message, index) => readMessage(message, `messages[${index}]`));
}

export function readMessage(json: Json | undefined, where: string): Message {
  const { source: named, text, signature, ...unknown } = isJsonObject(json) ? json : {};
  const source = sources.find((each) => each === named);
  if (!source || typeof text !== 'string' || Object.keys(unknown).length > 0) {
    const detail = `${where} must have only "text", a string, and "source", one of: ${sources.join(', ')}.`;
    throw new ServiceError('invalid_body', detail);
  }
  if (text.length > maxMessageCharacters) {
    const detail = `${where} has more than ${maxMessageCharacters} characters of text. Split it between lines. Nothing was added.`;
    throw new ServiceError('message_too_large', detail);
  }
  if (signature === undefined || signature === null) return { source, text };
  if (source === 'document' && typeof signature === 'string') return { source, text, signature };
  throw new ServiceError(
    'invalid_body',
    `${where} may have a "signature", a string, only if it is a document.`,
  );
}
