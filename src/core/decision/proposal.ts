import type { Operation } from '../contract/contract.js';
import type { Values } from '../values/value.js';
import type { Origins } from '../fence/fence.js';
import type { JsonObject } from '../values/json.js';

export interface Proposal {
  readonly action: string;
  readonly id?: string;
  readonly input: JsonObject;
  readonly unset: readonly string[];
  readonly dryRun: boolean;
}

export interface StoredRecord {
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: Values;
}

/** For a delete, `data` is the record as it last stood. */
export interface Write extends StoredRecord {
  readonly operation: Operation;
  readonly before?: Values;
  /** Of an undo: the decision whose write it puts back, or else its own. */
  readonly restores?: string;
  /** Of an application's row that is deleted, or that an undo brings back. */
  readonly columns?: RowColumns;
  /**
   * Of an application's row that is created, and of the undo that deletes it: a hash of each column that no field
   * is mapped to, as the create left it. `isUpdated`: Countersign has written the row since.
   */
  readonly unmapped?: { readonly hashes: RowColumns; readonly isUpdated?: boolean };
}

/** By name: the text of every column of a row, also of those that no field is mapped to. */
export type RowColumns = Readonly<Record<string, string | null>>;

/** A call to another system, committed with its decision and delivered afterwards. */
export interface Call {
  /** Its idempotency key. */
  readonly id: string;
  /** `<connector>.<operation>`. */
  readonly operation: string;
  readonly args: Values;
  /** Of the arguments. */
  readonly untrusted?: Origins;
}

export const callStates = ['queued', 'succeeded', 'failed', 'unknown'] as const;
export type CallState = (typeof callStates)[number];
