import type { Message, Screened } from '../../../store/conversations/conversation.js';
import type { ConversationStore } from '../../../store/conversations/conversation-store.js';

/** Reads what was said earlier under one source, oldest first. */
export type History = (source: 'system' | 'user') => Promise<readonly string[]>;

/** What a conversation asks of screening. It never rejects: a failure is a flag. */
export abstract class MessageScreen {
  abstract screen(message: Message, history?: History): Promise<Screened>;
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
