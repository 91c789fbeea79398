import { Injectable, type OnModuleInit } from '@nestjs/common';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { Held } from '../../../core/decision/approval/held.js';
import { freezeIdsFor } from '../../../core/decision/freeze.js';
import { FreezeStore } from '../../../store/freezes/freeze-store.js';
import { instantAt } from '../../../core/values/instant.js';
import { Cursors, type Page, uuidIn } from '../../platform/page.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { presentHeld } from './present-held.js';
import type { ApprovalRequest, InboxQuery } from './approvals.schemas.js';

@Injectable()
export class Inbox implements OnModuleInit {
  constructor(
    private readonly approvals: ApprovalStore,
    private readonly contracts: ContractStore,
    private readonly freezes: FreezeStore,
    private readonly cursors: Cursors,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.approvals.addFingerprints(await this.contracts.active());
  }

  /** What this person may approve now, oldest first. */
  async list(identity: Identity, { limit, cursor, id: only }: InboxQuery): Promise<Page<ApprovalRequest>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    if (actor.kind !== 'human') {
      const needed =
        'Only a person has an inbox: a token with no "act" claim, from a client in COUNTERSIGN_HUMAN_CLIENTS.';
      throw new ServiceError('forbidden', `${needed} This token's kind is ${actor.kind}.`);
    }
    const after = uuidIn(this.cursors.read(cursor));
    if (only !== undefined && !isUuid(only)) return { items: [], next_cursor: null };
    const { held, hasMore } = await this.approvals.inbox(contract, actor, { after, only, limit });
    const now = instantAt(Date.now());
    const last = hasMore ? held.at(-1) : undefined;
    const inForce = await this.freezes.inForce(held.flatMap(freezeIdsOf));
    return {
      items: held.map((each) => ({
        ...presentHeld(contract, each, actor, now),
        frozen: freezeIdsOf(each).some((id) => inForce.has(id)) || undefined,
      })),
      next_cursor: last ? this.cursors.write([last.id]) : null,
    };
  }
}

function freezeIdsOf({ proposer }: Held): string[] {
  return proposer.kind === 'agent' ? freezeIdsFor(proposer) : [];
}
