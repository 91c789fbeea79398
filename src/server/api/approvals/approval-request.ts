import type { ShownCall } from '../calls/present-call.js';
import type { Operation } from '../../../core/contract/contract.js';
import type { PlacedProvenance } from '../../../core/decision/state/recall.js';
import type { Origins } from '../../../core/fence/fence.js';
import type { JsonObject } from '../../../core/values/json.js';
import type { AwaitedApproval } from '../proposals/present-decision.js';

export interface ShownWrite {
  readonly operation: Operation;
  readonly entity: string;
  /** `null` for a new record whose id is made of values that this approver may not read. */
  readonly id: string | null;
  readonly before: JsonObject | null;
  readonly after: JsonObject | null;
  /** Of `after`. */
  readonly untrusted?: Origins;
  readonly untrusted_before?: Origins;
  /** What it adds to a number, or appends to a list. */
  readonly change?: JsonObject;
  /** The fields of which only `change` is approved. Their `before` and `after` are as of the proposal. */
  readonly running?: readonly string[];
  /** The fields that it clears, where `before` cannot tell. */
  readonly cleared?: readonly string[];
  /** The fields whose new value comes from a record that this approver may not read. */
  readonly withheld?: readonly string[];
  /** `before` and `after` leave out fields that this approver may not see. */
  readonly partial?: true;
  /** The fields whose new value is the proposer's own choice. A named action's effects have none. */
  readonly supplied: readonly string[];
}

export interface ShownHeldCall extends ShownCall {
  /** The arguments that come from a record that this approver may not read. */
  readonly withheld?: readonly string[];
}

/** An item of the inbox. Its values are unmasked, and are those after binding. */
export interface ApprovalRequest {
  readonly id: string;
  readonly at: string;
  readonly expires_at: string;
  readonly actor: string;
  readonly user: string;
  readonly agent: string | null;
  readonly action: string;
  /** Of a named action. */
  readonly description?: string;
  readonly awaiting: readonly AwaitedApproval[];
  readonly approvals: readonly { readonly rule: string; readonly by: string; readonly at: string }[];
  readonly input: JsonObject;
  /** Of `input`. */
  readonly untrusted?: Origins;
  /** Only for a named action: the inputs that are the proposer's own choice. */
  readonly supplied?: readonly string[];
  /** The bound inputs that come from a record that this approver may not read. */
  readonly withheld?: readonly string[];
  /** The conversation that it was proposed in. */
  readonly conversation?: string;
  /** Where in it each supplied value came from, as of the proposal. */
  readonly provenance?: readonly PlacedProvenance[];
  readonly writes: readonly ShownWrite[];
  /** What approving it would send to other systems. */
  readonly calls?: readonly ShownHeldCall[];
}
