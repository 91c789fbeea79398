import type { ContractTypes, EntityName } from './answers.js';

/** An erasure opens every kept request before it answers. */
export const erasureWaitMs = 1_800_000;

export type ErasureTarget<C extends ContractTypes = ContractTypes> =
  | {
      readonly entity: EntityName<C>;
      readonly id: string;
      /** Leave the row of an application's table. */
      readonly keepRow?: boolean;
      /** Erase it even if a rule holds agents back only while it exists. */
      readonly liftBlocks?: boolean;
      /** Also erase whatever holds one of these as whole words. */
      readonly texts?: readonly string[];
    }
  | { readonly user: string };

type Copy = 'requests' | 'held' | 'conversations' | 'calls' | 'reasons';

export interface Erasure {
  /** Of its decision. */
  readonly id: string;
  readonly at: string;
  readonly dry_run: boolean;
  /** How many of each. */
  readonly erased: Readonly<Record<'records' | 'versions' | Copy, number>>;
  /** What stays although it holds a text of the record, since that may be anybody's. */
  readonly mentions: Readonly<Record<Copy, number>>;
  /** Calls that have not ended. Their arguments and results go when they have. */
  readonly open_calls: readonly string[];
}
