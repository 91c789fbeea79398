import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import { Cursors, invalidCursor, type Page, type PageRequest, uuidIn } from '../../platform/page.js';
import type { DecisionLeaf } from '../../../core/log/leaf.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { isUuid } from '../../../store/writer/new-id.js';
import {
  textGrant,
  type ConversationSummary,
  type DecisionEvent,
} from '../../../store/conversations/conversation.js';
import { TimelineStore } from '../../../store/conversations/timeline-store.js';
import { presentFinding } from '../../../core/decision/present.js';
import type { ConversationTimeline } from './conversations.schemas.js';
import { noSuchConversation } from './recorder.js';

/** Conversations as auditors see them. */
@Injectable()
export class Timelines {
  constructor(
    private readonly store: TimelineStore,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<ConversationSummary>> {
    const after = uuidIn(this.cursors.read(cursor));
    const rows = await this.store.list(after, limit + 1);
    return this.cursors.pageOf(rows, limit, ({ id }) => [id]);
  }

  async read(reader: Identity, id: string, { limit, cursor }: PageRequest): Promise<ConversationTimeline> {
    const after = this.cursors.read(cursor);
    if (after && !(after.length === 2 && /^\d{1,15} \d{1,9}$/.test(after.join(' ')))) throw invalidCursor();
    const summary = isUuid(id) && (await this.store.find(id));
    if (!summary) throw noSuchConversation();
    const withText = !summary.ended && holds(actorOf(await this.contracts.active(), reader), textGrant);
    const { items, next_cursor } = this.cursors.pageOf(
      await this.store.items(summary, { after, limit: limit + 1, withText }),
      limit,
      ({ key }) => key,
      ({ content }) => (content.type === 'entry' ? presentEntry(content.leaf) : content),
    );
    return { ...summary, timeline: items, next_cursor };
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
    findings: findings.map(presentFinding),
    review,
  };
}
