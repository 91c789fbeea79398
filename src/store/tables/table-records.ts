import type { Contract, Entity } from '../../core/contract/contract.js';
import type { Migration } from '../../core/decision/migration/migration.js';
import type { Scope } from '../../core/decision/state/scope.js';
import type { Database } from '../postgres/database.js';
import type { OwnRecords } from '../records/own-records.js';
import {
  RecordStore,
  type BatchView,
  type ContractChange,
  type RecordPage,
  type RecordRange,
  type RecordWriter,
} from '../records/record-store.js';
import type { StagedRecords } from '../records/staged-records.js';
import type { Staging } from '../records/staging.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import type { Mapping } from './mapping.js';
import { hasTables, type Mappings } from './mappings.js';
import { TableReader } from './table-reader.js';
import { TableWriter } from './table-writer.js';
import { TableDrifted } from './drift.js';
import { readFailureOf } from './refusals.js';
import { listRows } from './table-list.js';

/** Records in an application's own tables. The entities that name no table are left to `own`. */
export class TableRecords extends RecordStore {
  /** The reader of the contract and mapping in use. */
  #last: { contract: Contract; mapping: Mapping; reader: TableReader | undefined } | undefined;

  constructor(
    private readonly database: Database,
    private readonly mappings: Mappings,
    private readonly own: OwnRecords,
  ) {
    super();
  }

  recordLookup(): ReturnType<RecordStore['recordLookup']> {
    return this.own.recordLookup();
  }

  referrerLookup(): ReturnType<RecordStore['referrerLookup']> {
    return this.own.referrerLookup();
  }

  referrerIdsLookup(): ReturnType<RecordStore['referrerIdsLookup']> {
    return this.own.referrerIdsLookup();
  }

  sharedReader(contract: Contract): TableReader | undefined {
    const mapping = this.mappings.of(contract);
    if (this.#last?.contract !== contract || this.#last.mapping !== mapping) {
      const reader = hasTables(contract)
        ? new TableReader(contract, mapping, this.database.schema)
        : undefined;
      this.#last = { contract, mapping, reader };
    }
    return this.#last.reader;
  }

  async list(contract: Contract, entity: Entity, scope: Scope, range: RecordRange): Promise<RecordPage> {
    if (!entity.table) return this.own.list(contract, entity, scope, range);
    const { tables, problems } = this.mappings.of(contract);
    const table = tables.get(entity.name);
    if (!table) {
      const problem = problems.find((each) => each.entity === entity.name && !each.isWarning);
      throw new TableDrifted(entity, problem?.message ?? '');
    }
    await this.staged.settle(contract, { entity: entity.name });
    try {
      return await listRows(this.database, table, scope, range);
    } catch (error) {
      const cause = readFailureOf(error);
      throw cause === undefined ? error : new TableDrifted(entity, cause);
    }
  }

  writer(transaction: LogTransaction, contract: Contract, batch: BatchView): RecordWriter {
    const reader = this.sharedReader(contract);
    const own = this.own.writer(transaction, contract);
    return reader ? new TableWriter(transaction, batch, reader, own) : own;
  }

  get staged(): StagedRecords {
    return this.own.staged;
  }

  async stage(migration: Migration, id: string | undefined, logSize: number): Promise<Staging> {
    await this.mappings.admit(migration.previous, migration.next);
    return this.own.stage(migration, id, logSize);
  }

  refit(transaction: LogTransaction, change: ContractChange): Promise<void> {
    // A table's rows are summed as they stand whenever they are drawn on.
    const backlogs = change.backlogs.filter(({ draw }) => !change.activated.entities.get(draw.entity)?.table);
    return this.own.refit(transaction, { ...change, backlogs });
  }
}
