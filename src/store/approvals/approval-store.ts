import { userApprover, type Contract } from '../../core/contract/contract.js';
import { actorOf, type Actor } from '../../core/decision/actor.js';
import { fingerprintOf } from '../../core/decision/approval/fingerprint.js';
import { approvingRoles, type Held } from '../../core/decision/approval/held.js';
import type { Keyring } from '../keys/keyring.js';
import { maxPageBytes, withinPageSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import { fingerprintHash, openHeld, openReason } from './held-rows.js';
import { awaitedFrom } from '../../core/decision/approval/approvers.js';

const lowestId = '00000000-0000-0000-0000-000000000000';
const highestId = 'ffffffff-ffff-ffff-ffff-ffffffffffff';
const sealedWithinPage = withinPageSql('sealed', { size: 'octet_length(sealed)', order: 'id' });
const rowsPerScan = 200;
/** So that an agent can still read the reason for a rejection that came just before the expiry. */
const reasonOutlivesHoldMs = 24 * 60 * 60 * 1000;

interface InboxQuery {
  readonly after?: string;
  readonly only?: string;
  readonly limit: number;
}

/** Held proposals and rejections. Expiry is judged by the database's clock, which all replicas share. */
export class ApprovalStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** What this person may approve now, oldest first. It reads on until the page is full and one more is found. */
  async inbox(
    contract: Contract,
    approver: Actor,
    query: InboxQuery,
  ): Promise<{ held: Held[]; hasMore: boolean }> {
    const held: Held[] = [];
    let bytes = 0;
    for await (const { id, sealed } of this.#heldForRoles(approver, query)) {
      const each = openHeld(this.keyring, id, sealed);
      if (awaitedFrom(contract, approver, each).length === 0) continue;
      if (held.length === query.limit || bytes >= maxPageBytes) return { held, hasMore: true };
      held.push(each);
      bytes += sealed.length;
    }
    return { held, hasMore: false };
  }

  async *#heldForRoles(approver: Actor, query: InboxQuery): AsyncGenerator<{ id: string; sealed: string }> {
    let { after, limit } = query;
    for (;;) {
      const rows = await this.#rowsForRoles(approver, { ...query, after, limit });
      for (const { id, sealed } of rows) {
        if (sealed === null) break;
        yield { id, sealed };
        after = id;
      }
      if (rows.length <= limit && rows.at(-1)?.sealed !== null) return;
      limit = Math.max(limit, rowsPerScan);
    }
  }

  /** The condition on approvers is `standingOf` in SQL. What else a hold asks of them is sealed. */
  async #rowsForRoles(
    approver: Actor,
    { after = lowestId, only, limit }: InboxQuery,
  ): Promise<{ id: string; sealed: string | null }[]> {
    const { userName, subject } = approver.identity;
    const { rows } = await this.database.pool.query<{ id: string; sealed: string | null }>(
      `SELECT id, ${sealedWithinPage} AS sealed FROM held
       WHERE id > $1 AND id BETWEEN $2 AND $3 AND expires_at > now() AND CASE
         WHEN user_name = $4 THEN $5 = ANY (approvers)
         ELSE subject <> $6 AND approvers && $7 END
       ORDER BY id LIMIT $8`,
      [
        after,
        only ?? lowestId,
        only ?? highestId,
        userName,
        userApprover,
        subject,
        approvingRoles(approver),
        limit + 1,
      ],
    );
    return rows;
  }

  async held(id: string): Promise<Held | undefined> {
    const row = await this.database.prisma.held.findUnique({ where: { id } });
    return row ? openHeld(this.keyring, id, row.sealed) : undefined;
  }

  /** Those of these proposals that can still be approved. */
  async stillOpen(ids: readonly string[]): Promise<Set<string>> {
    const rows = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE id = ANY (${ids}::uuid[]) AND expires_at > now()`;
    return new Set(rows.map(({ id }) => id));
  }

  /** Those that can still be approved or have a queued call. One statement, since an approval turns one into the other. */
  async stillUnderWay(ids: readonly string[]): Promise<Set<string>> {
    const rows = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE id = ANY (${ids}::uuid[]) AND expires_at > now()
      UNION ALL SELECT decision FROM calls WHERE state = 'queued' AND decision = ANY (${ids}::uuid[])`;
    return new Set(rows.map(({ id }) => id));
  }

  /** The ids of proposals whose time has run out, and whose expiry is not yet logged. */
  async expired(limit: number): Promise<string[]> {
    const rows = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE expires_at <= now() ORDER BY expires_at LIMIT ${limit}`;
    return rows.map(({ id }) => id);
  }

  /** What the approver said on rejecting this proposal, while it is kept. */
  async rejectionReason(id: string): Promise<string | undefined> {
    const row = await this.database.prisma.rejection.findUnique({ where: { id } });
    return row?.reason ? openReason(this.keyring, id, row.reason) : undefined;
  }

  /** A rejection stops counting on time whether or not this runs. */
  async sweepRejections(): Promise<void> {
    await this.database.prisma.$executeRaw`DELETE FROM rejections WHERE expires_at < now()
      AND (reason IS NULL OR expires_at < now() - ${reasonOutlivesHoldMs} * interval '1 ms')`;
  }

  /** Gives the proposals that were held in format 1 their fingerprints. Run it before anything is decided. */
  async addFingerprints(contract: Contract): Promise<void> {
    const { held } = this.database.prisma;
    const hash = fingerprintHash(this.keyring);
    for (const { id } of await held.findMany({ select: { id: true }, where: { fingerprint: null } })) {
      const row = await held.findUnique({ where: { id } });
      if (!row) continue;
      const { identity, proposal } = openHeld(this.keyring, id, row.sealed);
      const fingerprint = fingerprintOf(contract, actorOf(contract, identity), proposal, hash);
      await held.updateMany({ where: { id }, data: { fingerprint } });
    }
  }
}
