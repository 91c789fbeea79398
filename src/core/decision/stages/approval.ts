import type { Action } from '../../contract/contract.js';
import { instantAt } from '../../values/instant.js';
import { secretInputs } from '../secret-inputs.js';
import type { FindingWithValue, Proposal } from '../decision.js';
import { withoutBoundFields } from '../unbound-input.js';
import type { Draft } from '../draft.js';
import { denial } from '../findings.js';
import type { Held, ShownOutcome } from '../approval/held.js';
import { lineageOf } from '../approval/lineage.js';
import { destinationOf, isSameOutcome } from '../approval/outcome.js';
import { digestOfReferred } from '../approval/referred-records.js';
import { isRenamedSince } from '../migration/former-names.js';
import { withRunningBalances } from '../approval/running-balances.js';

/** Stores a proposal that nothing denies and some rule holds. */
export function hold(draft: Draft, action: Action, proposal: Proposal): Held {
  const { identity, id, agent, kind } = draft.actor;
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const kept = withoutBoundFields(action, proposal);
  const supplied = [...fields.values()].filter(
    ({ name, sensitive }) => !sensitive && Object.hasOwn(kept.input, name),
  );
  const { data = {} } = draft.input ?? draft.writes[0] ?? {};
  return {
    id: draft.id,
    identity,
    proposer: { id, agent, kind },
    proposal: kept,
    at: draft.now,
    expiresAt: instantAt(Date.parse(draft.now) + draft.holdMs),
    holds: draft.holds,
    approvals: [],
    ...outcomeOf(draft, action),
    lineage: lineageOf(draft, proposal),
    secretInputs: secretInputs(draft.contract, action),
    provenance:
      identity.conversation && !draft.isReplay
        ? draft.conversation.provenanceWithin(supplied, data)
        : undefined,
    recollection: draft.conversation.known,
    newIds: draft.newIds,
  };
}

/**
 * An approval covers only what was shown, and only the rules that were approved. At a later time than the
 * proposal's, values that tell the time may differ: `review` commits no such draft.
 */
export function staleApproval(draft: Draft, action: Action): FindingWithValue[] {
  const approved = draft.approving;
  if (!approved) return [];
  const further = draft.holds.map(({ rule }) => rule).join(', ');
  const shown = { ...approved, input: withoutFacts(action, approved.input) };
  if (
    !further &&
    // A replay holds every proposal under today's names, however long ago it was made.
    (draft.isReplay || !isRenamedSince(draft.contract, approved)) &&
    isSameOutcome(shown, outcomeOf(draft, action), approved.at, draft.now !== approved.at)
  )
    return [];
  const cause = further ? `It now needs another approval (${further}).` : outcomeDiffers;
  return [denial('approval', { rule: 'stale', field: null, message: `${cause} Propose it again.` })];
}

export const outcomeDiffers = 'It would no longer do what was approved.';

function outcomeOf(draft: Draft, action: Action): ShownOutcome {
  const named = action.kind === 'named' ? action : undefined;
  return {
    input: withoutFacts(action, draft.input?.data),
    writes: withRunningBalances(draft, named),
    calls: draft.calls.map((call) => {
      const operation = draft.contract.operations.get(call.operation);
      return { ...call, destination: operation ? destinationOf(operation) : {} };
    }),
    referred: digestOfReferred(draft, action.kind === 'named' ? action.input : action.entity),
  };
}

/** A fact is not shown, and is fetched again for the rules. It counts where it goes into the outcome. */
function withoutFacts(action: Action, input: ShownOutcome['input']): ShownOutcome['input'] {
  if (!input || action.kind !== 'named') return input;
  return Object.fromEntries(
    Object.entries(input).filter(([key]) => !action.facts.some(({ name }) => name === key)),
  );
}
