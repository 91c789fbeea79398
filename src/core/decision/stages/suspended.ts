import type { Draft } from '../draft.js';

/** The error's own text stays out of the finding: it would tell an agent where the contract is weak. */
export function denyIfSuspended(draft: Draft, action: string): void {
  const suspension = draft.contract.suspensions?.find(
    ({ actions, agentsOnly }) => actions.includes(action) && (draft.actor.kind === 'agent' || !agentsOnly),
  );
  if (!suspension) return;
  const { code, file, line } = suspension.diagnostic;
  draft.deny('authz', {
    rule: 'suspended',
    field: null,
    message: `This action is suspended: this version of Countersign finds an error in the active contract (${code} at ${file}:${line}). An operator must publish a mended one.`,
  });
}
