import type {
  ActionEffect,
  Contract,
  Entity,
  Field,
  Grant,
  Limit,
  NamedAction,
  Operation,
  Role,
} from '../contract.js';
import { appliesTo } from '../limit-scope.js';
import { isEffectGated } from './effect-gates.js';
import { allowsNone, capsAction, isGated, isMoveGated } from './gates.js';

/** One way in which an agent's proposal writes a record. */
export interface WritePath {
  readonly role: Role;
  /** The name of the grant. */
  readonly action: string;
  readonly grant: Grant;
  readonly entity: Entity;
  readonly operation: Operation;
  /** The limits that any token with the role meets. */
  readonly limits: readonly Limit[];
  /** Absent if the grant is for the write itself. */
  readonly by?: { readonly action: NamedAction; readonly effect: ActionEffect };
}

/** By the entity that they write. */
export type Paths = ReadonlyMap<string, readonly WritePath[]>;

/** The paths of all agent roles, since one token may hold several. */
export function agentWritePaths(contract: Contract): Paths {
  const paths = new Map([...contract.entities.keys()].map((name) => [name, [] as WritePath[]]));
  for (const role of agentRoles(contract)) {
    const limits = contract.limits.filter((limit) => appliesTo(limit, role));
    for (const [name, grant] of role.grants) {
      const action = contract.actions.get(name);
      const granted = { role, action: name, grant, limits };
      if (action?.kind === 'record')
        paths
          .get(action.entity.name)
          ?.push({ ...granted, entity: action.entity, operation: action.operation });
      if (action?.kind !== 'named') continue;
      for (const effect of action.effects) {
        const entity = contract.entities.get(effect.entity);
        const by = { action, effect };
        if (entity) paths.get(entity.name)?.push({ ...granted, entity, operation: effect.operation, by });
      }
    }
  }
  return paths;
}

export function agentRoles({ roles }: Contract): Role[] {
  return [...roles.values()].filter(({ kind }) => kind === 'agent');
}

/** Whether the write can be made, or can change this field, with no person involved. */
export function isOpen(path: WritePath, field?: string): boolean {
  return !isClosedByAction(path) && !isGated(path.entity, path.operation, field, path.limits);
}

/** Whether the path can give the field a new value, proposed or derived, with no person involved. */
export function canChange(path: WritePath, field: Field, agents: readonly Role[]): boolean {
  const { grant, entity, operation, by } = path;
  if (operation === 'delete') return false;
  const isListed = by ? by.effect.set.has(field.name) : grant.fields?.has(field.name) !== false;
  if (!field.bind && !isListed) return false;
  if (operation === 'update' && isSettled(entity, field)) return false;
  return isOpen(path, field.name) && !isMoveGated(field, operation, agents);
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

function isClosedByAction({ by, limits }: WritePath): boolean {
  if (!by) return false;
  const { action, effect } = by;
  return (
    isEffectGated(action, effect) || limits.some((limit) => capsAction(limit, action) && allowsNone(limit))
  );
}

function isSettled({ draws }: Entity, { name, bind, optional, immutableAfterSet }: Field): boolean {
  if (bind?.variables.has('actor')) return true;
  return !optional && (immutableAfterSet || draws.some(({ reference }) => reference === name));
}
