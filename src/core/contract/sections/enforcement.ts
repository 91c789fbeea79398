import { defaultExpiryMs, maxExpiryMs } from '../bounds.js';
import { userApprover, type Enforcement, type Role } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readChoice, readDurationMs, readOneOrMore, type Keys } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { findRole } from './roles.js';

export const enforcementKeys = ['effect', 'approvers', 'expires'] as const;

const effectsOf = {
  check: ['deny', 'confirm', 'observe'],
  limit: ['deny', 'confirm', 'observe', 'freeze'],
} as const;

export function readEnforcement(
  keys: Keys<(typeof enforcementKeys)[number]>,
  rule: keyof typeof effectsOf,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Enforcement | undefined {
  const effect = keys.effect
    ? readChoice(keys.effect, effectsOf[rule], `an effect of a ${rule}`, report)
    : 'deny';
  if (effect === 'confirm') return readApproval(keys, roles, report);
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
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Extract<Enforcement, { effect: 'confirm' }> {
  return {
    effect: 'confirm',
    approvers: keys.approvers ? readApprovers(keys.approvers, roles, report) : [userApprover],
    expiresMs: readDurationMs(keys.expires, maxExpiryMs, report) ?? defaultExpiryMs,
  };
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
