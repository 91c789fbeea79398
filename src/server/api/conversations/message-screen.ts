import type { Message, Screened } from '../../../store/conversations/conversation.js';
import type { ConversationStore } from '../../../store/conversations/conversation-store.js';
import { maxMessageCharacters } from '../../../store/conversations/limits.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** Reads what was said earlier under one source, oldest first. */
export type History = (source: 'system' | 'user') => Promise<readonly string[]>;

export const maxImageBytes = 5 * 1024 * 1024;
export const maxImagePixels = 25_000_000;

export interface PostedMessage extends Message {
  /** In base64. It is not stored: the text in it is. */
  readonly image?: string;
}

export interface ImageContent {
  readonly text: string;
  /** False if some or all of it could not be read. */
  readonly isWhole: boolean;
}

/** What a conversation asks of screening. A failure is a flag: only an image past the limits is rejected. */
export abstract class MessageScreen {
  abstract screen(message: Message, history?: History): Promise<Screened>;

  protected abstract readImage(base64: string): Promise<ImageContent>;

  /** What to screen and record. Whoever attached an image need not have written it, so its text is a document. */
  async partsOf({ image, ...message }: PostedMessage): Promise<Message[]> {
    if (image === undefined) return [message];
    if (Buffer.byteLength(image, 'base64') > maxImageBytes)
      throw new ServiceError('image_too_large', `An image may have at most ${maxImageBytes} bytes.`);
    const content = await this.readImage(image);
    const isApart = message.text !== '' && (message.source !== 'document' || message.signature !== undefined);
    const text = isApart || message.text === '' ? content.text : `${message.text}\n${content.text}`;
    const unreadable = !content.isWhole || text.length > maxMessageCharacters || undefined;
    const kept = text.slice(0, maxMessageCharacters).toWellFormed();
    return [...(isApart ? [message] : []), { source: 'document', text: kept, unreadable }];
  }
}

/** One answer for the parts of a posted message. */
export function joinScreened(parts: readonly Screened[]): Screened {
  return { flags: parts.flatMap(({ flags }) => flags), text: parts.map(({ text }) => text).join('\n') };
}

/** Reads each source at most once, and only when asked. Another orchestrator's conversation is empty. */
export function storedHistory(conversations: ConversationStore, id: string, opener: string): History {
  const read: History = async (source) => {
    const stored = await conversations.messages(id, opener, source);
    return stored?.messages.map(({ readText }) => readText()) ?? [];
  };
  const known: Partial<Record<Parameters<History>[0], ReturnType<History>>> = {};
  return (source) => (known[source] ??= read(source));
}

export function followedBy(history: History, messages: readonly Message[]): History {
  return async (source) => [
    ...(await history(source)),
    ...messages.filter((message) => message.source === source).map(({ text }) => text),
  ];
}
