import type { PastRenaming } from '../evolution/renaming.js';

/**
 * The ledger says under which keys each anchor's total and each limit's window are stored. Every
 * activation works out a new one from the last (see `carry.ts`) and stores it, so what was spent
 * outlives the names that a contract gives to things. No stored total or reading is ever moved:
 * after `order.total` is renamed, the anchor `order.cap` simply lists the account `order.total`.
 *
 * These types are the stored form, in `activations.ledger`. Changing one needs a new `format`, unless
 * it gains a member whose absence means what it did before.
 */
export interface Ledger {
  readonly format: typeof ledgerFormat;
  readonly anchors: readonly AnchorEntry[];
  readonly limits: readonly LimitEntry[];
  readonly meters: readonly Meter[];
  /** Every name that has been an agent role. A token that holds one is an agent's. */
  readonly agent_roles: readonly string[];
  /** Oldest first. Absent if nothing was ever renamed or removed. */
  readonly renamings?: readonly PastRenaming[];
  /** The staged records of this activation, if it has any, and who the log says changed them. */
  readonly migration?: { readonly id: string; readonly actor: string };
}

export const ledgerFormat = 1;

export const emptyLedger: Ledger = {
  format: ledgerFormat,
  anchors: [],
  limits: [],
  meters: [],
  agent_roles: [],
};

/**
 * `removed`: it has left the contract, and nothing has taken over its history.
 * `settled`: it has left, and its history was taken over or knowingly restarted.
 */
export type Standing = 'active' | 'removed' | 'settled';

/** A field of an entity, or an output of an operation, that is or was drawn on. */
export interface AnchorEntry {
  /** The entity or the operation. */
  readonly owner: string;
  readonly field: string;
  /** For a fact, what stays the same when it is renamed: the request, and where the answer has the figure and the id. */
  readonly fact: { readonly request: string; readonly figure: string; readonly id: string } | null;
  readonly standing: Standing;
  /** Each is `<entity or action>.<field>`. */
  readonly drawers: readonly string[];
  readonly former_drawers: readonly string[];
  /** Its total is the sum of these. It adds to the first, which no other active anchor reads. */
  readonly accounts: readonly string[];
  readonly counted: readonly CountedSpan[];
}

/** A stretch of the log in which increases of an entity's field went into the anchor's total. */
export interface CountedSpan {
  readonly entity: string;
  readonly field: string;
  /** Only the writes of this action, whose input drew the amount. `null`: every write. */
  readonly action: string | null;
  readonly from: number;
  readonly until: number | null;
}

export interface LimitEntry {
  readonly name: string;
  readonly measure: 'sum' | 'count';
  readonly standing: Standing;
  readonly key: readonly KeyPart[];
  /** The roles that it applies to, whether or not the contract spells them out. */
  readonly roles: readonly string[];
  /** The longest that its window has been. */
  readonly window_ms: number;
  /** Absent: its window rolls. */
  readonly calendar?: { readonly unit: 'day' | 'week' | 'month'; readonly zone: string };
  readonly former_windows?: readonly FormerWindow[];
  /** When it began to count. */
  readonly since: Moment;
  readonly left_at_ms: number | null;
  /** The meter that each of its sources adds to, in their order. */
  readonly meters: readonly number[];
  /**
   * Closed meters that its window includes. Those in one list never counted the same write, so they
   * add up. Different lists may have, so only the fullest list counts.
   */
  readonly carried: readonly (readonly CarriedMeter[])[];
}

/** A window that a limit had until `left_at_ms`. Up to `until_ms` it reaches back by its length, but not past `from_ms`. */
export interface FormerWindow {
  readonly left_at_ms: number;
  readonly from_ms: number;
  readonly until_ms: number;
  readonly length_ms: number;
}

/** One part of a limit's `per`, apart from how it is spelt. */
export interface KeyPart {
  readonly text: string;
  /** For a field that is bound from the actor alone, the text of its `bind`. */
  readonly bound: string | null;
  /** The fields that it reads, and its type and text without their names. */
  readonly fields: readonly string[];
  readonly outline: string;
}

export interface CarriedMeter {
  readonly meter: number;
  /** For each of the meter's labels, the part of the limit's key that gives its value. */
  readonly parts: readonly number[];
}

/** What a meter's readings are stored under, together with the values of the key. */
export interface MeterName {
  readonly measure: 'sum' | 'count';
  readonly subject: string;
  readonly member: string;
  readonly roles: readonly string[] | null;
  readonly labels: readonly string[];
  /** Tells apart meters that are otherwise named alike. */
  readonly serial: number;
  /** The names that its readings are stored under, if its source has been renamed since. */
  readonly stored_as?: { readonly subject: string; readonly member: string };
}

/** A running sum of one source. Limits share it for as long as all that read it also add to it. */
export interface Meter extends MeterName {
  readonly id: number;
  /** For an action, the entities' sources and the operations in which the same amount turns up. */
  readonly feeds: readonly string[];
  /** The place in the log at which it began to count, and the time. */
  readonly opened: number;
  readonly opened_at_ms: number;
  readonly closed: Moment | null;
}

/** An activation's place in the log, and its time. */
export interface Moment {
  readonly position: number;
  readonly at_ms: number;
}
