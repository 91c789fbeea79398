import type { Rule } from '../../contract/contract.js';
import type { FindingWithValue, Particulars } from '../decision.js';
import { freezeActor } from '../freeze.js';
import { isSettled } from '../approval/held.js';
import type { Candidate } from './candidate.js';
import { maxConditionalHolds } from '../../contract/bounds.js';
import type { Context } from '../../expression/expression.js';
import { particularsOf, type RuleScope } from '../answers/messages.js';
import { termsOf } from '../approval/approvers.js';

export interface Breach extends Pick<FindingWithValue, 'stage' | 'field' | 'value'> {
  /** The entity or action that the rule belongs to; empty for a limit. */
  readonly owner: string;
  /** What the rule was evaluated on. */
  readonly context: Context;
  /** What its message may state. */
  readonly scope?: () => RuleScope;
  /** The rule could not be evaluated. */
  readonly failed?: boolean;
  /** Without flags, it would not have been broken. */
  readonly byFlag?: boolean;
}

/** Does what a broken rule's `effect` says. */
export function enforce(
  { draft, findings }: Pick<Candidate, 'draft' | 'findings'>,
  rule: Rule,
  breach: Breach,
): void {
  const { name, message, enforcement } = rule;
  const { stage, field, value, owner, context, scope, failed, byFlag } = breach;
  const particulars = (): Particulars | undefined =>
    failed ? undefined : scope && particularsOf(draft, rule, scope());
  const told = failed
    ? [`${name} could not be evaluated.`, draft.referrers?.excess].filter(Boolean).join(' ')
    : message;
  // Nobody can vouch for what could not be evaluated, and a dry run freezes nobody.
  if (enforcement.effect !== 'observe' && (failed || (enforcement.effect === 'freeze' && draft.dryRun))) {
    findings.deny(stage, { rule: name, field, value, message: told, particulars: particulars() });
    return;
  }
  if (enforcement.effect === 'confirm') {
    const hold = {
      ...termsOf(draft, `${owner}/${name}`, enforcement, context),
      rule: name,
      message,
      ...(byFlag && { byFlag }),
    };
    const approvals = draft.approving?.approvals ?? [];
    const approved = isSettled(hold, approvals);
    const hasNewCause =
      !byFlag && draft.approving?.holds.some((each) => each.key === hold.key && each.byFlag);
    if (approved && !hasNewCause) return;
    const earlier = draft.holds.findIndex(({ key }) => key === hold.key);
    if (earlier >= 0) {
      if (!byFlag) draft.holds[earlier] = hold;
      return;
    }
    if (hold.condition && draft.holds.filter(({ condition }) => condition).length >= maxConditionalHolds) {
      const excess = `This would need more than ${maxConditionalHolds} separate approvals. Propose less at once.`;
      findings.deny(stage, { rule: name, field, value, message: excess });
      return;
    }
    draft.holds.push(hold);
    draft.holdMs = Math.min(draft.holdMs, enforcement.expiresMs);
  }
  if (enforcement.effect === 'freeze') freezeActor(draft, name);
  findings.add({
    stage,
    rule: name,
    field,
    value,
    message: told,
    effect: enforcement.effect,
    particulars: particulars(),
  });
}
