/** What is stored or hashed of a message. A member is never renamed or reordered, and a new one is optional. */
import { whole } from '../../../core/values/canonical.js';
import type { Message, RaisedFlag } from './conversation.js';

/** An item of `conversation_messages.flags`. */
export interface StoredFlag {
  readonly name: string;
  readonly score: number;
  readonly reason: string;
}

export function encodeFlag({ name, score, reason, ...rest }: RaisedFlag): StoredFlag {
  return whole(rest, { name, score, reason });
}

export function decodeFlag({ name, score, reason }: StoredFlag): RaisedFlag {
  return { name, score, reason };
}

/** For the hash by which a repeated post is recognised. */
export function encodeMessage({ source, text, signature, unreadable, ...rest }: Message): object {
  return whole(rest, { source, text, signature, unreadable });
}
