import { stages, type Decision, type FindingWithValue } from './decision.js';
import type { Draft } from './draft.js';

export const maxFindings = 20;

/** The first stage that denies ends the decision: its denials are reported, and later stages' are not. */
export function conclude(draft: Draft, action: string | null): Decision {
  const { findings, writes, totals } = draft;
  const denials = findings.filter(isDenial);
  if (denials.length === 0) return { outcome: 'allowed', action, ...capped(findings), writes, totals };
  const stage = stages.find((each) => denials.some((denial) => denial.stage === each));
  const reported = [
    ...findings.filter((finding) => !isDenial(finding)),
    ...denials.filter((denial) => denial.stage === stage),
  ];
  return { outcome: 'denied', action, ...capped(reported), writes: [], totals: new Map() };
}

export function undecidable(action: string | null): Decision {
  const message = 'The service could not decide this proposal.';
  const finding = { stage: 'check', rule: 'error', field: null, effect: 'deny', message } as const;
  return {
    outcome: 'denied',
    action,
    findings: [finding],
    findingsOmitted: 0,
    writes: [],
    totals: new Map(),
  };
}

function isDenial(finding: FindingWithValue): boolean {
  return finding.effect === 'deny';
}

/** Denials are kept before overrides, so that the reason for the outcome is never lost. */
function capped(findings: readonly FindingWithValue[]): Pick<Decision, 'findings' | 'findingsOmitted'> {
  if (findings.length <= maxFindings) return { findings, findingsOmitted: 0 };
  const denials = findings.filter(isDenial).slice(0, maxFindings);
  const others = findings.filter((finding) => !isDenial(finding)).slice(0, maxFindings - denials.length);
  return { findings: [...others, ...denials], findingsOmitted: findings.length - maxFindings };
}
