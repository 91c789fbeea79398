import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { noSuchConversation, openText } from '../../server/api/conversations/conversation-rows.js';
import type { Message, RaisedFlag } from '../../server/api/conversations/conversation.js';
import { decodeFlag, encodeMessage, type StoredFlag } from '../../server/api/conversations/message-format.js';
import { Recorder } from '../../server/api/conversations/recorder.js';
import type { Identity } from '../../core/decision/actor.js';
import { Database } from '../../store/postgres/database.js';
import { Keyring } from '../../store/keys/keyring.js';
import { isUuid } from '../../store/writer/new-id.js';
import { redact } from '../output/redact.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { ChatOptions } from './chat-options.js';
import { keyOf, unrecorded, type Recorded } from './unrecorded.js';

const redactionFlags = ['api_key', 'card_number', 'national_id'];
const refusalFlags = ['topic', 'prompt_leak', 'screening_failed'];

type Flags = readonly RaisedFlag[];

/** A conversation with no message gives one row of nulls. */
type Row = { conversation: string; ended: boolean } & (
  { ordinal: number; source: Message['source']; flags: StoredFlag[]; sealed: string } | { sealed: null }
);

/** Brings a conversation up to date with a chat's history. It keeps no state, so any replica may be asked. */
@Injectable()
export class HistoryRecorder {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly recorder: Recorder,
    private readonly options: ChatOptions,
  ) {}

  /** Resolves to the flags of each message, whenever it was recorded. */
  async record(orchestrator: Identity, id: string, history: readonly Message[]): Promise<Flags[]> {
    const recorded = await this.#read(orchestrator, id);
    const flagsByKey = new Map(
      recorded.flatMap(({ keys, flags }) => keys.map((key) => [key, flags] as const)),
    );
    const isNew = unrecorded(history, recorded);
    const added = history.filter((_, at) => isNew[at]);
    if (added.length > 0) {
      // Two attempts that race have read the same record, so they share this key and only one adds anything.
      const key = `chat ${recorded.length} ${createHash('sha256')
        .update(JSON.stringify(added.map(encodeMessage)))
        .digest('hex')}`;
      const { screened } = await this.recorder.add(orchestrator, id, added, key);
      for (const [at, message] of added.entries()) flagsByKey.set(keyOf(message), screened[at]?.flags ?? []);
    }
    return history.map((message) => flagsByKey.get(keyOf(message)) ?? []);
  }

  async #read({ subject }: Identity, id: string): Promise<(Recorded & { flags: Flags })[]> {
    if (!isUuid(id)) throw noSuchConversation();
    const { rows } = await this.database.pool.query<Row>(
      `SELECT c.id AS conversation, c.sealed IS NULL OR c.expires_at <= now() AS ended,
         m.ordinal, m.source, m.flags, m.sealed
       FROM conversations c LEFT JOIN conversation_messages m ON m.conversation = c.id
       WHERE c.id = $1 AND c.opener = $2 ORDER BY m.ordinal`,
      [id, subject],
    );
    if (!rows[0]) throw noSuchConversation();
    if (rows[0].ended) {
      // OpenAI's clients would otherwise try a 409 again.
      throw new ServiceError('conversation_ended', 'The conversation has ended. Open another.', {
        isFinal: true,
      });
    }
    return rows
      .filter((row) => row.sealed !== null)
      .map((row) => {
        const { source } = row;
        const flags = row.flags.map(decodeFlag);
        const said = openText(this.keyring, row, row.sealed);
        const forms = source === 'model' ? this.#formsOfReply(said, flags) : [said];
        return { source, flags, keys: [...new Set(forms.map((text) => keyOf({ source, text })))] };
      });
  }

  /** A reply is recorded as it was said, and comes back as the client was given it. */
  #formsOfReply(said: string, flags: Flags): string[] {
    const raised = (names: readonly string[]): boolean => flags.some(({ name }) => names.includes(name));
    return [
      said,
      ...(raised(redactionFlags) ? [redact(said).text] : []),
      ...(raised(refusalFlags) ? [this.options.refusal] : []),
    ];
  }
}
