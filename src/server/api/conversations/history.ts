import type { Message } from '../../../store/conversations/conversation.js';
import type { ConversationStore } from '../../../store/conversations/conversation-store.js';
import type { History } from './message-screen.js';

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
