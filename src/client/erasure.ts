import type { ContractTypes, EntityName } from './answers.js';

/** An erasure opens every kept request before it answers. */
export const erasureWaitMs = 1_800_000;

export type ErasureTarget<C extends ContractTypes = ContractTypes> =
  | {
      readonly entity: EntityName<C>;
      readonly id: string;
      /** Leave the row of an application's table. */
      readonly keepRow?: boolean;
    }
  | { readonly user: string };

export interface Erasure {
  /** Of its decision. */
  readonly id: string;
  readonly at: string;
  /** How many of each. */
  readonly erased: Readonly<
    Record<'records' | 'versions' | 'requests' | 'held' | 'conversations' | 'calls' | 'reasons', number>
  >;
  /** Calls that have not ended. Their arguments and results go when they have. */
  readonly open_calls: readonly string[];
}
