import { stages, type Decision, type FindingWithValue } from './decision.js';
import { isDenial, type Draft } from './draft.js';
import type { Held } from './approval/held.js';
import { Tables } from './state/state.js';

export const maxFindings = 20;

/** The first stage that denies ends the decision: its findings are reported, and later stages' are not. */
export function conclude(draft: Draft, action: string | null, held?: Held): Decision {
  const { id, actor: proposer, dryRun, findings, writes, calls, updates } = draft;
  const last = stages.findIndex((stage) => findings.some((each) => each.stage === stage && isDenial(each)));
  if (last >= 0) {
    const reported = findings.filter(
      ({ stage, effect }) => effect === 'override' || (effect !== 'confirm' && stages.indexOf(stage) <= last),
    );
    const kept = new Tables().merge(updates, 'freezes');
    return {
      kind: 'decided',
      id,
      proposer,
      action,
      dryRun,
      outcome: 'denied',
      ...capped(reported),
      writes: [],
      updates: kept,
    };
  }
  if (held) {
    const kept = new Tables().set('held', id, held);
    return {
      kind: 'decided',
      id,
      proposer,
      action,
      dryRun,
      outcome: 'pending',
      ...capped(findings),
      writes: [],
      updates: kept,
      held,
    };
  }
  return {
    kind: 'decided',
    id,
    proposer,
    action,
    dryRun,
    outcome: 'allowed',
    ...capped(findings),
    writes,
    calls,
    updates,
  };
}

/** The reasons for the outcome come last, and are the last to be cut. */
function capped(findings: readonly FindingWithValue[]): Pick<Decision, 'findings' | 'findingsOmitted'> {
  if (findings.length <= 1) return { findings, findingsOmitted: 0 };
  const isReason = (finding: FindingWithValue): boolean => isDenial(finding) || finding.effect === 'confirm';
  const reasons = findings.filter(isReason).slice(0, maxFindings);
  const others = findings.filter((finding) => !isReason(finding)).slice(0, maxFindings - reasons.length);
  return { findings: [...others, ...reasons], findingsOmitted: Math.max(findings.length - maxFindings, 0) };
}
