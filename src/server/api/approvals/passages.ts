import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import type { Held } from '../../../core/decision/approval/held.js';
import { passageOf, valuesIn } from '../../../core/provenance/passage.js';
import { valueAt } from '../../../core/values/value-at.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { textGrant } from '../../../store/conversations/conversation.js';
import { TimelineStore } from '../../../store/conversations/timeline-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { Cursors } from '../../platform/page.js';
import type { ApprovalRequest, ShownPassage } from './approvals.schemas.js';
import { Inbox } from './inbox.js';
import { WorkClock } from '../../../store/work-clock.js';

const maxTimelineItems = 10_000;
const maxPassages = 20;
const maxValues = 20;

/** The messages that an approver should know of: where an untrusted value first stood, and what was flagged. */
@Injectable()
export class Passages {
  constructor(
    private readonly clock: WorkClock,
    private readonly inbox: Inbox,
    private readonly approvals: ApprovalStore,
    private readonly timelines: TimelineStore,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  async of(identity: Identity, id: string): Promise<ShownPassage[]> {
    const [request] = (await this.inbox.list(identity, { id, limit: 1 })).items;
    const held = request && (await this.approvals.held(request.id));
    if (!held) throw new ServiceError('not_found', 'No such proposal waits for this person.');
    const conversation = request.conversation && (await this.timelines.find(request.conversation));
    if (!conversation) return [];
    const mayRead = holds(actorOf(await this.contracts.active(), identity), textGrant);
    const items = await this.timelines.items(conversation, {
      limit: maxTimelineItems,
      withText: !conversation.ended,
    });
    let sought = untrustedValues(held, request);
    const passages: ShownPassage[] = [];
    for (const [index, { content }] of items.entries()) {
      if (content.type !== 'message') continue;
      const { at, source, flags, text } = content;
      if (Date.parse(at) > Date.parse(held.at)) break;
      const values =
        text && sought.length > 0
          ? valuesIn(
              { source, text },
              sought.map(({ value }) => value),
            )
          : [];
      const found = sought.filter(({ value }) => values.includes(value));
      sought = sought.filter((each) => !found.includes(each));
      // Flagged messages must not crowd out the one that a value came from.
      if (found.length > 0 || (flags.length > 0 && passages.length < maxPassages)) {
        const before = items[index - 1];
        passages.push({
          at,
          source,
          flags: flags.map(({ name }) => name),
          paths: found.map(({ path }) => path),
          cursor: before ? this.cursors.write(before.key) : null,
          text: mayRead && text ? passageOf(text, found[0]?.value) : undefined,
        });
      }
      await this.clock.yield();
    }
    return passages;
  }
}

/** Only of the inputs that the approver is shown. */
function untrustedValues(
  held: Held,
  { input, provenance = [] }: ApprovalRequest,
): { path: string; value: string }[] {
  const stored = held.input ?? held.writes[0]?.data ?? {};
  return provenance
    .flatMap(({ path, origin }) => {
      const value = Object.hasOwn(input, path.replace(/[.[].*/s, '')) && valueAt(stored, path);
      return origin === 'untrusted' && typeof value === 'string' ? { path, value } : [];
    })
    .slice(0, maxValues);
}
