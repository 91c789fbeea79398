import { Injectable } from '@nestjs/common';
import type { Operation } from '../../../core/contract/contract.js';
import { pageOf, readPage, type Page } from '../../platform/http/page.js';
import { Problem } from '../../platform/http/problem.js';
import type { CallLeaf, DecisionLeaf } from '../../../core/log/leaf.js';
import { Database } from '../../../store/postgres/database.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { readCursor } from './denial-request.js';

/** A decision that wrote a record. It holds none of the record's data, which `audit.read` does not open. */
export interface RecordEvent extends Pick<
  DecisionLeaf,
  'decision' | 'at' | 'actor' | 'agent' | 'action' | 'contract' | 'trace_id'
> {
  /** Of its entry in the log. */
  readonly index: number;
  readonly operation: Operation;
  readonly version: number;
  /** Who gave the approval that it waited for last. */
  readonly approved_by: string | null;
}

export interface DecisionHistory {
  readonly id: string;
  /** Oldest first: each is a leaf, with its index in the log. */
  readonly entries: readonly ((DecisionLeaf | CallLeaf) & { readonly index: number })[];
}

interface WriteRow extends Pick<RecordEvent, 'operation' | 'version'> {
  readonly position: string;
  readonly ordinal: number;
  readonly leaf: string;
}

@Injectable()
export class History {
  constructor(private readonly database: Database) {}

  /** Newest first. It asks nothing of the contract, so it also finds deleted records and dropped entities. */
  async ofRecord(entity: string, id: string, query: object): Promise<Page<RecordEvent>> {
    const { limit, cursor } = readPage(query, []);
    const before = cursor && readCursor(cursor);
    if ((entity + id).includes('\0')) return { items: [], next_cursor: null };
    const { rows } = await this.database.auditPool.query<WriteRow>(
      `SELECT position, ordinal, operation, version, (SELECT leaf FROM log_entries e WHERE e.position = c.position)
       FROM changes c
       WHERE entity = $1 AND id = $2 AND ($3::bigint IS NULL OR position <= $3 AND (position < $3 OR ordinal < $4))
       ORDER BY position DESC, ordinal DESC LIMIT $5`,
      [entity, id, before?.position, before?.ordinal, limit + 1],
    );
    return pageOf(rows, limit, (row) => [row.position, String(row.ordinal)], presentWrite);
  }

  async ofDecision(id: string): Promise<DecisionHistory> {
    const rows = isUuid(id)
      ? await this.database.prisma.logEntry.findMany({
          select: { position: true, leaf: true },
          where: { decision: id },
          orderBy: { position: 'asc' },
        })
      : [];
    if (rows.length === 0) throw new Problem(404, 'not_found', 'The log has no decision with this id.');
    const entries = rows.map(({ position, leaf }) => ({
      index: Number(position),
      ...(JSON.parse(leaf) as DecisionLeaf | CallLeaf),
    }));
    return { id: id.toLowerCase(), entries };
  }
}

function presentWrite({ position, operation, version, leaf }: WriteRow): RecordEvent {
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
