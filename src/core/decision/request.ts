import type { Contract } from '../contract/contract.js';
import { actorOf, type Identity } from './actor.js';
import { conclude } from './conclude.js';
import type { Undecided } from './decide.js';
import type { Decision, Finding, Proposal } from './decision.js';
import { Draft, type Occasion } from './draft.js';
import { setFreeze, type FreezeTarget } from './freeze.js';
import { importRow, type RowImport } from './imports/import-row.js';
import { proposeOnce } from './approval/inbox.js';
import { expire, review, type Moot, type ReviewRequest } from './approval/review.js';
import type { State } from './state/state.js';

/** Everything that is decided in the log's order. */
export type Request =
  | { readonly kind: 'propose'; readonly identity: Identity; readonly proposal: Proposal }
  | ({ readonly kind: 'review'; readonly identity: Identity } & ReviewRequest)
  | ({ readonly kind: 'import'; readonly identity: Identity } & RowImport)
  | { readonly kind: 'expire'; readonly identity?: undefined; readonly id: string }
  | {
      readonly kind: 'freeze';
      readonly identity: Identity;
      readonly target: FreezeTarget;
      readonly lift: boolean;
    };

export function decideRequest(
  contract: Contract,
  request: Request,
  state: State,
  occasion: Occasion,
): Decision | Undecided | Moot {
  if (request.kind === 'expire') return expire(request.id, state, occasion);
  const actor = actorOf(contract, request.identity);
  switch (request.kind) {
    case 'propose':
      return proposeOnce(contract, actor, request.proposal, state, occasion);
    case 'review':
      return review(contract, actor, request, state, occasion);
    case 'import':
      return importRow(contract, actor, request, state, occasion);
    case 'freeze': {
      const draft = new Draft(contract, actor, state, occasion);
      setFreeze(draft, request.target, request.lift);
      if (draft.needs.length > 0) return { needs: draft.needs };
      const decision = conclude(draft, request.lift ? 'agents:lift' : 'agents:freeze');
      return decision.outcome === 'allowed' ? { ...decision, freeze: request.target } : decision;
    }
  }
}

const fault = { stage: 'check', rule: 'error', message: 'The service could not decide this.' } as const;

/** The logged denial for a request that could not be decided. */
export function undecidable(
  contract: Contract,
  request: Request,
  state: State,
  occasion: Occasion,
  { stage, rule, message }: Pick<Finding, 'stage' | 'rule' | 'message'> = fault,
): Decision | Moot {
  if (request.kind === 'expire') return { moot: request.id };
  const draft = new Draft(contract, actorOf(contract, request.identity), state, occasion);
  draft.deny(stage, { rule, field: null, message });
  const isKnown = request.kind === 'propose' && contract.actions.has(request.proposal.action);
  return conclude(draft, isKnown ? request.proposal.action : null);
}
