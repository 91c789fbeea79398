import { Injectable, type OnModuleInit } from '@nestjs/common';
import { userApprover } from '../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { approvingRoles } from '../../../core/decision/approval/held.js';
import { instantAt } from '../../../core/values/instant.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../platform/http/page.js';
import { Problem } from '../../platform/http/problem.js';
import { limitWithinBytes, withinPageSql } from '../../../store/postgres/byte-budget.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { addFingerprints, openHeld } from '../../../store/approvals/held-rows.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import type { ApprovalRequest } from './approval-request.js';
import { presentHeld } from './present-held.js';

const lowestId = '00000000-0000-0000-0000-000000000000';
const highestId = 'ffffffff-ffff-ffff-ffff-ffffffffffff';
const sealedWithinPage = withinPageSql('sealed', { size: 'octet_length(sealed)', order: 'id' });

@Injectable()
export class Inbox implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
  ) {}

  async onModuleInit(): Promise<void> {
    await addFingerprints(this.database, this.keyring, await this.contracts.active());
  }

  /** What this person may approve now, oldest first. The query's condition mirrors `standingOf`. */
  async list(
    identity: Identity,
    { limit, cursor = [lowestId], filters }: PageRequest,
  ): Promise<Page<ApprovalRequest>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    if (actor.kind !== 'human') {
      const needed =
        'Only a person has an inbox: a token with no "act" claim, from a client in COUNTERSIGN_HUMAN_CLIENTS.';
      throw new Problem(403, 'forbidden', `${needed} This token's kind is ${actor.kind}.`);
    }
    const [after = ''] = cursor;
    if (cursor.length !== 1 || !isUuid(after)) throw invalidCursor();
    const only = filters.get('id');
    if (only !== undefined && !isUuid(only)) return { items: [], next_cursor: null };
    const { rows } = await this.database.pool.query<{ id: string; sealed: string }>(
      `SELECT id, ${sealedWithinPage} AS sealed FROM held
       WHERE id > $1 AND id BETWEEN $2 AND $3 AND expires_at > now() AND CASE
         WHEN user_name = $4 THEN $5 = ANY (approvers)
         ELSE subject <> $6 AND approvers && $7 END
       ORDER BY id LIMIT $8`,
      [
        after,
        only ?? lowestId,
        only ?? highestId,
        identity.userName,
        userApprover,
        identity.subject,
        approvingRoles(actor),
        limit + 1,
      ],
    );
    const now = instantAt(Date.now());
    return pageOf(
      rows,
      limitWithinBytes(rows, 'sealed', limit),
      ({ id }) => [id],
      ({ id, sealed }) => presentHeld(contract, openHeld(this.keyring, id, sealed), actor, now),
    );
  }
}
