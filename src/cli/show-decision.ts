import type { PresentedDecision } from '../server/api/proposals/present-decision.js';
import { visible } from './terminal.js';

/** A decision's outcome and findings for a terminal, with no final newline. */
export function showDecision({ id, outcome, findings }: PresentedDecision): string {
  const reasons = findings.map(
    ({ effect, stage, rule, message }) => `  ${effect} (${stage}, ${rule}): ${message}`,
  );
  return [`${id} is ${outcome}.`, ...reasons].map(visible).join('\n');
}
