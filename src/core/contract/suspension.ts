import type { Diagnostic } from './diagnostic.js';

/** The proposals that a mistake makes unsafe: those of the faulty rule, and all whose safety rests on it. */
export interface Concern {
  /** Names in `Contract.actions`. */
  readonly actions: readonly string[];
  /** The mistake is about what an agent can do, so people and services may go on. */
  readonly agentsOnly?: boolean;
  /** The contract is sound, but an application's table is no longer as it needs. */
  readonly isDrift?: boolean;
}

/**
 * An error in a contract that an earlier, more lenient version accepted and stored, or in a table that has
 * changed under it. The contract stays in force, and the proposals concerned are denied until it is mended.
 */
export interface Suspension extends Concern {
  readonly diagnostic: Diagnostic;
}

/** A suspension as the API and the service's log show it. */
export interface SuspensionReport extends Diagnostic {
  readonly actions: readonly string[];
  readonly agents_only: boolean;
}

export function reportSuspensions({
  suspensions = [],
}: {
  suspensions?: readonly Suspension[];
}): SuspensionReport[] {
  return suspensions.map(({ diagnostic, actions, agentsOnly = false }) => ({
    ...diagnostic,
    actions,
    agents_only: agentsOnly,
  }));
}
