import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import {
  conversationColumns,
  decodeFlag,
  openText,
  summaryOf,
  type ConversationRow,
  type StoredFlag,
} from './conversation-rows.js';
import type { ConversationSummary, Message, MessageEvent } from './conversation.js';

/** An entry of the log sorts after every message that was posted before it. */
const entryOrdinal = 999_999_999;

interface EventRow {
  readonly position: string;
  readonly ordinal: number;
  /** Null for a message. Otherwise the columns below are. */
  readonly leaf: string | null;
  readonly at: Date;
  readonly source: Message['source'];
  readonly characters: number;
  readonly flags: readonly StoredFlag[];
  readonly sealed: string | null;
}

export interface TimelineItem {
  /** A log position and an ordinal, which sort the timeline. */
  readonly key: readonly string[];
  readonly content: MessageEvent | { readonly type: 'entry'; readonly leaf: string };
}

const eventsSql = `
  (SELECT log_size AS position, ordinal, at, source, characters, flags, CASE WHEN $5 THEN sealed END AS sealed, NULL AS leaf
   FROM conversation_messages WHERE conversation = $1 AND (log_size, ordinal) > ($2::bigint, $3::integer)
   ORDER BY ordinal LIMIT $4)
  UNION ALL
  (SELECT position, ${entryOrdinal}, NULL, NULL, NULL, NULL, NULL, (SELECT leaf FROM log_entries e WHERE e.position = c.position)
   FROM conversation_entries c WHERE conversation = $1 AND position >= $2 AND (position > $2 OR $3 < ${entryOrdinal})
     AND position >= (SELECT pruned FROM retention WHERE kind = 'entries')
   ORDER BY position LIMIT $4)
  ORDER BY position, ordinal LIMIT $4`;

/** Conversations as auditors read them, on the audit pool. Ids must be UUIDs. */
export class TimelineStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Newest first. */
  async list(before: string | undefined, limit: number): Promise<ConversationSummary[]> {
    const { rows } = await this.database.auditPool.query<ConversationRow>(
      `SELECT ${conversationColumns} FROM conversations WHERE $1::uuid IS NULL OR id < $1 ORDER BY id DESC LIMIT $2`,
      [before, limit],
    );
    return rows.map(summaryOf);
  }

  async find(id: string): Promise<ConversationSummary | undefined> {
    const { rows } = await this.database.auditPool.query<ConversationRow>(
      `SELECT ${conversationColumns} FROM conversations WHERE id = $1`,
      [id],
    );
    return rows.map(summaryOf)[0];
  }

  /** Its messages and log entries, oldest first. */
  async items(
    { id: conversation }: ConversationSummary,
    { after, limit, withText }: { after?: TimelineItem['key']; limit: number; withText: boolean },
  ): Promise<TimelineItem[]> {
    const values = [conversation, ...(after ?? [-1, 0]), limit, withText];
    const { rows } = await this.database.auditPool.query<EventRow>(eventsSql, values);
    return rows.map((row) => ({
      key: [row.position, String(row.ordinal)],
      content: row.leaf === null ? this.#messageOf(conversation, row) : { type: 'entry', leaf: row.leaf },
    }));
  }

  #messageOf(
    conversation: string,
    { ordinal, at, source, characters, flags, sealed }: EventRow,
  ): MessageEvent {
    const text =
      sealed === null ? undefined : openText(this.keyring, { conversation, ordinal, source }, sealed);
    return { type: 'message', at: at.toISOString(), source, characters, flags: flags.map(decodeFlag), text };
  }
}
