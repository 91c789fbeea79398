import { defaultExpiryMs, maxApprovers, maxExpiryMs } from '../bounds.js';
import { userApprover, type Confirmation, type Enforcement, type Role } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import {
  readChoice,
  readDecimal,
  readDurationMs,
  readKeys,
  reportMissing,
  readOneOrMore,
  type Keys,
} from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { findRole } from './roles.js';
import type { Environment, Expression } from '../../expression/expression.js';
import { nodesIn } from '../../expression/walk.js';
import { approverVariable, readsRecord, splitCondition } from '../approver-condition.js';
import { condition, readExpression } from './expression.js';

export const enforcementKeys = ['effect', 'approvers', 'expires'] as const;

const effectsOf = {
  check: ['deny', 'confirm', 'observe'],
  limit: ['deny', 'confirm', 'observe', 'freeze'],
} as const;

export function readEnforcement(
  keys: Keys<(typeof enforcementKeys)[number]>,
  rule: keyof typeof effectsOf,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Enforcement | undefined {
  const effect = keys.effect
    ? readChoice(keys.effect, effectsOf[rule], `an effect of a ${rule}`, report)
    : 'deny';
  if (effect === 'confirm') return readApproval(keys, environment, roles, report);
  if (!effect) return undefined;
  for (const key of ['approvers', 'expires'] as const) {
    const tree = keys[key];
    if (!tree) continue;
    report.add(tree.at, {
      code: 'misplaced_key',
      message: `\`${key}\` does not apply to the effect \`${effect}\`, which holds nothing for approval.`,
      hint: 'Write `effect: confirm`, or remove it.',
    });
  }
  return { effect };
}

export function readApproval(
  keys: Keys<'approvers' | 'expires'>,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Confirmation {
  const terms: Keys<'roles' | 'when' | 'count'> =
    keys.approvers?.kind === 'mapping'
      ? (readKeys(keys.approvers, ['roles', 'when', 'count'], '`approvers`', report) ?? {})
      : { roles: keys.approvers };
  if (keys.approvers && !terms.roles)
    reportMissing(keys.approvers.at, '`approvers`', 'roles', 'manager', report);
  const approvers = terms.roles ? readApprovers(terms.roles, roles, report) : [userApprover];
  const when = terms.when && readCondition(terms.when, environment, report);
  const count = terms.count ? readPeople(terms.count, terms.roles && approvers, report) : 1;
  return {
    effect: 'confirm',
    approvers,
    ...(when && { when }),
    ...(count > 1 && { count }),
    expiresMs: readDurationMs(keys.expires, maxExpiryMs, report) ?? defaultExpiryMs,
  };
}

/** `now` is left out: it would be another condition by the time that someone approves. */
function readCondition(tree: Tree, ofRule: Environment, report: Report): Expression | undefined {
  const variables = new Map(ofRule.variables);
  const actor = variables.get('actor');
  if (actor) variables.set(approverVariable, actor).delete('now');
  const when = readExpression(tree, { ...ofRule, variables }, condition, report);
  if (!when) return undefined;
  if (!when.variables.has(approverVariable)) {
    report.add(tree.at, {
      code: 'invalid_approvers',
      message: 'This does not read `approver`, so it is true of everyone or of no one.',
      hint: '`actor` is the proposer. Compare the two, as in `approver.department == actor.department`.',
    });
  }
  const read = nodesIn(splitCondition(when).rest).find(readsRecord);
  if (read) {
    report.add(report.placeOfSpan(when, read.span), {
      code: 'invalid_approvers',
      message: 'A record is read when the proposal is held, so it cannot be read for each approver.',
      hint: 'Read the records first, as in `approver.id in team.leads.map(lead, lead.login)`.',
    });
  }
  return when;
}

function readPeople(tree: Tree, approvers: readonly string[] | undefined, report: Report): number {
  const count = Number(readDecimal(tree, report) ?? 1);
  const most = approvers?.join() === userApprover ? 1 : maxApprovers;
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  report.add(tree.at, {
    code: 'invalid_number',
    message: most === 1 ? '`user` is one person.' : `A rule asks for 1 to ${maxApprovers} people.`,
    hint: most === 1 ? 'Add a role, or remove `count`.' : 'Use a whole number in that range.',
  });
  return 1;
}

function readApprovers(tree: Tree, roles: ReadonlyMap<string, Role>, report: Report): string[] {
  const names = readOneOrMore(tree, report) ?? [];
  for (const name of names.filter(({ text }) => text !== userApprover)) {
    const role = findRole(name, roles, report, [userApprover]);
    if (!role || role.kind === 'human') continue;
    report.add(name.at, {
      code: 'approver_not_human',
      message: `Only a person can approve, and ${quoted(role.name)} is of the kind \`${role.kind}\`.`,
      hint: 'Name a role of the kind `human`, or `user` for the person whom the agent acts for.',
    });
  }
  return names.map(({ text }) => text).sort();
}
