import type { Contract, Entity } from '../contract/contract.js';
import { inspectValue } from '../decision/field-value.js';
import { own, type Values } from '../expression/value.js';

/** A stored record that a new contract would not accept. It names no value. */
export interface Unfit {
  readonly entity: string;
  readonly id: string;
  readonly reason: string;
}

export function reasonUnfit(contract: Contract, entityName: string, data: Values): string | undefined {
  const entity = contract.entities.get(entityName);
  if (!entity) return 'its entity is no longer declared';
  const undeclared = Object.keys(data).find((name) => !entity.fields.has(name));
  if (undeclared !== undefined) return `${undeclared} is set, but no longer declared`;
  for (const { name, shape, optional } of entity.fields.values()) {
    const stored = own(data, name);
    if (stored === undefined) {
      if (optional) continue;
      return `${name} is required`;
    }
    const { value, misfits } = inspectValue(shape, stored);
    if (misfits[0]) return `${name} ${misfits[0].advice}`;
    if (value !== stored) return `${name} is stored as another type`;
  }
  return undefined;
}

/** Equal for two versions of an entity that accept the same records. */
export function layoutOf(entity: Entity | undefined): string {
  const fields = entity && [...entity.fields.values()];
  return JSON.stringify(fields?.map(({ name, shape, optional }) => [name, shape, optional]) ?? null);
}

/** The reference fields whose targets the earlier version did not keep in existence. */
export function newReferences(
  previous: Entity | undefined,
  next: Entity | undefined,
): { field: string; target: string }[] {
  return [...(next?.fields.values() ?? [])].flatMap(({ name, shape }) => {
    const old = previous?.fields.get(name)?.shape;
    if (shape.type !== 'reference' || (old?.type === 'reference' && old.entity === shape.entity)) return [];
    return [{ field: name, target: shape.entity }];
  });
}
