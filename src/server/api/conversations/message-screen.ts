import type { Message, Screened } from '../../../store/conversations/conversation.js';

/** Reads what was said earlier under one source, oldest first. */
export type History = (source: 'system' | 'user') => Promise<readonly string[]>;

/** What a conversation asks of screening. It never rejects: a failure is a flag. */
export abstract class MessageScreen {
  abstract screen(message: Message, history?: History): Promise<Screened>;
}
