import assert from 'node:assert';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import { eraseGrant } from '../../../core/decision/erasure.js';
import { epochsOf } from '../../../core/decision/migration/former-names.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Eraser } from '../../../store/erasure/eraser.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { presentDecision } from '../proposals/present-decision.js';
import type { PresentedDecision } from '../proposals/proposals.schemas.js';
import { Submitter } from '../proposals/submitter.js';
import type { AskedErasure, Erasure } from './erasures.schemas.js';

@Injectable()
export class ErasuresService {
  constructor(
    private readonly contracts: ContractStore,
    private readonly submitter: Submitter,
    private readonly eraser: Eraser,
  ) {}

  /** Resolves once all that it covers is gone, or to the decision if that is a denial. */
  async erase(
    identity: Identity,
    { target, dryRun }: AskedErasure,
    headers: IncomingHttpHeaders,
  ): Promise<Erasure | PresentedDecision> {
    const contract = await this.contracts.active();
    // Without the grant, the answer is the same logged denial whatever is named.
    if ('entity' in target && holds(actorOf(contract, identity), eraseGrant))
      await this.#requireEntity(contract, target.entity);
    const answer = await this.submitter.submit({ kind: 'erase', identity, target, dryRun }, { headers });
    assert(answer.kind === 'decided', 'An erasure repeats nothing.');
    const { leaf, records } = answer.receipt;
    if (leaf.outcome !== 'allowed') return presentDecision(answer.receipt, identity);
    const { decision: id, at } = leaf;
    const { open_calls, mentions, ...erased } = await (dryRun
      ? this.eraser.preview(id, target)
      : this.eraser.finish(id));
    return { id, at, dry_run: dryRun, erased: { records: records.length, ...erased }, mentions, open_calls };
  }

  /** A former name would reach only some versions. An entity that has left the contract may still have records. */
  async #requireEntity(contract: Contract, name: string): Promise<void> {
    if (contract.entities.has(name)) return;
    const today = [...contract.entities.keys()].find((each) =>
      epochsOf(contract, each).some(({ entity }) => entity === name),
    );
    if (today)
      throw new ServiceError('unknown_entity', `That entity is now called ${today}. Erase it by that name.`);
    if (!(await this.eraser.hasVersionsOf(name)))
      throw new ServiceError('unknown_entity', 'There is no such entity.');
  }
}
