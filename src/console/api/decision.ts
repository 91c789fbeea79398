import type { Values } from './api.js';

/** A rule that holds a proposal for one of these roles, or for `user`. */
export interface AwaitedApproval {
  readonly rule: string;
  readonly message: string;
  readonly approvers: readonly string[];
}

export interface Decision {
  readonly id: string;
  readonly outcome: 'allowed' | 'pending' | 'denied';
  readonly action: string | null;
  readonly at: string;
  readonly dry_run?: true;
  readonly awaiting?: readonly AwaitedApproval[];
  readonly findings: readonly {
    readonly stage: string;
    readonly rule: string;
    readonly effect: string;
    readonly message: string;
  }[];
  readonly records?: readonly {
    readonly entity: string;
    readonly id: string;
    readonly data: Values;
    readonly untrusted?: Readonly<Record<string, 'agent' | 'outside'>>;
  }[];
  readonly calls?: readonly { readonly id: string; readonly operation: string; readonly state: string }[];
}

export function whyDenied({ findings }: Decision): string {
  return findings
    .filter(({ effect }) => effect === 'deny' || effect === 'freeze')
    .map(({ message }) => message)
    .join(' ');
}

/** For a request whose denial is simply a failure. */
export function requireAllowed(decision: Decision): void {
  if (decision.outcome !== 'allowed') throw new Error(whyDenied(decision));
}
