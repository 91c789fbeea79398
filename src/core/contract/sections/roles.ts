import { suggestion } from '../../expression/suggest.js';
import type { Grant, Role } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readChoice, readEntries, readKeys, readProse, reportMissing } from '../yaml/read.js';
import type { Entry, Scalar } from '../yaml/tree.js';
import { tokenKinds } from './actor.js';
import { readGrant, withoutWildcards } from './grants.js';
import { checkRoleName } from './names.js';
import type { Declarations } from './declarations.js';

export function readRoles(
  entries: readonly Entry[],
  declarations: Declarations,
  report: Report,
): Map<string, Role> {
  const roles = new Map<string, Role>();
  for (const { key, value } of entries) {
    checkRoleName(key, report);
    const keys = readKeys(value, ['kind', 'description', 'grants'], 'a role', report);
    if (!keys) continue;
    if (!keys.kind) reportMissing(key.at, 'A role', 'kind', 'agent', report);
    const kind = readChoice(keys.kind, tokenKinds, 'a kind of role', report);
    readProse(keys.description, report);

    const grants = new Map<string, Grant>();
    for (const entry of withoutWildcards(readEntries(keys.grants, report) ?? [])) {
      const grant = readGrant(entry, kind, declarations, report);
      if (!grant) continue;
      grants.set(entry.key.text, grant);
      report.places.set(grant, entry.key.at);
    }
    if (kind) roles.set(key.text, { name: key.text, kind, grants });
  }
  for (const { key } of entries) if (!roles.has(key.text)) report.faultyNames.add(key.text);
  return roles;
}

/** `otherNames` are also suggested for a misspelt one. */
export function findRole(
  { text, at }: Scalar,
  roles: ReadonlyMap<string, Role>,
  report: Report,
  otherNames: readonly string[] = [],
): Role | undefined {
  const role = roles.get(text);
  if (!role && !report.mayBeDefined(text)) {
    report.add(at, {
      code: 'unknown_role',
      message: `There is no role ${quoted(text)}.`,
      hint: suggestion(text, [...roles.keys(), ...otherNames]),
    });
  }
  return role;
}
