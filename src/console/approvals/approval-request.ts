import type { PlacedProvenance } from '../../core/provenance/provenance.js';
import type { Values } from '../api/api.js';
import type { AwaitedApproval } from '../api/decision.js';
import type { Origin } from '../ui/value-view.js';

export type Origins = Readonly<Record<string, Origin>>;

export interface HeldWrite {
  readonly operation: 'create' | 'update' | 'delete';
  readonly entity: string;
  readonly id: string | null;
  readonly before: Values | null;
  readonly after: Values | null;
  readonly untrusted?: Origins;
  readonly untrusted_before?: Origins;
  readonly change?: Values;
  readonly running?: readonly string[];
  readonly cleared?: readonly string[];
  readonly withheld?: readonly string[];
  readonly partial?: true;
  readonly supplied: readonly string[];
}

/** An item of `GET /v1/approvals`. */
export interface ApprovalRequest {
  readonly id: string;
  readonly at: string;
  readonly expires_at: string;
  readonly user: string;
  readonly agent: string | null;
  readonly action: string;
  readonly description?: string;
  readonly awaiting: readonly AwaitedApproval[];
  readonly approvals: readonly { readonly rule: string; readonly by: string; readonly at: string }[];
  readonly input: Values;
  readonly untrusted?: Origins;
  /** Only for a named action. */
  readonly supplied?: readonly string[];
  readonly withheld?: readonly string[];
  readonly conversation?: string;
  readonly provenance?: readonly PlacedProvenance[];
  readonly writes: readonly HeldWrite[];
  readonly calls?: readonly {
    readonly id: string;
    readonly operation: string;
    readonly arguments: Values;
    readonly withheld?: readonly string[];
  }[];
}

/** A field may be named like something that every object inherits, such as `constructor`. */
export function fieldOf<Member>(
  fields: Readonly<Record<string, Member>> | null | undefined,
  name: string,
): Member | undefined {
  return fields && Object.hasOwn(fields, name) ? fields[name] : undefined;
}
