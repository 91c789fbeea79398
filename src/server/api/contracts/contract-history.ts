import { Injectable } from '@nestjs/common';
import type { SourceFile } from '../../../core/contract/contract.js';
import { reportSuspensions, type SuspensionReport } from '../../../core/contract/suspension.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../platform/http/page.js';
import { Problem } from '../../platform/http/problem.js';
import type { ContractLeaf } from '../../../core/log/leaf.js';
import { decodeFiles } from '../../../store/contracts/contract-files.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';

export interface HistoryItem extends Pick<ContractLeaf, 'previous' | 'at' | 'actor' | 'how'> {
  readonly id: string;
  readonly position: number;
  readonly restarted: readonly string[];
}

export interface ContractVersion {
  readonly id: string;
  readonly active: boolean;
  readonly files: readonly SourceFile[];
  /** Only the active version has any. */
  readonly suspensions: readonly SuspensionReport[];
}

@Injectable()
export class ContractHistory {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<HistoryItem>> {
    if (cursor && !/^\d{1,15}$/.test(cursor.join())) throw invalidCursor();
    const { rows } = await this.database.pool.query<{ position: string; leaf: string }>(
      `SELECT position, (SELECT leaf FROM log_entries WHERE position = activations.position)
       FROM activations WHERE position < $1 ORDER BY position DESC LIMIT $2`,
      [cursor?.[0] ?? Number.MAX_SAFE_INTEGER, limit + 1],
    );
    return pageOf(
      rows,
      limit,
      ({ position }) => [position],
      ({ position, leaf }) => {
        const { contract: id, previous, at, actor, how, restarted = [] } = JSON.parse(leaf) as ContractLeaf;
        return { id, previous, at, actor, how, position: Number(position), restarted };
      },
    );
  }

  /** `name` is an id, or `active`. */
  async read(name: string): Promise<ContractVersion> {
    const current = await this.contracts.active();
    const id = name === 'active' ? current.id : name;
    const stored =
      /^sha256:[0-9a-f]{64}$/.test(id) &&
      (await this.database.prisma.contractVersion.findUnique({ where: { id } }));
    if (!stored) throw new Problem(404, 'not_found', 'No contract with this id has been active.');
    const active = id === current.id;
    return {
      id,
      active,
      files: decodeFiles(stored.files),
      suspensions: active ? reportSuspensions(current) : [],
    };
  }
}
