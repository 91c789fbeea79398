import type { Action, Entity, Grant, NamedAction, RecordAction, Role } from '../../contract/contract.js';
import type { Value, Values } from '../../values/value.js';
import { proposed, withId, type Candidate } from './candidate.js';
import type { Proposal, StoredRecord } from '../decision.js';
import type { Draft } from '../draft.js';
import type { Denial } from '../findings.js';
import { frozenDenial } from '../freeze.js';
import { mayRead } from '../state/scope.js';

export interface RoleGrant extends Grant {
  readonly role: Role;
}

/** The record that a proposal changes, unless it is new, and the grants that cover it. */
interface Reached {
  readonly target?: StoredRecord;
  readonly grants: readonly RoleGrant[];
}

/** The actor's grants for the action. None if it may not propose it at all, and the draft then says why. */
export function authorizeAction(draft: Draft, action: Action | undefined, proposal: Proposal): RoleGrant[] {
  const grants: RoleGrant[] = [];
  for (const role of draft.actor.roles) {
    const grant = action && role.grants.get(action.name);
    if (grant) grants.push({ ...grant, role });
  }
  const frozen = frozenDenial(draft);
  if (frozen) draft.findings.deny('authz', frozen);
  const barred =
    action && grants.length > 0 ? suspendedDenial(draft, action) : ungrantedDenial(draft, action, proposal);
  if (barred) draft.findings.deny('authz', barred);
  return frozen || barred ? [] : grants;
}

function ungrantedDenial({ actor }: Draft, action: Action | undefined, proposal: Proposal): Denial {
  const message = `This ${actor.kind} token has no grant for the action. Use one of the actions or tools that are listed for it.`;
  return { rule: 'grant', field: null, value: action ? undefined : proposal.action, message };
}

/** Errors that only name what a database lacks. */
const nameCodes = ['no_such_table', 'no_such_column', 'column_type', 'missing_privilege'];

/** Any other error's own text stays out of the finding: it would tell an agent where the contract is weak. */
function suspendedDenial({ contract, actor }: Draft, { name }: Action): Denial | undefined {
  const suspension = contract.suspensions?.find(
    ({ actions, agentsOnly }) => actions.includes(name) && (actor.kind === 'agent' || !agentsOnly),
  );
  if (!suspension) return undefined;
  const { code, file, line } = suspension.diagnostic;
  const cause = nameCodes.includes(code) ? ` ${suspension.diagnostic.message}` : '';
  const message = suspension.isDrift
    ? `This action is suspended: the database no longer matches the active contract (${code} at ${file}:${line}).${cause} An operator must mend one or the other.`
    : `This action is suspended: this version of Countersign finds an error in the active contract (${code} at ${file}:${line}). An operator must publish a mended one.`;
  return { rule: 'suspended', field: null, message };
}

export function authorizeNamedAction(
  draft: Draft,
  { input }: NamedAction,
  grants: readonly RoleGrant[],
): boolean {
  if (grants.some((grant) => conditionOf(draft, grant, {}) === true)) return true;
  const conditions = grants.map((grant) => grant.when?.source.trim()).join(', or ');
  const message = `This token may only propose this when ${conditions}.`;
  draft.findings.deny('authz', { rule: 'grant', field: null, message, owner: input.name });
  return false;
}

export function authorizeChosenId(
  draft: Draft,
  entity: Entity,
  { id }: Proposal,
  grants: readonly RoleGrant[],
): Reached | undefined {
  if (id === undefined || draft.actor.kind !== 'agent') return { grants };
  const message = 'An agent cannot choose the id of a new record. Leave id out.';
  draft.findings.deny('authz', { rule: 'grant', field: 'id', value: id, message, owner: entity.name });
  return undefined;
}

/** The target of an update or delete, with the grants that reach it. Missing and out of scope look alike. */
export function authorizeTarget(
  draft: Draft,
  { entity, operation }: RecordAction,
  { id }: Proposal,
  grants: readonly RoleGrant[],
): Reached | undefined {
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
  draft.findings.deny('authz', { rule: 'grant', field: 'id', value: id, message, owner: entity.name });
  return undefined;
}

/** The grants that allow all of the named changes. Two grants never add up to one wider change. */
export function authorizeFields(
  candidate: Candidate,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): readonly RoleGrant[] {
  if (grants.every((grant) => !grant.fields)) return grants;
  const { entity } = candidate;
  const touched = [...entity.fields.values()]
    .filter((field) => !field.bind && (candidate.isBlindTo(field) || candidate.changed(field.name)))
    .map(({ name }) => name)
    .filter((name) => proposed(proposal, name) !== undefined || proposal.unset.includes(name));
  const outside = grants.map(({ fields }) => (fields ? touched.filter((name) => !fields.has(name)) : []));
  const covering = grants.filter((_, index) => outside[index]?.length === 0);
  if (covering.length > 0) return covering;
  for (const field of outside.reduce((fewest, names) => (names.length < fewest.length ? names : fewest))) {
    const message = `This token may not set ${field}. Leave it out.`;
    candidate.findings.deny('authz', { rule: 'grant', field, value: proposed(proposal, field), message });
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
  candidate.findings.deny('authz', { rule: 'grant', field: null, message });
}

function conditionOf(draft: Draft, { when }: Grant, record: Values): Value | undefined {
  return when ? when.evaluate(draft.context(() => record)) : true;
}
