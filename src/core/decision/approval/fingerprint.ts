import { hash } from 'node:crypto';
import type { Action, Contract } from '../../contract/contract.js';
import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { own } from '../../values/value.js';
import { childrenOf } from '../../expression/walk.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Actor } from '../actor.js';
import type { Proposal } from '../decision.js';
import { readValue } from '../stages/field-value.js';
import { assignedIn, effectExpressions } from '../../contract/expressions.js';

const claimsByAction = new WeakMap<Action, readonly string[]>();

/**
 * Equal for proposals of one user that ask for the same thing, however they are spelt, and whichever agent,
 * conversation or idempotency key they come with.
 */
export function fingerprintOf(
  contract: Contract,
  { id: subject, kind, identity, values }: Actor,
  { action: name, id, input, unset }: Proposal,
  keyedHash = (digest: string): string => digest,
): string {
  const action = contract.actions.get(name);
  const fields = (action?.kind === 'named' ? action.input : action?.entity)?.fields;
  const given = Object.entries(input).flatMap(([key, json]) => {
    const field = fields?.get(key);
    if (field && (field.bind || json === null)) return [];
    return [[key, (field && readValue(field.shape, json)) ?? json] as const];
  });
  // Nothing is set yet in a new record, so to unset a field there is to leave it out.
  const isCreate = action?.kind === 'record' && action.operation === 'create';
  const cleared = unset.filter((key) => {
    const field = fields?.get(key);
    return !field?.bind && !(isCreate && field && (own(input, key) ?? null) === null);
  });
  const claims = (action ? claimsWrittenBy(contract, action) : []).map((claim) => own(values, claim) ?? null);
  const text = canonicalJson([
    [subject, identity.userName, kind, claims],
    [name, id ?? null, Object.fromEntries(given), [...new Set(cleared)].sort()],
  ]);
  return keyedHash(hash('sha256', text));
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
