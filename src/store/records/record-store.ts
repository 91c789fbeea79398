import type { Contract, Entity } from '../../core/contract/contract.js';
import type { Backlog } from '../../core/contract/ledger/carry-totals.js';
import type { Decision, Obstacle, StoredRecord, Write } from '../../core/decision/decision.js';
import type { Migration } from '../../core/decision/migration/migration.js';
import type { Scope } from '../../core/decision/state/scope.js';
import type { Loaded, State, StateKey, Table } from '../../core/decision/state/state.js';
import { CountersignError } from '../../core/error.js';
import type { Lookup } from '../postgres/lookup.js';
import type { Sender } from '../postgres/writer-connection.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import type { StagedRecords } from './staged-records.js';
import type { Staging } from './staging.js';
import type { Walk } from '../../core/query/search.js';

/**
 * Where records are kept. Nothing else knows their tables, or assumes that a record can be cached or
 * that a write is stored as it was decided. It is a class so that it can be injected.
 */
export abstract class RecordStore {
  /** How a batch reads one `recordKey`. What it finds must not change until the batch commits. */
  abstract recordLookup(contract: Contract, key: string): Lookup<Loaded['records']>;

  /** How a batch counts the records that hold the reference in one `referenceTerm`. */
  abstract referrerLookup(contract: Contract, term: string): Lookup<Loaded['referrers']>;

  /** How a batch lists the records in one `referrerIdsKey`. */
  abstract referrerIdsLookup(): Lookup<Loaded['referrerIds']>;

  /** For the keys whose values others write too, in the place of their lookups. `undefined` if the contract has none. */
  abstract sharedReader(contract: Contract): SharedReader | undefined;

  /** The records in scope, in id order unless the range gives another. One that is out of scope never leaves the database. */
  abstract list(contract: Contract, entity: Entity, scope: Scope, range: RecordRange): Promise<RecordPage>;

  /** Begins the writes of one batch. */
  abstract writer(transaction: LogTransaction, contract: Contract, batch: BatchView): RecordWriter;

  /** Readies the stored records for the next contract, or throws `RecordsDoNotFit`. It runs without the lock, and may be slow. */
  abstract stage(migration: Migration, id: string | undefined, logSize: number): Promise<Staging>;

  /** Under the lock, once the next contract is logged: brings the totals up to it. */
  abstract refit(transaction: LogTransaction, change: ContractChange): Promise<void>;

  /** What the active contract's activation has staged. Whoever reads records settles those first. */
  abstract readonly staged: StagedRecords;
}

export interface RecordRange {
  /** The id that the range starts after. */
  readonly after?: string | undefined;
  readonly limit: number;
  /** In the order of this sorted field. A record that lacks it is left out. */
  readonly by?: Walk | undefined;
}

export interface RecordPage {
  /** Large records end a page before its limit. */
  readonly records: readonly StoredRecord[];
  readonly hasMore: boolean;
  /** With `by`: where the next page starts. */
  readonly resume?: readonly string[] | undefined;
}

/** Why a value cannot be read, or a decision written. Nothing is left behind, and the transaction stays usable. */
export type Hindrance =
  /** Someone else holds a lock. The submission is set aside, and tried again later. `committed` is the locked record. */
  | { readonly kind: 'locked'; readonly committed?: StoredRecord }
  /** That submission alone is denied, with this finding. */
  | { readonly kind: 'refused'; readonly finding: Obstacle };

export function recordLocked(): CountersignError {
  const message =
    'The application has locked a row or table that this needs. Nothing was decided. Try again.';
  return new CountersignError('record_locked', message);
}

/** What a batch did for several submissions at once has failed. It rolls back, and each gets a batch of its own. */
export class BatchSpoiled extends Error {}

export interface SharedReader {
  has(key: StateKey): boolean;

  /**
   * Locks what it reads until the commit, and waits for no lock. What it finds is never cached. Unless `isAlone`,
   * it may throw `BatchSpoiled`.
   */
  read(connection: Sender, keys: readonly StateKey[], isAlone: boolean): Promise<[StateKey, SharedValue][]>;

  /** Those of the writes that would be refused whatever was written before them. It leaves nothing written. */
  foreseeRefusals(connection: Sender, writes: readonly Write[]): Promise<ReadonlyMap<Write, Obstacle>>;

  /** Makes each undo's writes in turn, and gives the refusals by the undo's place. It leaves nothing written. */
  tryUndos(
    connection: Sender,
    undos: readonly (readonly Write[])[],
  ): Promise<ReadonlyMap<number, ForeseenRefusal>>;
}

export interface ForeseenRefusal {
  readonly finding: Obstacle;
  /** It does not depend on what other rows hold. */
  readonly isCertain: boolean;
}

export type SharedValue =
  { readonly kind: 'found'; readonly value: Loaded[Table]; readonly bytes?: number } | Hindrance;

export interface BatchView {
  /** Without the decision that is being written. */
  readonly state: State;
  /** It has one submission, since an earlier batch was spoiled. No write is deferred. */
  readonly isAlone: boolean;
}

export interface RecordWriter {
  /** Is given each decision that has writes, in the log's order and before it is logged. A dry run leaves nothing. */
  write(decision: Decision): Promise<WriteResult>;

  /** Is called once, before the commit. Gives each deferred decision as it was stored, or throws `BatchSpoiled`. */
  finish(): Promise<ReadonlyMap<Decision, Decision>>;
}

export type WriteResult =
  /** The log, the answer and later decisions all see this. If `endsBatch`, what was loaded may have changed with it. */
  | { readonly kind: 'stored'; readonly decision: Decision; readonly endsBatch?: boolean }
  /** `finish` will write it. Until then, later decisions see these. */
  | { readonly kind: 'deferred'; readonly writes: readonly Write[] }
  /** It cannot follow the deferred ones, and opens the next batch. */
  | { readonly kind: 'next_batch' }
  | Hindrance;

export interface ContractChange {
  readonly migration: Migration;
  /** The next contract, with its ledger. */
  readonly activated: Contract;
  /** The activation's place in the log. */
  readonly position: number;
  readonly backlogs: readonly Backlog[];
}
