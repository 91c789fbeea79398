import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import {
  everyAgent,
  everybody,
  freezeGrant,
  freezeId,
  type FreezeTarget,
} from '../../../core/decision/freeze.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../platform/page.js';
import { ProposalsService } from '../proposals/proposals.service.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { FreezeStore, type ListedFreeze } from '../../../store/freezes/freeze-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { PresentedDecision } from '../proposals/proposals.schemas.js';
import { EverybodyFreeze } from './everybody-freeze.js';
import { CurrentTenant } from '../../platform/current-tenant.js';

/** No token has an empty subject. */
const nobody: FreezeTarget = { actor: '', agent: '' };

@Injectable()
export class FreezesService {
  constructor(
    private readonly freezes: FreezeStore,
    private readonly contracts: ContractStore,
    private readonly proposals: ProposalsService,
    private readonly tenant: CurrentTenant,
    private readonly everybody: EverybodyFreeze,
  ) {}

  async list({ limit, cursor = [''] }: PageRequest): Promise<Page<ListedFreeze>> {
    if (cursor.length !== 1) throw invalidCursor();
    const rows = await this.freezes.list(cursor[0], limit + 1);
    return pageOf(rows, limit, ({ id }) => [id]);
  }

  freeze(identity: Identity, target: FreezeTarget, headers: IncomingHttpHeaders): Promise<PresentedDecision> {
    return this.#decide(identity, target, false, headers);
  }

  /** Without the grant, the answer is the same logged denial whether or not the freeze exists. */
  async lift(identity: Identity, id: string, headers: IncomingHttpHeaders): Promise<PresentedDecision> {
    if (id === freezeId(everybody)) this.tenant.requireHome('lift the freeze of every tenant');
    const target = await this.freezes.targetOf(id);
    if (!target && holds(actorOf(await this.contracts.active(), identity), freezeGrant)) {
      throw new ServiceError('not_found', 'There is no such freeze in force.');
    }
    return this.#decide(identity, target ?? nobody, true, headers);
  }

  async #decide(
    identity: Identity,
    target: FreezeTarget,
    lift: boolean,
    headers: IncomingHttpHeaders,
  ): Promise<PresentedDecision> {
    const decision = await this.proposals.decide({ kind: 'freeze', identity, target, lift }, { headers });
    if (decision.outcome === 'allowed' && freezeId(target) === freezeId(everyAgent))
      await this.everybody.spread();
    return decision;
  }
}
