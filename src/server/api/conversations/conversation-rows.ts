import type { Keyring } from '../../../store/keys/keyring.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { ConversationSummary, Pins } from './conversation.js';

export interface ConversationRow {
  readonly id: string;
  readonly handle_hash: string;
  readonly user_name: string;
  readonly agent: string | null;
  readonly pins: Pins;
  readonly opened_at: Date;
  readonly expires_at: Date;
  readonly ended: boolean;
  readonly tainted: boolean;
  readonly messages: number;
  readonly characters: number;
}

export const conversationColumns = `id, handle_hash, user_name, agent, pins, opened_at, expires_at, tainted, messages,
  characters, sealed IS NULL OR expires_at <= clock_timestamp() AS ended`;

/** A message's text opens only in its own place and under its own source, so it cannot be made the user's. */
interface Place {
  readonly conversation: string;
  readonly ordinal: number;
  readonly source: string;
}

export function sealText(keyring: Keyring, place: Place, text: string): string {
  return keyring.seal(labelOf(place), text);
}

export function openText(keyring: Keyring, place: Place, sealed: string): string {
  return keyring.unseal(labelOf(place), sealed);
}

export function summaryOf(row: ConversationRow): ConversationSummary {
  const { id, agent, pins, ended, tainted, messages, characters } = row;
  const times = { opened_at: row.opened_at.toISOString(), expires_at: row.expires_at.toISOString() };
  return { id, user: row.user_name, agent, pins, ...times, ended, tainted, messages, characters };
}

export function noSuchConversation(): ServiceError {
  return new ServiceError('not_found', 'There is no such conversation that this token may use.');
}

function labelOf({ conversation, ordinal, source }: Place): string {
  return `message ${conversation} ${ordinal} ${source}`;
}
