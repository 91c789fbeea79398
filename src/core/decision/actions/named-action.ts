import type { Check, NamedAction } from '../../contract/contract.js';
import type { Context, Possibilities } from '../../expression/expression.js';
import type { Value } from '../../values/value.js';
import { authorizeNamedAction, type RoleGrant } from '../stages/authz.js';
import { applyBindings } from '../stages/param-binding.js';
import { Candidate } from '../stages/candidate.js';
import { runChecks } from '../stages/check.js';
import type { Proposal } from '../decision.js';
import type { Draft } from '../draft.js';
import { runEffects } from './effects.js';
import { asRulesJudge, clearableInputs } from './given-input.js';
import { markOrigins, sourcesOfAction } from '../origins/mark-origins.js';
import { takeInput } from '../stages/shape.js';
import { drawDown } from '../stages/totals.js';

export function runNamedAction(
  draft: Draft,
  action: NamedAction,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): void {
  if (!authorizeNamedAction(draft, action, grants)) return;

  const input = new Candidate(draft, action.input, '', undefined);
  const before = contextBefore(input, action);
  const broken = judgeInput(input, action, proposal, before);
  draft.findings.addAll(input.findings);
  if (!broken) return;
  const needsApproval = broken.some(({ enforcement }) => enforcement.effect === 'confirm');
  const cleared = clearableInputs(draft.contract, action)
    .filter(({ name }) => proposal.unset.includes(name))
    .map(({ name, key }) => key ?? name);
  runEffects(draft, action, sourcesOfAction(input, action, before), { approved: needsApproval, cleared });
}

/** Takes the input through the stages, like a record. Returns the checks that it breaks, if the effects may run. */
function judgeInput(
  input: Candidate,
  action: NamedAction,
  proposal: Proposal,
  before: Context,
): Check[] | undefined {
  const { draft, findings } = input;
  const clearable = clearableInputs(draft.contract, action);
  const unset = proposal.unset.filter((each) => clearable.some(({ name }) => name === each));
  if (proposal.id !== undefined || unset.length < proposal.unset.length) {
    const message =
      clearable.length === 0
        ? 'This action takes no id or unset beside its input.'
        : `This action takes no id beside its input, and can unset only: ${clearable.map(({ name, key }) => key ?? name).join(', ')}.`;
    findings.deny('shape', { rule: 'unknown_field', field: null, message });
  }
  takeInput(input, {
    ...proposal,
    input: asRulesJudge(draft.contract, action, proposal.input),
    unset,
  });
  applyBindings(input, proposal, action.facts);
  if (findings.deniesBeforeLimit || draft.missingFacts.length > 0) return undefined;

  const broken = runChecks(input, action.checks, before);
  if (input.findings.deniesBeforeLimit) return undefined;
  markOrigins(input, action);
  draft.input = input.toWrite();
  drawDown(input, draft.input);
  return broken;
}

/** The inputs and `let` values, on the records as they stood before the action. */
function contextBefore(input: Candidate, { lets }: NamedAction): Context {
  const { hiddenRecords } = input.draft;
  const values = new Map<string, Value | undefined>();
  const possibilities = new Map<string, Possibilities | undefined>();
  const context = input.draft.context((name) => {
    const definition = lets.get(name);
    if (!definition) return input.get(name);
    const key = hiddenRecords.inView(name);
    if (!values.has(key)) values.set(key, definition.evaluate(context));
    return values.get(key);
  }, 'before');
  context.possibilitiesOf = (name) => {
    const key = hiddenRecords.inView(name);
    if (!possibilities.has(key)) possibilities.set(key, lets.get(name)?.possibilities?.(context));
    return possibilities.get(key);
  };
  return context;
}
