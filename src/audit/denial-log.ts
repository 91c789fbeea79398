import { Injectable } from '@nestjs/common';
import { pageOf } from '../http/page.js';
import { Database } from '../store/database.js';
import type { Denial, Prisma } from '../store/generated/client.js';
import { Keyring } from '../store/keyring.js';
import { valueHashes } from '../store/value-digest.js';
import type { DenialRequest } from './denial-request.js';
import type { DenialPage, DenialRow } from './denial-row.js';

@Injectable()
export class DenialLog {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Newest first. Rows are only ever added at the new end, so paging neither skips nor repeats one. */
  async find(request: DenialRequest): Promise<DenialPage> {
    const { limit, before, equal, value } = request;
    const conditions: Prisma.DenialWhereInput[] = [equal];
    for (const position of await this.positions(request)) conditions.push({ position });
    if (value !== undefined) conditions.push({ valueHash: { in: valueHashes(this.keyring, value) } });
    if (before) {
      conditions.push({
        position: { lte: before.position },
        OR: [{ position: { lt: before.position } }, { ordinal: { lt: before.ordinal } }],
      });
    }
    const rows = await this.database.prisma.denial.findMany({
      where: { AND: conditions },
      orderBy: [{ position: 'desc' }, { ordinal: 'desc' }],
      take: limit + 1,
    });
    return pageOf(rows, limit, (row) => [String(row.position), String(row.ordinal)], present);
  }

  /** A decision and a span of time become log positions, which every index of the table is ordered by. */
  private async positions({ decision, from, to }: DenialRequest): Promise<Prisma.BigIntFilter<'Denial'>[]> {
    const { denial, logEntry } = this.database.prisma;
    const select = { position: true };
    const filters: Prisma.BigIntFilter<'Denial'>[] = [];
    if (decision !== undefined) {
      const entries = await logEntry.findMany({ select, where: { decision } });
      filters.push({ in: entries.map((entry) => entry.position) });
    }
    // The log's time never runs backwards, so the rows of a span of time are one run of positions.
    if (from) {
      const first = await denial.findFirst({
        select,
        where: { at: { gte: from } },
        orderBy: [{ at: 'asc' }, { position: 'asc' }],
      });
      filters.push(first ? { gte: first.position } : { in: [] });
    }
    if (to) {
      const last = await denial.findFirst({
        select,
        where: { at: { lte: to } },
        orderBy: [{ at: 'desc' }, { position: 'desc' }],
      });
      filters.push(last ? { lte: last.position } : { in: [] });
    }
    return filters;
  }
}

function present(row: Denial): DenialRow {
  return {
    decision: row.decision,
    at: row.at.toISOString(),
    actor: row.actor,
    agent: row.agent,
    action: row.action,
    stage: row.stage,
    rule: row.rule,
    field: row.field,
    effect: row.effect,
    value_hash: row.valueHash,
    value_masked: row.valueMasked,
    contract: row.contract,
    trace_id: row.traceId,
    dry_run: row.dryRun,
  };
}
