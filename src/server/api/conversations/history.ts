import type pg from 'pg';
import type { Keyring } from '../../../store/keys/keyring.js';
import { openText } from './conversation-rows.js';
import type { Message } from './conversation.js';
import type { History } from './message-screen.js';

/** Reads each source at most once, and only when asked. Another orchestrator's conversation is empty. */
export function storedHistory(
  pool: pg.Pool,
  keyring: Keyring,
  conversation: string,
  opener: string,
): History {
  const read: History = async (source) => {
    const { rows } = await pool.query<{ conversation: string; ordinal: number; sealed: string }>(
      `SELECT m.conversation, m.ordinal, m.sealed
       FROM conversations c JOIN conversation_messages m ON m.conversation = c.id
       WHERE c.id = $1 AND c.opener = $2 AND m.source = $3 AND m.sealed IS NOT NULL ORDER BY m.ordinal`,
      [conversation, opener, source],
    );
    return rows.map(({ sealed, ...place }) => openText(keyring, { ...place, source }, sealed));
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
