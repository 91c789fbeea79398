import { Injectable } from '@nestjs/common';
import { Cursors, type Page, type PageRequest } from '../../platform/page.js';
import type { CallLeaf, DecisionLeaf } from '../../../core/log/leaf.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { LogStore, type LoggedWrite } from '../../../store/log/log-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { entryIn } from './denials.schemas.js';
import type { RecordEvent } from './log.schemas.js';

export interface DecisionHistory {
  readonly id: string;
  /** Oldest first: each is a leaf, with its index in the log. */
  readonly entries: readonly ((DecisionLeaf | CallLeaf) & { readonly index: number })[];
}

@Injectable()
export class History {
  constructor(
    private readonly log: LogStore,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  /** Newest first. It also finds deleted records and dropped entities. */
  async ofRecord(entity: string, id: string, { limit, cursor }: PageRequest): Promise<Page<RecordEvent>> {
    const before = entryIn(this.cursors.read(cursor));
    const rows = await this.log.writesTo(await this.contracts.active(), { entity, id }, before, limit + 1);
    return this.cursors.pageOf(rows, limit, (row) => [row.position, String(row.ordinal)], presentWrite);
  }

  async ofDecision(id: string): Promise<DecisionHistory> {
    const rows = isUuid(id) ? await this.log.entriesOf(id) : [];
    if (rows.length === 0) throw new ServiceError('not_found', 'The log has no decision with this id.');
    const entries = rows.map(({ position, leaf }) => ({
      index: position,
      ...(JSON.parse(leaf) as DecisionLeaf | CallLeaf),
    }));
    return { id: id.toLowerCase(), entries };
  }
}

function presentWrite({ position, operation, version, leaf }: LoggedWrite): RecordEvent {
  const { decision, at, actor, agent, action, contract, trace_id, review } = JSON.parse(leaf) as DecisionLeaf;
  const approved_by = review?.by ?? null;
  return {
    decision,
    index: Number(position),
    at,
    operation,
    version,
    actor,
    agent,
    action,
    approved_by,
    contract,
    trace_id,
  };
}
