import type { Freeze, FreezeTarget } from '../../core/decision/freeze.js';
import type { Database } from '../postgres/database.js';

export interface ListedFreeze extends Freeze {
  readonly id: string;
}

/** Reads the freezes in force. Freezing and lifting are decisions, so only the writer changes them. */
export class FreezeStore {
  constructor(private readonly database: Database) {}

  async list(after: string | undefined, limit: number): Promise<ListedFreeze[]> {
    const rows = await this.database.prisma.freeze.findMany({
      where: { id: { gt: after } },
      orderBy: { id: 'asc' },
      take: limit,
    });
    return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
  }

  /** Those of these freezes that are in force. */
  async inForce(ids: string[]): Promise<Set<string>> {
    const rows = await this.database.prisma.freeze.findMany({
      where: { id: { in: ids } },
      select: { id: true },
    });
    return new Set(rows.map(({ id }) => id));
  }

  async targetOf(id: string): Promise<FreezeTarget | null> {
    if (!/^[\da-f]+$/.test(id)) return null;
    return this.database.prisma.freeze.findUnique({ where: { id }, select: { actor: true, agent: true } });
  }
}
