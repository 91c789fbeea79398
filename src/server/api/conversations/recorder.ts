import { Injectable } from '@nestjs/common';
import type pg from 'pg';
import type { Identity } from '../../../core/decision/actor.js';
import { Handles } from '../../platform/identity/handles.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import {
  conversationColumns,
  noSuchConversation,
  sealText,
  summaryOf,
  type ConversationRow,
} from './conversation-rows.js';
import type { ConversationSummary, Message, PostedMessages, RaisedFlag, Screened } from './conversation.js';
import { eraseSecrets } from './erase.js';
import { followedBy, storedHistory } from './history.js';
import { inTransaction } from './in-transaction.js';
import { maxConversationCharacters, maxConversationMessages } from './limits.js';
import { decodeFlag, encodeFlag, encodeMessage, type StoredFlag } from './message-format.js';
import { MessageScreen } from './message-screen.js';
import { Transcripts } from './transcripts.js';

/** HMACs of a post's Idempotency-Key and of its messages, the latter under every key, newest first. */
interface Post {
  readonly key: string;
  readonly payloads: readonly string[];
}

/** What the orchestrator that opened a conversation may do to it. It takes the conversation's lock, never the log's. */
@Injectable()
export class Recorder {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly handles: Handles,
    private readonly transcripts: Transcripts,
    private readonly screen: MessageScreen,
  ) {}

  /** Adds all of the messages or none. Each is screened first, under no lock, and is stored as it was said. */
  async add(
    orchestrator: Identity,
    id: string,
    messages: readonly Message[],
    idempotencyKey: string | undefined,
  ): Promise<PostedMessages> {
    if (!isUuid(id)) throw noSuchConversation();
    const stored = storedHistory(this.database.pool, this.keyring, id, orchestrator.subject);
    const screened: Screened[] = [];
    for (const [index, message] of messages.entries())
      screened.push(await this.screen.screen(message, followedBy(stored, messages.slice(0, index))));
    return inTransaction(this.database.pool, async (client) => {
      const row = await lock(client, orchestrator, id);
      if (row.ended)
        throw new ServiceError('conversation_ended', 'The conversation has ended. Open another.');
      const post = idempotencyKey === undefined ? undefined : this.#postOf(row.id, idempotencyKey, messages);
      const first = post && (await flagsOfFirstPost(client, row.id, post, messages.length));
      if (first) {
        const repeated = screened.map(({ text }, index) => ({ flags: first[index] ?? [], text }));
        return { ...summaryOf(row), screened: repeated };
      }
      const grown = grownBy(row, messages);
      await this.#insert(client, row, messages, screened, post);
      await client.query(
        'UPDATE conversations SET messages = $2, characters = $3, tainted = $4 WHERE id = $1',
        [row.id, grown.messages, grown.characters, grown.tainted],
      );
      return { ...summaryOf(grown), screened };
    });
  }

  /** Closing one that has ended changes nothing. */
  async close(orchestrator: Identity, id: string): Promise<ConversationSummary> {
    const closed = await inTransaction(this.database.pool, async (client) => {
      await eraseSecrets(client, [(await lock(client, orchestrator, id)).id]);
      return lock(client, orchestrator, id);
    });
    this.handles.forget(closed.handle_hash);
    this.transcripts.forget(closed.id);
    return summaryOf(closed);
  }

  #postOf(conversation: string, key: string, messages: readonly Message[]): Post {
    return {
      key: this.keyring.lastingHash('post key', `${conversation} ${key}`),
      payloads: this.keyring.hashesUnderAllKeys(
        'post',
        JSON.stringify([conversation, messages.map(encodeMessage)]),
      ),
    };
  }

  async #insert(
    client: pg.PoolClient,
    { id: conversation, messages: count }: ConversationRow,
    messages: readonly Message[],
    screened: readonly Screened[],
    post: Post | undefined,
  ): Promise<void> {
    const rows = messages.map(({ source, text }, index) => {
      const place = { conversation, ordinal: count + index, source };
      const retry = index === 0 && post && { post_key: post.key, post_payload: post.payloads[0] };
      const flags = screened[index]?.flags.map(encodeFlag);
      return {
        ...place,
        ...retry,
        flags,
        characters: text.length,
        sealed: sealText(this.keyring, place, text),
      };
    });
    await client.query(
      `INSERT INTO conversation_messages (conversation, ordinal, at, log_size, source, characters, flags, post_key, post_payload, sealed)
       SELECT conversation, ordinal, statement_timestamp(), (SELECT size FROM log_head WHERE id = 1),
         source, characters, flags, post_key, post_payload, sealed
       FROM json_populate_recordset(NULL::conversation_messages, $1)`,
      [JSON.stringify(rows)],
    );
  }
}

/** Another orchestrator's conversation looks like one that does not exist. */
async function lock(client: pg.PoolClient, { subject }: Identity, id: string): Promise<ConversationRow> {
  if (!isUuid(id)) throw noSuchConversation();
  const { rows } = await client.query<ConversationRow>(
    `SELECT ${conversationColumns} FROM conversations WHERE id = $1 AND opener = $2 FOR UPDATE`,
    [id, subject],
  );
  if (!rows[0]) throw noSuchConversation();
  return rows[0];
}

/** Undefined unless this post is a repeat. */
async function flagsOfFirstPost(
  client: pg.PoolClient,
  conversation: string,
  post: Post,
  count: number,
): Promise<RaisedFlag[][] | undefined> {
  const { rows } = await client.query<{ post_payload: string; flags: StoredFlag[] }>(
    `SELECT post_payload, flags FROM conversation_messages WHERE conversation = $1
       AND ordinal >= (SELECT ordinal FROM conversation_messages WHERE conversation = $1 AND post_key = $2)
     ORDER BY ordinal LIMIT $3`,
    [conversation, post.key, count],
  );
  if (!rows[0]) return undefined;
  if (post.payloads.includes(rows[0].post_payload)) return rows.map(({ flags }) => flags.map(decodeFlag));
  const detail = 'This Idempotency-Key was used for other messages. Use a new key.';
  throw new ServiceError('idempotency_key_reused', detail);
}

function grownBy(row: ConversationRow, added: readonly Message[]): ConversationRow {
  const messages = row.messages + added.length;
  const characters = added.reduce((sum, { text }) => sum + text.length, row.characters);
  if (messages > maxConversationMessages || characters > maxConversationCharacters) {
    const detail = `A conversation holds at most ${maxConversationMessages} messages and ${maxConversationCharacters} characters. Nothing was added.`;
    throw new ServiceError('conversation_full', detail);
  }
  const tainted = row.tainted || added.some(({ source }) => source === 'tool' || source === 'document');
  return { ...row, messages, characters, tainted };
}
