import type pg from 'pg';
import type { Identity } from '../../core/decision/actor.js';
import type { Keyring } from '../keys/keyring.js';
import { selectFirst } from '../postgres/citus.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import {
  conversationColumns,
  decodeFlag,
  encodeFlag,
  encodeMessage,
  openIdentity,
  openText,
  sealIdentity,
  sealText,
  summaryOf,
  type ConversationRow,
  type StoredFlag,
} from './conversation-rows.js';
import type { ConversationSummary, Message, Pins, RaisedFlag } from './conversation.js';
import { maxConversationCharacters, maxConversationMessages, timelineRetentionDays } from './limits.js';
import { logSizeSql } from '../postgres/log-head.js';
import { SharedRead } from '../postgres/shared-read.js';

const sweepChunkConversations = 50;

type Flags = readonly RaisedFlag[];

export interface NewConversation {
  readonly id: string;
  /** The orchestrator's subject. To any other, the conversation looks like one that does not exist. */
  readonly opener: string;
  readonly handleHash: string;
  /** What the handle stands for. */
  readonly identity: Identity;
  readonly pins: Pins;
  readonly expiresAt: Date;
}

export interface Post {
  readonly messages: readonly Message[];
  /** One list for each message. */
  readonly flags: readonly Flags[];
  readonly idempotencyKey: string | undefined;
}

export type PostResult =
  /** For a repeated post, `flags` are those that the first was given. */
  | { readonly kind: 'stored'; readonly summary: ConversationSummary; readonly flags: readonly Flags[] }
  | { readonly kind: 'missing' | 'ended' | 'key_reused' | 'full' };

export interface StoredMessage {
  readonly ordinal: number;
  readonly source: Message['source'];
  readonly flags: Flags;
  /** Decrypts it. That is left to the caller, who can let other requests run between long texts. */
  readonly readText: () => string;
}

/** The left join gives a conversation with no message one row of nulls. */
type JoinedRow = { conversation: string; tainted: boolean; ended: boolean } & (
  { ordinal: number; source: Message['source']; flags: StoredFlag[]; sealed: string } | { sealed: null }
);

interface OpenRow extends Pick<ConversationRow, 'tainted' | 'messages' | 'user_name'> {
  readonly opener: string;
}

const joinedColumns = `c.id AS conversation, c.tainted, c.sealed IS NULL OR c.expires_at <= now() AS ended,
  m.ordinal, m.source, m.flags, m.sealed`;

