import type { Contract, Entity } from '../../core/contract/contract.js';
import type { Backlog } from '../../core/contract/ledger/carry-totals.js';
import type { Decision, Finding, StoredRecord, Write } from '../../core/decision/decision.js';
import type { Scope } from '../../core/decision/state/scope.js';
import type { Loaded } from '../../core/decision/state/state.js';
import type { Lookup } from '../postgres/lookup.js';
import type { LogTransaction } from '../transaction/log-transaction.js';

/**
 * Where records are kept. Nothing else knows their tables, or assumes that a record can be cached or
 * that a write is stored as it was decided. It is a class so that it can be injected.
 */
export abstract class RecordStore {
  /** How a batch reads one `recordKey`. What it finds must not change until the batch commits. */
  abstract recordLookup(contract: Contract, key: string): Lookup<Loaded['records']>;

  /** How a batch counts the records that hold the reference in one `referenceTerm`. */
  abstract referrerLookup(contract: Contract, term: string): Lookup<Loaded['referrers']>;

  /** The records in scope, in id order. One that is out of scope never leaves the database. */
  abstract list(contract: Contract, entity: Entity, scope: Scope, range: RecordRange): Promise<RecordPage>;

  /** Begins the writes of one batch. */
  abstract writer(transaction: LogTransaction, contract: Contract): RecordWriter;

  /** Throws `RecordsDoNotFit` unless the stored records fit `next`. It runs without the lock, and may be slow. */
  abstract checkFit(previous: Contract | undefined, next: Contract): Promise<void>;

  /** Under the lock: checks what was written since `checkFit`, and brings indexes and totals up to `next`. */
  abstract refit(transaction: LogTransaction, change: ContractChange): Promise<void>;
}

export interface RecordRange {
  /** The id that the range starts after. */
  readonly after?: string | undefined;
  readonly limit: number;
}

export interface RecordPage {
  /** Large records end a page before its limit. */
  readonly records: readonly StoredRecord[];
  readonly hasMore: boolean;
}

export interface RecordWriter {
  /**
   * Is given each decision that has writes, in the log's order and before it is logged. A refusal or a
   * dry run must leave nothing behind, and the transaction usable.
   */
  write(decision: Pick<Decision, 'writes' | 'dryRun'>): Promise<WriteResult>;

  /** Is called once, before the commit, for whatever `write` has put off. */
  finish(): void;
}

export type WriteResult =
  /** The log, the answer and later decisions all see these. */
  | { readonly kind: 'stored'; readonly writes: readonly Write[] }
  /** That decision alone is denied, with this finding. */
  | { readonly kind: 'refused'; readonly finding: Pick<Finding, 'stage' | 'rule' | 'message'> };

export interface ContractChange {
  /** Absent if there is none, or it no longer compiles. */
  readonly previous: Contract | undefined;
  readonly next: Contract;
  /** The size of the log before `checkFit` began. */
  readonly checkedLogSize: bigint;
  readonly backlogs: readonly Backlog[];
}
