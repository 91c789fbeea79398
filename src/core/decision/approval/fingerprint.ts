import { hash } from 'node:crypto';
import type { Action, Contract } from '../../contract/contract.js';
import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { own } from '../../values/value.js';
import { childrenOf } from '../../expression/walk.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Actor } from '../actor.js';
import type { Proposal } from '../decision.js';
import { formerSpellings } from '../migration/former-names.js';
import { sameValue } from '../stages/candidate.js';
import { readValue } from '../../contract/field-value.js';
import { assignedIn, effectExpressions } from '../../contract/expressions.js';

const claimsByAction = new WeakMap<Action, readonly string[]>();

/**
 * Equal for proposals of one user that ask for the same thing, however they are spelt, and whichever agent,
 * conversation or idempotency key they come with.
 */
export function fingerprintOf(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  keyedHash = unkeyed,
): string {
  return keyedHash(digestOf(contract, actor, proposal.action, plainForm(contract, proposal)));
}

/** What the fingerprint was before each rename of something that the proposal names. */
export function formerFingerprints(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  keyedHash = unkeyed,
): string[] {
  return formerSpellings(contract, plainForm(contract, proposal)).map((spelling) =>
    keyedHash(digestOf(contract, actor, proposal.action, spelling)),
  );
}

function unkeyed(digest: string): string {
  return digest;
}

/** With its values in their stored form, and without what makes no difference. */
function plainForm(contract: Contract, proposal: Proposal): Proposal {
  const { action: name, input, unset } = proposal;
  const action = contract.actions.get(name);
  const fields = (action?.kind === 'named' ? action.input : action?.entity)?.fields;
  const isCreate = action?.kind === 'record' && action.operation === 'create';
  const takesDefaults = isCreate || action?.kind === 'named';
  const given = Object.entries(input).flatMap(([key, json]) => {
    const field = fields?.get(key);
    if (field && (field.bind || json === null)) return [];
    const value = field && readValue(field.shape, json);
    if (takesDefaults && value !== undefined && sameValue(value, field?.defaultValue)) return [];
    return [[key, value ?? json] as const];
  });
  // Nothing is set yet in a new record, so to unset a field there is to leave it out.
  const cleared = unset.filter((key) => {
    const field = fields?.get(key);
    return (
      !field?.bind &&
      !(isCreate && field && field.defaultValue === undefined && (own(input, key) ?? null) === null)
    );
  });
  return { ...proposal, input: Object.fromEntries(given), unset: cleared };
}

function digestOf(
  contract: Contract,
  { id: subject, kind, identity, values }: Actor,
  name: string,
  spelling: Proposal,
): string {
  const action = contract.actions.get(name);
  const claims = (action ? claimsWrittenBy(contract, action) : []).map((claim) => own(values, claim) ?? null);
  const text = canonicalJson([
    [subject, identity.userName, kind, claims],
    [spelling.action, spelling.id ?? null, spelling.input, [...new Set(spelling.unset)].sort()],
  ]);
  return hash('sha256', text);
}

/** The declared claims that go into what an action does. With another `actor.quote_id` it is another payment. */
function claimsWrittenBy(contract: Contract, action: Action): readonly string[] {
  let claims = claimsByAction.get(action);
  if (!claims) {
    const read = new Set(
      writingExpressions(contract, action).flatMap((each) => (each ? claimsIn(each.node) : [])),
    );
    claimsByAction.set(action, (claims = [...contract.claims.keys()].filter((name) => read.has(name))));
  }
  return claims;
}

function writingExpressions({ entities }: Contract, action: Action): (Expression | undefined)[] {
  if (action.kind === 'record') return action.entity.boundFields.map(({ bind }) => bind);
  const { input, facts, lets, effects } = action;
  const written = [input, ...effects.flatMap(({ entity }) => entities.get(entity) ?? [])];
  return [
    ...written.flatMap(({ boundFields }) => boundFields.map(({ bind }) => bind)),
    ...facts.flatMap(({ args }) => assignedIn(args)),
    ...effectExpressions(action),
    ...lets.values(),
  ];
}

function claimsIn(node: Node): string[] {
  const isClaim = node.kind === 'select' && node.target.kind === 'variable' && node.target.name === 'actor';
  return isClaim ? [node.member] : childrenOf(node).flatMap(claimsIn);
}
