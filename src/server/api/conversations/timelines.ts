import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../platform/page.js';
import type { DecisionLeaf } from '../../../core/log/leaf.js';
import type { Source } from '../../../core/provenance/transcript.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import {
  conversationColumns,
  noSuchConversation,
  openText,
  summaryOf,
  type ConversationRow,
} from './conversation-rows.js';
import {
  textGrant,
  type ConversationSummary,
  type ConversationTimeline,
  type DecisionEvent,
  type MessageEvent,
} from './conversation.js';
import { decodeFlag, type StoredFlag } from './message-format.js';

/** An entry of the log sorts after every message that was posted before it. */
const entryOrdinal = 999_999_999;

interface MessageRow {
  readonly ordinal: number;
  readonly at: Date;
  readonly source: Source;
  readonly characters: number;
  readonly flags: readonly StoredFlag[];
  readonly sealed: string | null;
}

type EventRow = MessageRow & { readonly position: string; readonly leaf: string | null };

const eventsSql = `
  (SELECT log_size AS position, ordinal, at, source, characters, flags, CASE WHEN $5 THEN sealed END AS sealed, NULL AS leaf
   FROM conversation_messages WHERE conversation = $1 AND (log_size, ordinal) > ($2::bigint, $3::integer)
   ORDER BY ordinal LIMIT $4)
  UNION ALL
  (SELECT position, ${entryOrdinal}, NULL, NULL, NULL, NULL, NULL, (SELECT leaf FROM log_entries e WHERE e.position = c.position)
   FROM conversation_entries c WHERE conversation = $1 AND position >= $2 AND (position > $2 OR $3 < ${entryOrdinal})
   ORDER BY position LIMIT $4)
  ORDER BY position, ordinal LIMIT $4`;

/** Conversations as auditors see them. */
@Injectable()
export class Timelines {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<ConversationSummary>> {
    if (cursor && (cursor.length !== 1 || !cursor.every(isUuid))) throw invalidCursor();
    const { rows } = await this.database.auditPool.query<ConversationRow>(
      `SELECT ${conversationColumns} FROM conversations WHERE $1::uuid IS NULL OR id < $1 ORDER BY id DESC LIMIT $2`,
      [cursor?.[0], limit + 1],
    );
    return pageOf(rows, limit, ({ id }) => [id], summaryOf);
  }

  async read(reader: Identity, id: string, { limit, cursor }: PageRequest): Promise<ConversationTimeline> {
    if (cursor && !(cursor.length === 2 && /^\d{1,15} \d{1,9}$/.test(cursor.join(' '))))
      throw invalidCursor();
    const row = await this.#find(id);
    const showsText = !row.ended && holds(actorOf(await this.contracts.active(), reader), textGrant);
    const { rows } = await this.database.auditPool.query<EventRow>(eventsSql, [
      row.id,
      ...(cursor ?? [-1, 0]),
      limit + 1,
      showsText,
    ]);
    const { items, next_cursor } = pageOf(
      rows,
      limit,
      ({ position, ordinal }) => [position, String(ordinal)],
      (event) => (event.leaf === null ? this.#presentMessage(row.id, event) : presentEntry(event.leaf)),
    );
    return { ...summaryOf(row), timeline: items, next_cursor };
  }

  async #find(id: string): Promise<ConversationRow> {
    if (!isUuid(id)) throw noSuchConversation();
    const { rows } = await this.database.auditPool.query<ConversationRow>(
      `SELECT ${conversationColumns} FROM conversations WHERE id = $1`,
      [id],
    );
    if (!rows[0]) throw noSuchConversation();
    return rows[0];
  }

  #presentMessage(
    conversation: string,
    { ordinal, at, source, characters, flags, sealed }: MessageRow,
  ): MessageEvent {
    const text =
      sealed === null ? undefined : openText(this.keyring, { conversation, ordinal, source }, sealed);
    return { type: 'message', at: at.toISOString(), source, characters, flags: flags.map(decodeFlag), text };
  }
}

function presentEntry(leaf: string): DecisionEvent {
  const { at, decision, action, outcome, dry_run, findings, review } = JSON.parse(leaf) as DecisionLeaf;
  return {
    type: 'decision',
    at,
    decision,
    action,
    outcome,
    dry_run,
    findings: findings.map(({ stage, rule, field, effect, message }) => ({
      stage,
      rule,
      field,
      effect,
      message,
    })),
    review,
  };
}
