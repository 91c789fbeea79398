import { Injectable } from '@nestjs/common';
import { reportSuspensions } from '../../../core/contract/suspension.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../platform/page.js';
import type { ContractLeaf } from '../../../core/log/leaf.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { LogStore } from '../../../store/log/log-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { HistoryItem, ContractVersion } from './contracts.schemas.js';

@Injectable()
export class ContractHistory {
  constructor(
    private readonly log: LogStore,
    private readonly contracts: ContractStore,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<HistoryItem>> {
    if (cursor && !/^\d{1,15}$/.test(cursor.join())) throw invalidCursor();
    const rows = await this.log.activations(cursor && Number(cursor[0]), limit + 1);
    return pageOf(
      rows,
      limit,
      ({ position }) => [String(position)],
      ({ position, leaf }) => {
        const { contract: id, previous, at, actor, how, restarted = [] } = JSON.parse(leaf) as ContractLeaf;
        return { id, previous, at, actor, how, position, restarted };
      },
    );
  }

  /** `name` is an id, or `active`. */
  async read(name: string): Promise<ContractVersion> {
    const current = await this.contracts.active();
    const id = name === 'active' ? current.id : name;
    const files = /^sha256:[0-9a-f]{64}$/.test(id) && (await this.contracts.files(id));
    if (!files) throw new ServiceError('not_found', 'No contract with this id has been active.');
    const active = id === current.id;
    return {
      id,
      active,
      files,
      suspensions: active ? reportSuspensions(current) : [],
    };
  }
}
