import { Injectable } from '@nestjs/common';
import type { Identity } from '../decision/actor.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../http/page.js';
import { unavailable } from '../http/problem-of.js';
import { Problem } from '../http/problem.js';
import type { CallState } from '../log/leaf.js';
import { BatchWriter } from '../store/batch-writer.js';
import { openArguments, type CallRow, type CallStatus } from '../store/call-rows.js';
import { ContractStore } from '../store/contract-store.js';
import { Database } from '../store/database.js';
import { Keyring } from '../store/keyring.js';
import { isUuid } from '../store/new-id.js';
import { Metrics } from '../telemetry/metrics.js';
import { presentCall, type UnknownCall } from './present-call.js';

@Injectable()
export class CallsService {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
    private readonly writer: BatchWriter,
    private readonly metrics: Metrics,
  ) {}

  /** Oldest first. */
  async listUnknown({ limit, cursor }: PageRequest): Promise<Page<UnknownCall>> {
    if (cursor && (cursor.length !== 1 || !cursor.every(isUuid))) throw invalidCursor();
    const { rows } = await this.database.pool.query<CallRow>(
      `SELECT * FROM calls WHERE state = 'unknown' AND ($1::uuid IS NULL OR id > $1) ORDER BY id LIMIT $2`,
      [cursor?.[0], limit + 1],
    );
    const calls: UnknownCall[] = [];
    for (const row of rows) {
      const { id, operation, decision, at, attempts, cause } = row;
      const contract = await this.contracts.version(row.contract);
      const shown = presentCall(contract, { id, operation, ...openArguments(this.keyring, row) });
      calls.push({ ...shown, proposal: decision, at: at.toISOString(), attempts, cause });
    }
    return pageOf(
      calls,
      limit,
      ({ id }) => [id],
      (call) => call,
    );
  }

  /** `queued` sends it again, under the same idempotency key. */
  async settle({ subject }: Identity, id: string, state: Exclude<CallState, 'unknown'>): Promise<CallStatus> {
    if (!isUuid(id)) throw notFound();
    const answer = await this.writer.submit({
      call: id.toLowerCase(),
      state,
      source: { by: subject },
      sizeBytes: 0,
    });
    if (answer.kind === 'failed')
      throw unavailable(
        'not_committed',
        'This could not be confirmed. See whether the call is still listed.',
      );
    if (!answer.call) throw notFound();
    if (answer.kind === 'unchanged') {
      const detail = `Only an unknown call can be settled. This one's state is ${answer.call.state}.`;
      throw new Problem(409, 'call_not_unknown', detail);
    }
    this.metrics.callChanged(answer.call.operation, state);
    return answer.call;
  }
}

function notFound(): Problem {
  return new Problem(404, 'not_found', 'There is no such call.');
}
