/** What an undo knows of the past. The store reads it from the log, and gives it under today's names. */
import type { Contract, TokenKind } from '../../contract/contract.js';
import type { Values } from '../../values/value.js';
import { epochsOf } from '../migration/former-names.js';
import type { RowColumns } from '../proposal.js';

/** A decision that is to be taken back. */
export interface PastDecision {
  readonly id: string;
  /** The agent's decision that began it all: `id`, unless this is an undo. */
  readonly original: string;
  readonly proposerKind: TokenKind;
  readonly action: string | null;
  /** The id of the contract that it was decided by. */
  readonly contract: string;
  /** The id of the contract whose names it is given under. */
  readonly readUnder: string;
  /** The entities that have come to draw on an anchor since, so that no total has counted what it deleted or lowered. */
  readonly newlyDrawing: readonly string[];
  /** It was waiting for approval. */
  readonly isHeld: boolean;
  /** One of its calls has acted in another system, or may have. */
  readonly hasActed: boolean;
  /** One for each record, in the order in which they were made. */
  readonly writes: readonly PastWrite[];
}

/** All that a decision did to one record. */
export interface PastWrite {
  readonly entity: string;
  readonly id: string;
  /** `null` where there was no such record. */
  readonly before: Values | null;
  readonly after: Values | null;
  /** Why `before` and `after` are not known. */
  readonly lost?: 'not_kept' | 'contract';
  /** What `LastWrite.decision` is for as long as this write stands. */
  readonly standsFor: string;
  /** What that was before it. Absent if no decision had left the record so. */
  readonly follows?: string;
  /** Of a deleted row of an application's table, if all of it was kept. */
  readonly columns?: RowColumns;
  /** Of a created row: its version then, and the hashes of `Write.unmapped`. */
  readonly created?: { readonly version: number; readonly hashes: RowColumns };
}

/** A record's latest write, leaving aside what a change of contract did to it. */
export interface LastWrite {
  /** The decision whose write stands. After an undo, that is the one before the decision that was undone. */
  readonly decision: string;
  readonly version: number;
  /** `null` if it deleted the record. */
  readonly data: Values | null;
  /** It was made under an earlier contract, which may have had fewer fields. */
  readonly isOlder: boolean;
}

/** Where the undos of one decision, and the undos of those, have left it. */
export interface UndoState {
  readonly last: string;
  readonly isUndone: boolean;
}

/** Names a record's writes before a log position, under every name that its entity has had. */
export function historyKey(
  contract: Pick<Contract, 'ledger'>,
  { entity, id }: { readonly entity: string; readonly id: string },
  before = Number.MAX_SAFE_INTEGER,
): string {
  return JSON.stringify(
    epochsOf(contract, entity).map((epoch, at, all) => ({
      entity: epoch.entity,
      id,
      from: epoch.from,
      until: Math.min(all[at - 1]?.from ?? before, before),
    })),
  );
}

export function isUndone(
  state: UndoState | null,
  { id, original }: Pick<PastDecision, 'id' | 'original'>,
): boolean {
  return id === original ? state?.isUndone === true : state?.last !== id;
}
