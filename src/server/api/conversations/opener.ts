import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { Handles, isHandle } from '../../platform/identity/handles.js';
import { Quotas } from '../../platform/quotas/quotas.js';
import { TokenVerifier } from '../../platform/identity/token-verifier.js';
import { JsonNumber } from '../../../core/values/json.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { newId } from '../../../store/writer/new-id.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';
import type { OpenedConversation, Opening } from './conversations.schemas.js';

/** Exchanges a user's agent token for a handle that can do no more. */
@Injectable()
export class Opener {
  constructor(
    private readonly conversations: ConversationStore,
    private readonly contracts: ContractStore,
    private readonly verifier: TokenVerifier,
    private readonly handles: Handles,
    private readonly quotas: Quotas,
  ) {}

  async open(
    orchestrator: Identity,
    { token, pins, roles, lifeSeconds }: Opening,
  ): Promise<OpenedConversation> {
    const contract = await this.contracts.active();
    if (Object.keys(pins).some((entity) => !contract.entities.has(entity))) {
      const known = [...contract.entities.keys()].join(', ');
      throw new ServiceError('unknown_entity', `A pin names no entity of the contract, which has: ${known}.`);
    }
    const user = await this.#verify(token);
    if (user.tenant !== orchestrator.tenant) throw badToken("It is another tenant's.");
    requireAgent(contract, user, roles);
    await this.quotas.workFor(user.userName, user.tenant);

    const id = newId();
    const { handle, hash: handleHash } = this.handles.issue();
    const identity = { ...user, conversation: { id, pins, roles } };
    const expiresAt = new Date(Math.min(Date.now() + lifeSeconds * 1000, expiryMsOf(user)));
    await this.conversations.open({
      id,
      opener: orchestrator.subject,
      handleHash,
      identity,
      pins,
      expiresAt,
    });
    return { id, handle, expires_at: expiresAt.toISOString() };
  }

  /** `invalid_token` would say that the orchestrator's own token is bad. */
  async #verify(token: string): Promise<Identity> {
    if (isHandle(token)) throw badToken("It is a conversation's handle. Send the user's own agent token.");
    try {
      return await this.verifier.verify(token);
    } catch (error) {
      throw error instanceof ServiceError && error.code === 'invalid_token' ? badToken(error.message) : error;
    }
  }
}

/** A handle is always an agent's, so any other token would gain its agent roles by the exchange. */
function requireAgent(contract: Contract, user: Identity, wanted: readonly string[] = []): void {
  const { kind, roles } = actorOf(contract, user);
  if (kind !== 'agent') throw badToken(`Its kind is ${kind}, and only an agent's token can be exchanged.`);
  const held = roles.map(({ name }) => name);
  if (held.length === 0) throw badToken("None of its roles counts as one of the contract's agent roles.");
  if (wanted.some((role) => !held.includes(role))) {
    const detail = `"roles" may name only the token's own agent roles: ${held.join(', ')}.`;
    throw new ServiceError('role_not_held', detail);
  }
}

function expiryMsOf({ claims: { exp } }: Identity): number {
  return exp instanceof JsonNumber ? Math.floor(Number(exp.text) * 1000) : 0;
}

function badToken(reason: string): ServiceError {
  return new ServiceError('invalid_user_token', `"token" is refused. ${reason}`);
}
