import type { Contract, Entity, Field, Grant, Limit, Operation, Role } from '../contract.js';
import { appliesTo } from '../limit-scope.js';
import { isGated } from './gates.js';

/** One way in which an agent's proposal writes a record. */
export interface WritePath {
  readonly role: Role;
  readonly action: string;
  readonly grant: Grant;
  readonly entity: Entity;
  readonly operation: Operation;
  /** The limits on this entity that any token with the role meets. */
  readonly limits: readonly Limit[];
}

/** The paths of all agent roles, since one token may hold several, by the entity that they write. */
export function agentWritePaths(contract: Contract): Map<string, WritePath[]> {
  const paths = new Map([...contract.entities.keys()].map((name) => [name, [] as WritePath[]]));
  const limitsOn = limitsByEntity(contract);
  for (const role of agentRoles(contract)) {
    for (const [name, grant] of role.grants) {
      const action = contract.actions.get(name);
      if (action?.kind !== 'record') continue;
      const { entity, operation } = action;
      const limits = limitsOn.get(entity.name)?.filter((limit) => appliesTo(limit, role)) ?? [];
      paths.get(entity.name)?.push({ role, action: name, grant, entity, operation, limits });
    }
  }
  return paths;
}

export function agentRoles({ roles }: Contract): Role[] {
  return [...roles.values()].filter(({ kind }) => kind === 'agent');
}

export function limitsByEntity({ entities, limits }: Contract): Map<string, Limit[]> {
  const found = new Map([...entities.keys()].map((name) => [name, [] as Limit[]]));
  for (const limit of limits)
    for (const name of new Set(limit.sources.map(({ subject }) => subject))) found.get(name)?.push(limit);
  return found;
}

/** Whether the path can give the field a new value, proposed or derived, with no person involved. */
export function canChange({ grant, entity, operation, limits }: WritePath, field: Field): boolean {
  if (operation === 'delete') return false;
  if (!field.bind && grant.fields?.has(field.name) === false) return false;
  if (operation === 'update' && isSettled(entity, field)) return false;
  return !isGated(entity, operation, field.name, limits);
}

/**
 * Whether an update can change an operand of a bound field while the field stays as it is, so that no
 * gate on the field sees it, and the operand takes effect when someone else changes another.
 */
export function canPrime({ entity, operation }: WritePath, field: Field): boolean {
  if (operation !== 'update' || !field.bind || isSettled(entity, field)) return false;
  const operands = [...field.bind.variables];
  return operands.length > 1 || operands.some((name) => entity.fields.get(name)?.bind);
}

function isSettled({ draws }: Entity, { name, bind, optional, immutableAfterSet }: Field): boolean {
  if (bind?.variables.has('actor')) return true;
  return !optional && (immutableAfterSet || draws.some(({ reference }) => reference === name));
}
