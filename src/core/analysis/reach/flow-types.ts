import type { RecordRead } from './reads.js';
import type { Source } from './sources.js';

/** Where a value comes from. */
export interface Flow {
  readonly sources: readonly Source[];
  /** It is, or is made from, a stored value, so that to pick a place in it is a choice. */
  readonly stored?: boolean;
  /** For the record that a conditional effect names: what decides that there is one. */
  readonly presence?: readonly Source[];
  /** For a list that is made from referrers. */
  readonly set?: ReferrerSet;
  /** It is an item in a list of referrers. */
  readonly isReferrer?: true;
}

/** What an expression's variables stand for. */
export interface Frame {
  /** With `member`, a flow only if the variable is a bundle of inputs, as `old` is. */
  flowOf(variable: string, member?: string): Flow | undefined;
  /** `approved` is visible, and false. */
  readonly unapproved?: boolean;
}

/** A list that is made from referrers. */
export interface ReferrerSet {
  /** What gives it more items. */
  readonly grows: readonly Source[];
  readonly item: Flow;
  /** Present if no item is below zero, as long as none of these fields is. */
  readonly amounts?: readonly RecordRead[];
}
