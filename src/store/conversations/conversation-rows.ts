/** The stored forms of a conversation. A member is never renamed or reordered, and a new one is optional. */
import type { Identity } from '../../core/decision/actor.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { whole } from '../../core/values/canonical.js';
import { decodeIdentity, encodeIdentity, type StoredIdentity } from '../approvals/identity-format.js';
import type { Keyring } from '../keys/keyring.js';
import type { ConversationSummary, Message, Pins, RaisedFlag } from './conversation.js';

const identityFormat = 1;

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

export function summaryOf(row: ConversationRow): ConversationSummary {
  const { id, agent, pins, ended, tainted, messages, characters } = row;
  const times = { opened_at: row.opened_at.toISOString(), expires_at: row.expires_at.toISOString() };
  return { id, user: row.user_name, agent, pins, ...times, ended, tainted, messages, characters };
}

/** What `conversations.sealed` holds. */
interface SealedIdentity extends StoredIdentity {
  /** Absent in what 0.1.0 sealed, which is the same. */
  readonly format?: number;
  /** They hold exact numbers, so they are JSON text within the JSON. */
  readonly claims: string;
}

/** It opens only beside the hash of its own handle. */
export function sealIdentity(keyring: Keyring, handleHash: string, identity: Identity): string {
  const stored: SealedIdentity = {
    format: identityFormat,
    ...encodeIdentity(identity),
    claims: stringifyJson(identity.claims),
  };
  return keyring.seal(`handle ${handleHash}`, JSON.stringify(stored));
}

/** Undefined for a format that this version does not know. */
export function openIdentity(keyring: Keyring, handleHash: string, sealed: string): Identity | undefined {
  const stored = JSON.parse(keyring.unseal(`handle ${handleHash}`, sealed)) as SealedIdentity;
  if ((stored.format ?? identityFormat) !== identityFormat) return undefined;
  return { ...decodeIdentity(stored), claims: parseJson(stored.claims) as JsonObject };
}

/** A message's text opens only at its own ordinal and under its own source, so it cannot be made the user's. */
interface MessageKey {
  readonly conversation: string;
  readonly ordinal: number;
  readonly source: string;
}

export function sealText(keyring: Keyring, key: MessageKey, text: string): string {
  return keyring.seal(labelOf(key), text);
}

export function openText(keyring: Keyring, key: MessageKey, sealed: string): string {
  return keyring.unseal(labelOf(key), sealed);
}

function labelOf({ conversation, ordinal, source }: MessageKey): string {
  return `message ${conversation} ${ordinal} ${source}`;
}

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
