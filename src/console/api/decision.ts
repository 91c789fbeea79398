import type { PresentedDecision } from '../../server/api/proposals/proposals.schemas.js';
import type { Received } from './api.js';

export type Decision = Received<PresentedDecision>;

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
