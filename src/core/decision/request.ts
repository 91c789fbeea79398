import type { Contract } from '../contract/contract.js';
import { actorOf, type Identity } from './actor.js';
import type { Decision, ErasureTarget, Finding, Proposal, Unchanged } from './decision.js';
import type { Undecided } from './missing.js';
import { Draft, type DecisionContext } from './draft.js';
import { setFreeze, type FreezeTarget } from './freeze.js';
import { importRow, type RowImport } from './imports/import-row.js';
import { proposeOnce } from './approval/inbox.js';
import { expire, review, type ReviewRequest } from './approval/review.js';
import type { State } from './state/state.js';
import type { PastDecision } from './undo/history.js';
import { undo } from './undo/undo.js';
import { refuse } from './verdict.js';
import { erase, withdraw } from './erasure.js';

/** Everything that is decided in the log's order. */
export type Request =
  | { readonly kind: 'propose'; readonly identity: Identity; readonly proposal: Proposal }
  | ({ readonly kind: 'review'; readonly identity: Identity } & ReviewRequest)
  | ({ readonly kind: 'import'; readonly identity: Identity } & RowImport)
  | {
      readonly kind: 'erase';
      readonly identity: Identity;
      readonly target: ErasureTarget;
      readonly dryRun?: boolean;
    }
  | { readonly kind: 'undo'; readonly identity: Identity; readonly past: PastDecision }
  /** `erased`: it ends before its time, since an erasure covers it. */
  | { readonly kind: 'expire'; readonly identity?: undefined; readonly id: string; readonly erased?: true }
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
  context: DecisionContext,
): Decision | Undecided | Unchanged {
  if (request.kind === 'expire') return (request.erased ? withdraw : expire)(request.id, state, context);
  const actor = actorOf(contract, request.identity);
  switch (request.kind) {
    case 'propose':
      return proposeOnce(contract, actor, request.proposal, state, context);
    case 'review':
      return review(contract, actor, request, state, context);
    case 'import':
      return importRow(contract, actor, request, state, context);
    case 'erase':
      return erase(new Draft(contract, actor, state, context, request.dryRun), request.target);
    case 'undo':
      return undo(new Draft(contract, actor, state, context), request.past);
    case 'freeze':
      return setFreeze(new Draft(contract, actor, state, context), request.target, request.lift);
  }
}

const fault = { stage: 'check', rule: 'error', message: 'The service could not decide this.' } as const;

/** The logged denial for a request that could not be decided. */
export function undecidable(
  contract: Contract,
  request: Request,
  state: State,
  context: DecisionContext,
  { stage, rule, message }: Pick<Finding, 'stage' | 'rule' | 'message'> = fault,
): Decision | Unchanged {
  if (request.kind === 'expire') return { kind: 'unchanged', id: request.id };
  const draft = new Draft(contract, actorOf(contract, request.identity), state, context);
  const isKnown = request.kind === 'propose' && contract.actions.has(request.proposal.action);
  return refuse(draft, isKnown ? request.proposal.action : null, stage, { rule, field: null, message });
}
