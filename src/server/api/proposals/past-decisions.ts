import { Injectable } from '@nestjs/common';
import { actorOf, holds, type Actor, type Identity } from '../../../core/decision/actor.js';
import type { StoredRecord } from '../../../core/decision/decision.js';
import { mayApprove, standingOf } from '../../../core/decision/approval/held.js';
import { mayRead } from '../../../core/decision/state/scope.js';
import { instantAt } from '../../../core/values/instant.js';
import type { Values } from '../../../core/values/value.js';
import type { DecisionLeaf, Leaf } from '../../../core/log/leaf.js';
import { statusOfCall, type CallRow, type CallStatus } from '../../../store/calls/call-rows.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { reasonOf } from '../../../store/approvals/held-rows.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { openVersion } from '../../../store/records/sealed-fields.js';
import type { Receipt } from '../../../store/writer/submission.js';

@Injectable()
export class PastDecisions {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
  ) {}

  /** A decision's latest entry. To anyone but its proposer, its approvers or an auditor, there is none. */
  async find(identity: Identity, id: string): Promise<Receipt | undefined> {
    if (!isUuid(id)) return undefined;
    const [contract, entries] = await Promise.all([
      this.contracts.active(),
      this.database.prisma.logEntry.findMany({ where: { decision: id }, orderBy: { position: 'desc' } }),
    ]);
    // The entries of its calls are filed under it too.
    const entry = entries.find(({ leaf }) => (JSON.parse(leaf) as Leaf).type === 'decision');
    if (!entry) return undefined;
    const leaf = JSON.parse(entry.leaf) as DecisionLeaf;
    const actor = actorOf(contract, identity);
    const seesAll = isProposer(actor, leaf) || holds(actor, 'audit.read');
    if (!seesAll && !isApprover(actor, leaf)) return undefined;
    const now = instantAt(Date.now());
    const written = await this.stillReadable(entry.position, actor, now);
    const calls = leaf.calls && (await this.callsOf(leaf.calls.map((call) => call.id)));
    return {
      leaf,
      // An answer may repeat arguments that were withheld from an approver.
      calls: seesAll ? calls : calls?.map(({ id, operation, state }) => ({ id, operation, state })),
      reason: await this.reasonFor(leaf),
      records: written.map((row) => openVersion(this.keyring, contract, row)),
      contract,
      now,
    };
  }

  async reasonFor(leaf: DecisionLeaf): Promise<string | undefined> {
    const id = rejectionBehind(leaf);
    return id && reasonOf(this.database, this.keyring, id);
  }

  /** Those of these proposals that can still be approved. */
  async stillOpen(ids: readonly string[]): Promise<Set<string>> {
    const rows = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE id = ANY (${ids}::uuid[]) AND expires_at > now()`;
    return new Set(rows.map(({ id }) => id));
  }

  /** Those that can still be approved, or have a queued call. */
  async stillUnderWay(ids: readonly string[]): Promise<Set<string>> {
    const rows = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE id = ANY (${ids}::uuid[]) AND expires_at > now()
      UNION ALL SELECT decision FROM calls WHERE state = 'queued' AND decision = ANY (${ids}::uuid[])`;
    return new Set(rows.map(({ id }) => id));
  }

  private async callsOf(ids: readonly string[]): Promise<CallStatus[]> {
    const { rows } = await this.database.lookupPool.query<CallRow>(
      'SELECT * FROM calls WHERE id = ANY ($1::uuid[]) ORDER BY array_position($1, id)',
      [ids],
    );
    return rows.map((row) => statusOfCall(this.keyring, row));
  }

  /** What a decision wrote, less the records that have since left the actor's scope. */
  private async stillReadable(position: bigint, actor: Actor, now: string): Promise<StoredRecord[]> {
    const written = await this.database.prisma.$queryRaw<(StoredRecord & { latest: Values })[]>`
      SELECT entity, id, version, data,
        (SELECT data FROM changes WHERE entity = written.entity AND id = written.id
         ORDER BY position DESC, ordinal DESC LIMIT 1) AS latest
      FROM changes AS written WHERE position = ${position} ORDER BY ordinal`;
    return written.filter((record) => mayRead(actor, { ...record, data: record.latest }, now));
  }
}

/** A dry run can be `pending` too, but nothing is held for it. */
export function isWaiting({ outcome, dry_run }: DecisionLeaf): boolean {
  return outcome === 'pending' && !dry_run;
}

/** The id of the proposal whose rejection denied this one. */
export function rejectionBehind({ decision, review, repeats }: DecisionLeaf): string | undefined {
  return review?.verdict === 'reject' ? decision : repeats;
}

function isApprover(actor: Actor, { actor: subject, held, dry_run }: DecisionLeaf): boolean {
  if (!held || dry_run) return false;
  const standing = standingOf(actor, { subject, userName: held.user });
  return held.holds.some((hold) => mayApprove(standing, hold));
}

/** Another agent of the same user is given a held proposal when it makes the same one, and must be able to follow it. */
function isProposer(actor: Actor, leaf: DecisionLeaf): boolean {
  const isShared = !leaf.dry_run && leaf.held?.user === actor.identity.userName;
  return actor.id === leaf.actor && actor.kind === leaf.kind && (actor.agent === leaf.agent || isShared);
}
