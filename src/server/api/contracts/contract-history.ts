import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { compileStoredContract } from '../../../core/compile.js';
import type { SourceFile } from '../../../core/contract/contract.js';
import { reportSuspensions } from '../../../core/contract/suspension.js';
import { Cursors, invalidCursor, type Page, type PageRequest } from '../../platform/page.js';
import type { ContractLeaf } from '../../../core/log/leaf.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { LogStore } from '../../../store/log/log-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { HistoryItem, ContractVersion } from './contracts.schemas.js';

@Injectable()
export class ContractHistory {
  /** By id, a digest of the files that were found to have it, so that they are compiled once. */
  readonly #verified = new Map<string, string>();

  constructor(
    private readonly log: LogStore,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  async list({ limit, cursor }: PageRequest): Promise<Page<HistoryItem>> {
    const before = this.cursors.read(cursor);
    if (before && !/^\d{1,15}$/.test(before.join())) throw invalidCursor();
    const rows = await this.log.activations(before && Number(before[0]), limit + 1);
    return this.cursors.pageOf(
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
      altered: this.#haveId(files, id) ? undefined : true,
      files,
      suspensions: active ? reportSuspensions(current) : [],
    };
  }

  #haveId(files: readonly SourceFile[], id: string): boolean {
    const digest = hash('sha256', JSON.stringify(files));
    if (this.#verified.get(id) === digest) return true;
    const compiled = compileStoredContract(files);
    if (!('contract' in compiled) || compiled.contract.id !== id) return false;
    this.#verified.set(id, digest);
    return true;
  }
}
