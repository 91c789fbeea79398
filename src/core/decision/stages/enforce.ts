import type { Rule } from '../../contract/contract.js';
import type { FindingWithValue } from '../decision.js';
import { freezeActor } from '../freeze.js';
import { mayApprove } from '../approval/held.js';
import type { Candidate } from './candidate.js';

export interface Breach extends Pick<FindingWithValue, 'stage' | 'field' | 'value'> {
  /** The entity or action that the rule belongs to; empty for a limit. */
  readonly owner: string;
  /** The rule could not be evaluated. */
  readonly failed?: boolean;
  /** Without flags, it would not have been broken. */
  readonly byFlag?: boolean;
}

/** Does what a broken rule's `effect` says. */
export function enforce(
  { draft, findings }: Pick<Candidate, 'draft' | 'findings'>,
  { name, message, enforcement }: Rule,
  breach: Breach,
): void {
  const { stage, field, value, owner, failed, byFlag } = breach;
  const finding = {
    stage,
    rule: name,
    field,
    value,
    message: failed
      ? [`${name} could not be evaluated.`, draft.referrers?.excess].filter(Boolean).join(' ')
      : message,
  };
  // Nobody can vouch for what could not be evaluated, and a dry run freezes nobody.
  if (enforcement.effect !== 'observe' && (failed || (enforcement.effect === 'freeze' && draft.dryRun))) {
    findings.deny(stage, finding);
    return;
  }
  if (enforcement.effect === 'confirm') {
    const hold = {
      key: `${owner}/${name}`,
      rule: name,
      message,
      approvers: enforcement.approvers,
      ...(byFlag && { byFlag }),
    };
    const approvals = draft.approving?.approvals ?? [];
    const approved = approvals.some(
      ({ holds, standing }) => holds.includes(hold.key) && mayApprove(standing, hold),
    );
    const hasNewCause =
      !byFlag && draft.approving?.holds.some((each) => each.key === hold.key && each.byFlag);
    if (approved && !hasNewCause) return;
    const earlier = draft.holds.findIndex(({ key }) => key === hold.key);
    if (earlier >= 0) {
      if (!byFlag) draft.holds[earlier] = hold;
      return;
    }
    draft.holds.push(hold);
    draft.holdMs = Math.min(draft.holdMs, enforcement.expiresMs);
  }
  if (enforcement.effect === 'freeze') freezeActor(draft, name);
  findings.add({ ...finding, effect: enforcement.effect });
}
