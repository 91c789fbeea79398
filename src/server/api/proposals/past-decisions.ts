import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Actor, type Identity } from '../../../core/decision/actor.js';
import { mayApprove, standingOf } from '../../../core/decision/approval/held.js';
import { mayRead } from '../../../core/decision/state/scope.js';
import { instantAt } from '../../../core/values/instant.js';
import type { DecisionLeaf, Leaf, LoggedHolding } from '../../../core/log/leaf.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { isUuid } from '../../../store/writer/new-id.js';
import type { Receipt } from '../../../store/writer/submission.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { CallStore } from '../../../store/calls/call-store.js';
import type { CallStatus } from '../../../store/calls/call-rows.js';
import { RequestStore } from '../../../store/requests/request-store.js';
import { canonicalJson } from '../../../core/values/canonical.js';
import type { Returned } from '../../../core/decision/decision.js';
import { LogStore } from '../../../store/log/log-store.js';
import { CallEndings } from '../../outbound/calls/call-endings.js';
import type { Contract } from '../../../core/contract/contract.js';
import { holdsFor } from '../../../core/decision/approval/approvers.js';

@Injectable()
export class PastDecisions {
  constructor(
    private readonly log: LogStore,
    private readonly approvals: ApprovalStore,
    private readonly calls: CallStore,
    private readonly endings: CallEndings,
    private readonly contracts: ContractStore,
    private readonly requests: RequestStore,
  ) {}

  /** A decision's latest entry. To anyone but its proposer, its approvers or an auditor, there is none. */
  async find(identity: Identity, id: string): Promise<Receipt | undefined> {
    if (!isUuid(id)) return undefined;
    const [contract, entries] = await Promise.all([this.contracts.active(), this.log.entriesOf(id)]);
    // The entries of its calls are filed under it too.
    const entry = entries.findLast(({ leaf }) => (JSON.parse(leaf) as Leaf).type === 'decision');
    if (!entry) return undefined;
    const leaf = JSON.parse(entry.leaf) as DecisionLeaf;
    const actor = actorOf(contract, identity);
    const seesAll = isProposer(actor, leaf) || holds(actor, 'audit.read');
    if (!seesAll && !(await this.#isApprover(contract, actor, leaf, entries))) return undefined;
    const now = instantAt(Date.now());
    const records = await this.log.writtenBy(entry.position, contract, (latest) =>
      mayRead(actor, latest, now),
    );
    const calls = leaf.calls && (await this.callsOf(leaf.calls.map((call) => call.id)));
    return {
      leaf,
      // An answer may repeat arguments that were withheld from an approver.
      calls: seesAll ? calls : calls?.map(({ id, operation, state }) => ({ id, operation, state })),
      reason: await this.reasonFor(leaf),
      records,
      returned: isProposer(actor, leaf) ? await this.#returnedTo(contract, actor, leaf, entries) : undefined,
      contract,
      now,
    };
  }

  callsOf(ids: readonly string[]): Promise<CallStatus[]> {
    return this.endings.present(ids, () => this.calls.statuses(ids));
  }

  /**
   * What the proposal returned when it was made. That was worked out from what one token could read under one
   * contract, so to any other the values are withheld.
   */
  async #returnedTo(
    contract: Contract,
    actor: Actor,
    { action: name, outcome }: DecisionLeaf,
    entries: readonly { readonly leaf: string; readonly position: number }[],
  ): Promise<Returned | undefined> {
    const action = contract.actions.get(name ?? '');
    if (outcome === 'denied' || action?.kind !== 'named' || !action.returns) return undefined;
    const made = entries
      .map(({ leaf, position }) => ({ leaf: JSON.parse(leaf) as Leaf, position }))
      .findLast(({ leaf }) => leaf.type === 'decision' && !leaf.review && !leaf.repeats);
    const isCurrent = made?.leaf.type === 'decision' && made.leaf.contract === contract.id;
    const kept = isCurrent ? await this.requests.one(made.position) : undefined;
    return kept?.returned && readsAlike(actor, actorOf(contract, kept.identity))
      ? kept.returned
      : { values: {}, untrusted: {} };
  }

  /** What a condition read is erased with the held proposal. From then on, only those who reviewed it are known to meet it. */
  async #isApprover(
    contract: Contract,
    actor: Actor,
    leaf: DecisionLeaf,
    entries: readonly { readonly leaf: string }[],
  ): Promise<boolean> {
    const byRole = holdsByRole(actor, leaf);
    if (byRole.length === 0 || byRole.some(({ when }) => !when)) return byRole.length > 0;
    if (entries.some((entry) => (JSON.parse(entry.leaf) as DecisionLeaf).review?.by === actor.id))
      return true;
    const held = await this.approvals.held(leaf.decision);
    return held !== undefined && holdsFor(contract, actor, held).length > 0;
  }

  async reasonFor(leaf: DecisionLeaf): Promise<string | undefined> {
    const id = rejectionBehind(leaf);
    return id && this.approvals.rejectionReason(id);
  }
}

/** A dry run can be `pending` too, but nothing is held for it. */
export function isWaiting({ outcome, dry_run }: DecisionLeaf): boolean {
  return outcome === 'pending' && !dry_run;
}

/** The id of the proposal whose rejection denied this one. */
export function rejectionBehind({ decision, outcome, review, repeats }: DecisionLeaf): string | undefined {
  if (outcome !== 'denied') return undefined;
  return review?.verdict === 'reject' ? decision : repeats;
}

function readsAlike(one: Actor, other: Actor): boolean {
  return (
    one.identity.conversation?.id === other.identity.conversation?.id &&
    canonicalJson(one.values) === canonicalJson(other.values)
  );
}

function holdsByRole(actor: Actor, { actor: subject, held, dry_run }: DecisionLeaf): LoggedHolding['holds'] {
  if (!held || dry_run) return [];
  const standing = standingOf(actor, { subject, userName: held.user });
  return held.holds.filter((hold) => mayApprove(standing, hold));
}

/** Another agent of the same user is given a held proposal when it makes the same one, and must be able to follow it. */
function isProposer(actor: Actor, leaf: DecisionLeaf): boolean {
  const isShared = !leaf.dry_run && leaf.held?.user === actor.identity.userName;
  return actor.id === leaf.actor && actor.kind === leaf.kind && (actor.agent === leaf.agent || isShared);
}
