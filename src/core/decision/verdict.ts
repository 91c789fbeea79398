import type { Held } from './approval/held.js';
import type { Decision, FindingWithValue, Obstacle, Stage } from './decision.js';
import type { Draft } from './draft.js';
import { denial, isDenial, type Denial } from './findings.js';
import { Tables } from './state/state.js';

export const maxFindings = 20;

/** How the stages ended. */
export type Verdict = { readonly findings: readonly FindingWithValue[] } & (
  | { readonly outcome: 'allowed' }
  | { readonly outcome: 'pending'; readonly held: Held }
  | { readonly outcome: 'denied' }
);

/** What the stages have reported so far, in their order. */
export class Report {
  constructor(private findings: readonly FindingWithValue[]) {}

  /** Adds one stage's findings, and says whether they deny. */
  deniedBy(found: readonly FindingWithValue[]): boolean {
    if (found.length === 0) return false;
    this.findings = this.findings.length === 0 ? found : [...this.findings, ...found];
    return found.some(isDenial);
  }

  allowed(): Verdict {
    return { outcome: 'allowed', findings: this.findings };
  }

  pending(held: Held, reasons: readonly FindingWithValue[]): Verdict {
    return { outcome: 'pending', held, findings: this.findings.concat(reasons) };
  }

  denied(): Verdict {
    return { outcome: 'denied', findings: this.findings };
  }
}

/** Only an allowed draft's changes are kept, except that a denial keeps the freeze that a rule has made. */
export function conclude(draft: Draft, action: string | null, verdict: Verdict): Decision {
  const { id, actor: proposer, dryRun, writes, calls, updates, newIds, metersOfNewIds } = draft;
  const { outcome } = verdict;
  const { findings, findingsOmitted } = capFindings(verdict.findings);
  const kind = 'decided';
  if (outcome === 'allowed')
    return {
      kind,
      id,
      proposer,
      action,
      dryRun,
      outcome,
      findings,
      findingsOmitted,
      writes,
      calls,
      updates,
      newIds,
      metersOfNewIds,
      rowsReadAfter: draft.rowsReadAfter,
      consulted: draft.consulted,
      returned: draft.returned,
    };
  const held = outcome === 'pending' ? verdict.held : undefined;
  const kept = held ? new Tables().set('held', id, held) : new Tables().merge(updates, 'freezes');
  return {
    kind,
    id,
    proposer,
    action,
    dryRun,
    outcome,
    findings,
    findingsOmitted,
    writes: [],
    updates: kept,
    held,
    consulted: draft.consulted,
    returned: draft.returned,
  };
}

/** Denies a request for one reason that needs no stage to be run. */
export function refuse(draft: Draft, action: string | null, stage: Stage, reason: Denial): Decision {
  return conclude(draft, action, { outcome: 'denied', findings: [denial(stage, reason)] });
}

/** Denies an allowed decision whose writes the database refused. If it was an approval, that ends the held proposal. */
export function overrule(allowed: Decision, { stage, ...reason }: Obstacle): Decision {
  return {
    ...allowed,
    ...capFindings([...allowed.findings, denial(stage, { ...reason, field: null })]),
    outcome: 'denied',
    writes: [],
    calls: undefined,
    row: undefined,
    updates: new Tables().merge(allowed.updates, 'held').merge(allowed.updates, 'inboxes'),
  };
}

/** The reasons for the outcome come last, and are the last to be left out. */
export function capFindings(
  findings: readonly FindingWithValue[],
): Pick<Decision, 'findings' | 'findingsOmitted'> {
  if (findings.length <= 1) return { findings, findingsOmitted: 0 };
  const isReason = (finding: FindingWithValue): boolean => isDenial(finding) || finding.effect === 'confirm';
  const reasons = findings.filter(isReason).slice(0, maxFindings);
  const others = findings.filter((finding) => !isReason(finding)).slice(0, maxFindings - reasons.length);
  return { findings: [...others, ...reasons], findingsOmitted: Math.max(findings.length - maxFindings, 0) };
}