/** Conversations and their messages. A write takes the conversation's lock, never the log's. Ids must be UUIDs. */
export class ConversationStore {
  readonly #byHandle = new SharedRead((hashes: string[]) =>
    this.#findOpen<{ sealed: string; expires_at: Date }>('sealed, expires_at', 'handle_hash', hashes),
  );
  readonly #byId = new SharedRead((ids: string[]) =>
    this.#findOpen<OpenRow>('tainted, messages, opener, user_name', 'id', ids),
  );

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async open({ identity, ...conversation }: NewConversation): Promise<void> {
    await this.database.listPrisma.conversation.createMany({
      data: {
        ...conversation,
        userName: identity.userName,
        agent: identity.agent,
        sealed: sealIdentity(this.keyring, conversation.handleHash, identity),
        openedAt: new Date(),
        sweepAt: conversation.expiresAt,
        tainted: false,
        messages: 0,
        characters: 0,
      },
    });
  }

  /** Who a handle stands for, while its conversation is open by the database's clock. */
  async openUntil(
    handleHash: string,
  ): Promise<{ readIdentity: () => Identity | undefined; expiresAt: Date } | undefined> {
    const row = (await this.#byHandle.read(handleHash)).get(handleHash);
    return (
      row && {
        readIdentity: () => openIdentity(this.keyring, handleHash, row.sealed),
        expiresAt: row.expires_at,
      }
    );
  }

  /** Undefined unless it is open, and this orchestrator's. */
  async userOf(id: string, opener: string): Promise<string | undefined> {
    const open = await this.#whileOpen(id.toLowerCase());
    return open?.opener === opener ? open.user_name : undefined;
  }

  async taint(id: string): Promise<void> {
    const { conversation } = this.database.listPrisma;
    await conversation.updateMany({ where: { id, tainted: false }, data: { tainted: true } });
  }

  /** For a decision, which waits for it. Undefined if the conversation has ended. */
  async messagesFrom(
    id: string,
    ordinal: number,
  ): Promise<{ tainted: boolean; messages: StoredMessage[] } | undefined> {
    if (ordinal > 0) {
      const open = await this.#whileOpen(id);
      if (!open || open.messages <= ordinal) return open && { tainted: open.tainted, messages: [] };
    }
    const { rows } = await this.database.lookupPool.query<JoinedRow>(
      `SELECT ${joinedColumns}
       FROM conversations c LEFT JOIN conversation_messages m ON m.conversation = c.id AND m.ordinal >= $2
       WHERE c.id = $1 AND c.expires_at > now() AND c.sealed IS NOT NULL ORDER BY m.ordinal`,
      [id, ordinal],
    );
    return rows[0] && { tainted: rows[0].tainted, messages: this.#messagesOf(rows) };
  }

  /** For the orchestrator that opened it: all messages, or those of one source. */
  async messages(
    id: string,
    opener: string,
    source?: Message['source'],
  ): Promise<{ ended: boolean; messages: StoredMessage[] } | undefined> {
    const { rows } = await this.database.pool.query<JoinedRow>(
      `SELECT ${joinedColumns}
       FROM conversations c LEFT JOIN conversation_messages m ON m.conversation = c.id AND coalesce(m.source = $3, true)
       WHERE c.id = $1 AND c.opener = $2 ORDER BY m.ordinal`,
      [id, opener, source],
    );
    return rows[0] && { ended: rows[0].ended, messages: this.#messagesOf(rows) };
  }

  /** Adds all of the messages or none. */
  post(id: string, opener: string, post: Post): Promise<PostResult> {
    return inTransaction(this.database.pool, async (client) => {
      const row = await lock(client, id, opener);
      if (!row || row.ended) return { kind: row ? 'ended' : 'missing' };
      const hashes = this.#hashesOf(row.id, post);
      const first = hashes && (await firstPost(client, row.id, hashes.key, post.messages.length));
      if (hashes && first?.[0]) {
        if (!hashes.payloads.includes(first[0].post_payload)) return { kind: 'key_reused' };
        return {
          kind: 'stored',
          summary: summaryOf(row),
          flags: first.map(({ flags }) => flags.map(decodeFlag)),
        };
      }
      const grown = grownBy(row, post.messages);
      if (grown.messages > maxConversationMessages || grown.characters > maxConversationCharacters)
        return { kind: 'full' };
      await this.#insert(client, row, post, hashes);
      await client.query(
        'UPDATE conversations SET messages = $2, characters = $3, tainted = $4 WHERE id = $1',
        [row.id, grown.messages, grown.characters, grown.tainted],
      );
      return { kind: 'stored', summary: summaryOf(grown), flags: post.flags };
    });
  }

  /** Ends it and erases its secrets. Closing one that has ended changes nothing. */
  close(
    id: string,
    opener: string,
  ): Promise<{ summary: ConversationSummary; handleHash: string } | undefined> {
    return inTransaction(this.database.pool, async (client) => {
      if (await lock(client, id, opener)) await eraseSecrets(client, [id]);
      const closed = await lock(client, id, opener);
      return closed && { summary: summaryOf(closed), handleHash: closed.handle_hash };
    });
  }

  /** Erases the secrets of expired conversations, and the timelines that are past keeping. Replicas may do so at once. */
  async sweep(stopping?: AbortSignal): Promise<void> {
    let swept: number;
    do swept = await inTransaction(this.database.pool, sweepChunk);
    while (swept === sweepChunkConversations && !stopping?.aborted);
  }

  async #whileOpen(id: string): Promise<OpenRow | undefined> {
    return (await this.database.clock.keep(this.#byId.read(id))).get(id);
  }

  async #findOpen<Row>(columns: string, key: string, keys: readonly string[]): Promise<Map<string, Row>> {
    const { rows } = await this.database.lookupPool.query<Row & { key: string }>(
      `SELECT ${key} AS key, ${columns} FROM conversations
       WHERE ${key} = ANY ($1) AND expires_at > now() AND sealed IS NOT NULL`,
      [keys],
    );
    return new Map(rows.map((row) => [row.key, row]));
  }

  #messagesOf(rows: readonly JoinedRow[]): StoredMessage[] {
    return rows
      .filter((row) => row.sealed !== null)
      .map((row) => ({
        ordinal: row.ordinal,
        source: row.source,
        flags: row.flags.map(decodeFlag),
        readText: () => openText(this.keyring, row, row.sealed),
      }));
  }

  #hashesOf(conversation: string, { idempotencyKey, messages }: Post): PostHashes | undefined {
    if (idempotencyKey === undefined) return undefined;
    const payload = JSON.stringify([conversation, messages.map(encodeMessage)]);
    return {
      key: this.keyring.lastingHash('post key', `${conversation} ${idempotencyKey}`),
      payloads: this.keyring.hashesUnderAllKeys('post', payload),
    };
  }

  async #insert(
    client: pg.ClientBase,
    { id: conversation, messages: count }: ConversationRow,
    { messages, flags }: Post,
    hashes: PostHashes | undefined,
  ): Promise<void> {
    const rows = messages.map(({ source, text }, index) => {
      const key = { conversation, ordinal: count + index, source };
      return {
        ...key,
        ...(index === 0 && hashes && { post_key: hashes.key, post_payload: hashes.payloads[0] }),
        flags: flags[index]?.map(encodeFlag),
        characters: text.length,
        sealed: sealText(this.keyring, key, text),
      };
    });
    await client.query(
      `INSERT INTO conversation_messages (conversation, ordinal, at, log_size, source, characters, flags, post_key, post_payload, sealed)
       SELECT conversation, ordinal, statement_timestamp(), ${logSizeSql},
         source, characters, flags, post_key, post_payload, sealed
       FROM json_populate_recordset(NULL::conversation_messages, $1) WHERE ${selectFirst}`,
      [JSON.stringify(rows)],
    );
  }
}

