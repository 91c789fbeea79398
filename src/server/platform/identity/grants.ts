import type { Contract, TokenKind } from '../../../core/contract/contract.js';
import { actorOf, type Identity, holds } from '../../../core/decision/actor.js';
import { ServiceError } from '../errors/service-error.js';

export type Grants = readonly [string, ...string[]];

/** Throws `forbidden` unless the identity holds one of the grants under this contract. */
export function assertGranted(contract: Contract, identity: Identity, ...grants: Grants): void {
  const actor = actorOf(contract, identity);
  if (grants.some((grant) => holds(actor, grant))) return;
  throw new ServiceError('forbidden', explainMissingGrant(contract, identity, ...grants));
}

/** A token that names the right role and is still refused puzzles its holder, so this says why. */
export function explainMissingGrant(contract: Contract, identity: Identity, ...grants: string[]): string {
  const grant = grants.join(' or ');
  const { kind } = actorOf(contract, identity);
  const refusal = `This needs the grant ${grant}. The token's kind is ${kind}, because ${kindReason(kind, identity)}, so only its ${kind} roles count.`;
  const named = identity.roles
    .map((name) => contract.roles.get(name))
    .filter((role) => grants.some((each) => role?.grants.has(each)));
  if (named.some((role) => role?.kind === kind)) {
    return `This needs the grant ${grant}. None of the token's roles count, because one of its claims does not fit the type that the contract declares.`;
  }
  const [role] = named;
  return role
    ? `${refusal} Its role ${role.name} is of kind ${role.kind}.`
    : `${refusal} None of them has the grant.`;
}

function kindReason(kind: TokenKind, identity: Identity): string {
  switch (kind) {
    case 'agent':
      if (identity.conversation) return "it is a conversation's handle";
      return identity.delegated ? 'it has an "act" claim' : 'it holds an agent role';
    case 'human':
      return identity.humanClient ? 'its client is in COUNTERSIGN_HUMAN_CLIENTS' : 'it holds a human role';
    case 'service':
      return identity.local
        ? 'it holds no agent or human role'
        : 'it holds no agent role and its client is not in COUNTERSIGN_HUMAN_CLIENTS';
  }
}
