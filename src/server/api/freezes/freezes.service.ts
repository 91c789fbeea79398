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
import { Cursors, invalidCursor, type Page, type PageRequest } from '../../platform/page.js';
import { ProposalsService } from '../proposals/proposals.service.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { ActivityStore } from '../../../store/activity/activity-store.js';
import { FreezeStore } from '../../../store/freezes/freeze-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { PresentedDecision } from '../proposals/proposals.schemas.js';
import { maxMatches, type Freezing, type ListedFreeze } from './freezes.schemas.js';
import { EverybodyFreeze } from './everybody-freeze.js';
import { CurrentTenant } from '../../platform/current-tenant.js';

/** No token has an empty subject. */
const nobody: FreezeTarget = { actor: '', agent: '' };

@Injectable()
export class FreezesService {
  constructor(
    private readonly freezes: FreezeStore,
    private readonly activity: ActivityStore,
    private readonly contracts: ContractStore,
    private readonly proposals: ProposalsService,
    private readonly tenant: CurrentTenant,
    private readonly everybody: EverybodyFreeze,
    private readonly cursors: Cursors,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<ListedFreeze>> {
    const after = this.cursors.read(cursor) ?? [''];
    if (after.length !== 1) throw invalidCursor();
    const rows = await this.freezes.list(after[0], limit + 1);
    const names = await this.activity.namesOf(rows.flatMap(({ actor }) => actor ?? []));
    return this.cursors.pageOf(
      rows,
      limit,
      ({ id }) => [id],
      (row) => ({ ...row, user: names.get(row.actor ?? '') }),
    );
  }

  /**
   * A user's name stands for each subject that goes by it, and each gets a freeze of its own. A name that nobody
   * goes by is frozen as it is given, since it may be of an agent that has yet to propose.
   */
  async freeze(identity: Identity, target: FreezeTarget, headers: IncomingHttpHeaders): Promise<Freezing> {
    if ((target.actor ?? target.agent) === null || !(await this.#mayFreeze(identity)))
      return this.#decide(identity, target, false, headers);

    const { actor, agent } = await this.activity.asSeen({
      actor: target.actor ?? undefined,
      agent: target.agent ?? undefined,
    });
    const decide = (subject: string | null): Promise<PresentedDecision> =>
      this.#decide(identity, { actor: subject, agent: agent ?? null }, false, headers);
    const [named, matches] = await Promise.all([
      actor === undefined ? [] : this.activity.callers({ actor }, maxMatches),
      this.activity.callers({ actor, agent, kind: 'agent' }, maxMatches),
    ]);
    const subjects = new Set((actor === undefined ? [] : [...matches, ...named]).map((seen) => seen.actor));
    const [first = target.actor, ...others] = subjects;
    const [decision] = await Promise.all([decide(first), ...others.map(decide)]);
    return {
      ...decision,
      matches: matches.map((seen) => ({ actor: seen.actor, user: seen.user, agent: seen.agent })),
    };
  }

  /** Without the grant, the answer is the same logged denial whether or not the freeze exists. */
  async lift(identity: Identity, id: string, headers: IncomingHttpHeaders): Promise<PresentedDecision> {
    if (id === freezeId(everybody)) this.tenant.requireHome('lift the freeze of every tenant');
    const target = await this.freezes.targetOf(id);
    if (!target && (await this.#mayFreeze(identity))) {
      throw new ServiceError('not_found', 'There is no such freeze in force.');
    }
    return this.#decide(identity, target ?? nobody, true, headers);
  }

  async #mayFreeze(identity: Identity): Promise<boolean> {
    return holds(actorOf(await this.contracts.active(), identity), freezeGrant);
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