/** HMACs of a post's Idempotency-Key and of its messages, the latter under every key, newest first. */
interface PostHashes {
  readonly key: string;
  readonly payloads: readonly string[];
}

async function lock(client: pg.ClientBase, id: string, opener: string): Promise<ConversationRow | undefined> {
  const { rows } = await client.query<ConversationRow>(
    `SELECT ${conversationColumns} FROM conversations WHERE id = $1 AND opener = $2 FOR UPDATE`,
    [id, opener],
  );
  return rows[0];
}

/** The messages of the post that used this key before, if any did. */
async function firstPost(
  client: pg.ClientBase,
  conversation: string,
  key: string,
  count: number,
): Promise<{ post_payload: string; flags: StoredFlag[] }[]> {
  const { rows } = await client.query<{ post_payload: string; flags: StoredFlag[] }>(
    `SELECT post_payload, flags FROM conversation_messages WHERE conversation = $1
       AND ordinal >= (SELECT ordinal FROM conversation_messages WHERE conversation = $1 AND post_key = $2)
     ORDER BY ordinal LIMIT $3`,
    [conversation, key, count],
  );
  return rows;
}

function grownBy(row: ConversationRow, added: readonly Message[]): ConversationRow {
  return {
    ...row,
    messages: row.messages + added.length,
    characters: added.reduce((sum, { text }) => sum + text.length, row.characters),
    tainted: row.tainted || added.some(({ source }) => source === 'tool' || source === 'document'),
  };
}

/** Ends them, and leaves only their timelines. The caller holds their rows' locks, so no post is under way. */
export async function eraseSecrets(client: pg.ClientBase, ids: readonly string[]): Promise<void> {
  await client.query(
    `WITH texts AS (
       UPDATE conversation_messages SET sealed = NULL, post_key = NULL, post_payload = NULL
       WHERE conversation = ANY ($1::uuid[]) AND sealed IS NOT NULL)
     UPDATE conversations SET sealed = NULL, expires_at = least(expires_at, now()),
       sweep_at = (least(expires_at, now()) AT TIME ZONE 'UTC' + make_interval(days => $2)) AT TIME ZONE 'UTC'
     WHERE id = ANY ($1::uuid[])`,
    [ids, timelineRetentionDays],
  );
}

async function sweepChunk(client: pg.ClientBase): Promise<number> {
  const { rows } = await client.query<{ id: string; erased: boolean }>(
    `SELECT id, sealed IS NULL AS erased FROM conversations WHERE sweep_at <= now()
     ORDER BY sweep_at LIMIT $1 FOR UPDATE SKIP LOCKED`,
    [sweepChunkConversations],
  );
  const expired = rows.filter(({ erased }) => !erased).map(({ id }) => id);
  const old = rows.filter(({ erased }) => erased).map(({ id }) => id);
  if (expired.length > 0) await eraseSecrets(client, expired);
  if (old.length > 0) await removeConversations(client, old);
  return rows.length;
}

/** The caller holds their rows' locks. */
export async function removeConversations(client: pg.ClientBase, ids: readonly string[]): Promise<void> {
  await client.query(
    `WITH messages AS (DELETE FROM conversation_messages WHERE conversation = ANY ($1::uuid[])),
       entries AS (DELETE FROM conversation_entries WHERE conversation = ANY ($1::uuid[]))
     DELETE FROM conversations WHERE id = ANY ($1::uuid[])`,
    [ids],
  );
}
