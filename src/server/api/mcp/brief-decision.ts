import type { PresentedDecision } from '../proposals/proposals.schemas.js';

const maxFindings = 8;
/** Of a message that lists what the tool's schema lists already. */
const maxListingCharacters = 200;

/** A denial without what a model cannot act on. The log, and HTTP, have all of it. */
export function briefDenial({
  id,
  outcome,
  action,
  reason,
  findings,
  findings_omitted = 0,
}: PresentedDecision): object {
  const distinct = new Map<string, (typeof findings)[number]>();
  for (const finding of findings) {
    const { stage, rule, field, message } = finding;
    // The same mistake in each item of a list is one mistake.
    const key = JSON.stringify([stage, rule, field, message.replace(/\[\d+\]/g, '')]);
    if (!distinct.has(key)) distinct.set(key, { ...finding, message: shortened(finding) });
  }
  const all = [...distinct.values()];
  const denies = ({ effect }: (typeof all)[number]): boolean => effect === 'deny' || effect === 'freeze';
  const shown =
    all.length > maxFindings ? [...all.filter(denies), ...all.filter((each) => !denies(each))] : all;
  return {
    id,
    outcome,
    action,
    reason,
    findings: shown.slice(0, maxFindings),
    findings_omitted: findings_omitted + Math.max(0, all.length - maxFindings) || undefined,
    records: [],
  };
}

function shortened({ stage, rule, message }: PresentedDecision['findings'][number]): string {
  const isListing = stage === 'shape' && (rule === 'enum' || rule === 'unknown_field');
  const cut = message.lastIndexOf(', ', maxListingCharacters);
  return isListing && message.length > maxListingCharacters && cut > 0
    ? `${message.slice(0, cut)}, and others in the tool's schema.`
    : message;
}
