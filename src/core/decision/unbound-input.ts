import type { Action } from '../contract/contract.js';
import type { Proposal } from './decision.js';

/** The proposal as it may be stored: what it gave for a bound field is dropped, and is stored nowhere. */
export function withoutBoundFields(action: Action, proposal: Proposal): Proposal {
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const isKept = (name: string): boolean => !fields.get(name)?.bind;
  if (Object.keys(proposal.input).every(isKept) && proposal.unset.every(isKept)) return proposal;
  const input = Object.fromEntries(Object.entries(proposal.input).filter(([name]) => isKept(name)));
  return { ...proposal, input, unset: proposal.unset.filter(isKept) };
}
