import type { Action, Grant, RecordAction, Role } from '../../contract/contract.js';
import type { Value, Values } from '../../values/value.js';
import { proposed, withId, type Candidate } from './candidate.js';
import type { Proposal, StoredRecord } from '../decision.js';
import type { Draft } from '../draft.js';
import { mayRead } from '../state/scope.js';

export interface RoleGrant extends Grant {
  readonly role: Role;
}

export function grantsFor(draft: Draft, action: Action): RoleGrant[] {
  const held: RoleGrant[] = [];
  for (const role of draft.actor.roles) {
    const grant = role.grants.get(action.name);
    if (grant) held.push({ ...grant, role });
  }
  return held;
}

export function denyUngranted(draft: Draft, proposal: Proposal, action: Action | undefined): void {
  draft.deny('authz', {
    rule: 'grant',
    field: null,
    message: `This ${draft.actor.kind} token has no grant for the action. Use one of the actions or tools that are listed for it.`,
    ...(!action && { value: proposal.action }),
  });
}

export function authorizeCall(draft: Draft, grants: readonly RoleGrant[]): void {
  if (grants.some((grant) => conditionOf(draft, grant, {}) === true)) return;
  const conditions = grants.map((grant) => grant.when?.source.trim()).join(', or ');
  draft.deny('authz', {
    rule: 'grant',
    field: null,
    message: `This token may only propose this when ${conditions}.`,
  });
}

export function authorizeChosenId(draft: Draft, { id }: Proposal): void {
  if (id === undefined || draft.actor.kind !== 'agent') return;
  const message = 'An agent cannot choose the id of a new record. Leave id out.';
  draft.deny('authz', { rule: 'grant', field: 'id', value: id, message });
}

/** The target of an update or delete, with the grants that reach it. Missing and out of scope look alike. */
export function authorizeTarget(
  draft: Draft,
  { entity, operation }: RecordAction,
  { id }: Proposal,
  grants: readonly RoleGrant[],
): { target: StoredRecord; grants: RoleGrant[] } | undefined {
  const target =
    id === undefined || draft.isPinnedOut(entity.name, id) ? null : draft.record(entity.name, id);
  if (target) {
    const readable = mayRead(draft.actor, target, draft.now);
    // A role with a read scope never writes outside it. One with none writes blind, by its condition alone.
    const reaching = grants.filter(
      (grant) =>
        (readable || !grant.role.grants.has(`${entity.name}.read`)) &&
        conditionOf(draft, grant, withId(target)) === true,
    );
    if (reaching.length > 0) return { target, grants: reaching };
  }
  const message = `id must name an existing ${entity.name} that this token may ${operation}.`;
  draft.deny('authz', { rule: 'grant', field: 'id', value: id, message });
  return undefined;
}

/** The grants that allow all of the named changes. Two grants never add up to one wider change. */
export function authorizeFields(
  candidate: Candidate,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): readonly RoleGrant[] {
  if (grants.every((grant) => !grant.fields)) return grants;
  const { draft, entity } = candidate;
  const touched = [...entity.fields.values()]
    .filter((field) => !field.bind && (candidate.isBlindTo(field) || candidate.changed(field.name)))
    .map(({ name }) => name)
    .filter((name) => proposed(proposal, name) !== undefined || proposal.unset.includes(name));
  const outside = grants.map(({ fields }) => (fields ? touched.filter((name) => !fields.has(name)) : []));
  const covering = grants.filter((_, index) => outside[index]?.length === 0);
  if (covering.length > 0) return covering;
  for (const field of outside.reduce((fewest, names) => (names.length < fewest.length ? names : fewest))) {
    const message = `This token may not set ${field}. Leave it out.`;
    draft.deny('authz', { rule: 'grant', field, value: proposed(proposal, field), message });
  }
  return [];
}

/** A grant's condition must also hold for the record as it would be written, after binding. */
export function authorizeResult(candidate: Candidate, grants: readonly RoleGrant[]): void {
  if (grants.some((grant) => !grant.when)) return;
  const { draft, entity, unusable } = candidate;
  const results = grants.map((grant) => conditionOf(draft, grant, withId(candidate)));
  // With a field unusable a later stage denies, and can say what to correct.
  if (results.includes(true) || (unusable.size > 0 && results.includes(undefined))) return;
  const conditions = grants.map((grant) => grant.when?.source.trim()).join(', or ');
  const message = `This token may only write a ${entity.name} where ${conditions}.`;
  draft.deny('authz', { rule: 'grant', field: null, message });
}

function conditionOf(draft: Draft, { when }: Grant, record: Values): Value | undefined {
  return when ? when.evaluate(draft.context(() => record)) : true;
}
