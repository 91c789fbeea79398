import type { Contract, Entity } from '../../../core/contract/contract.js';
import { holds, type Actor } from '../../../core/decision/actor.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** `undefined` alike for an entity that does not exist and one that the actor has no grant to read. */
export function readableEntity(contract: Contract, actor: Actor, name: string): Entity | undefined {
  return holds(actor, `${name}.read`) ? contract.entities.get(name) : undefined;
}

export function readableEntities(contract: Contract, actor: Actor): Entity[] {
  return [...contract.entities.keys()].flatMap((name) => readableEntity(contract, actor, name) ?? []);
}

/** Refuses in the same words whatever the name, so they tell only what the actor's own grants do. */
export function requireReadableEntity(contract: Contract, actor: Actor, name: string): Entity {
  const entity = readableEntity(contract, actor, name);
  if (entity) return entity;
  const readable = readableEntities(contract, actor).map((other) => other.name);
  throw new ServiceError(
    'forbidden',
    `This token's ${actor.kind} roles may read no entity of that name. They may read: ${readable.join(', ') || 'none'}.`,
  );
}
