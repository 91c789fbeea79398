import type { Entity, Shape } from '../../core/contract/contract.js';
import { referredEntities } from '../../core/contract/references.js';
import type { SplitData } from '../../core/decision/migration/migrate-record.js';
import { inspectValue } from '../../core/contract/field-value.js';
import { withoutOrigins } from '../../core/decision/origins/origins.js';
import { own } from '../../core/values/value.js';
import { canonicalJson } from '../../core/values/canonical.js';

/** A stored record that a new contract would not accept. It names no value. */
export interface Unfit {
  readonly entity: string;
  readonly id: string;
  readonly reason: string;
}

export function reasonUnfit(entity: Entity, { clear, sealed }: SplitData): string | undefined {
  if (entity.table) return 'it is kept by Countersign, and its entity would have a table instead';
  const data = { ...withoutOrigins(clear), ...sealed };
  const undeclared = Object.keys(data).find((name) => !entity.fields.has(name));
  if (undeclared !== undefined) return `${undeclared} is set, but no longer declared`;
  for (const { name, shape, optional, sensitive } of entity.fields.values()) {
    const stored = own(data, name);
    if (stored === undefined) {
      if (optional) continue;
      return `${name} is required`;
    }
    if (!sensitive && Object.hasOwn(sealed, name))
      return `${name} is stored as sensitive, and would no longer be`;
    if (sensitive && Object.hasOwn(clear, name)) return storedInTheClear(name);
    const { value, misfits } = inspectValue(shape, stored);
    if (misfits[0]) return `${name}${misfits[0].path} ${misfits[0].advice}`;
    if (value !== stored && canonicalJson(value ?? null) !== canonicalJson(stored))
      return `${name} is stored as another type`;
  }
  return undefined;
}

/** The service cannot rewrite `changes`, so such a value would stay readable in the database. */
export function storedInTheClear(field: string): string {
  return `${field} has been stored unencrypted, so it cannot become sensitive; declare a field of another name`;
}

/** Equal for two versions of an entity that accept the same records. */
export function layoutOf(entity: Entity | undefined): string {
  if (entity?.table) return 'table';
  const fields = entity && [...entity.fields.values()];
  return JSON.stringify(
    fields?.map(({ name, shape, optional, sensitive }) => [name, shape, optional, sensitive]) ?? null,
    (_key, value: unknown) => (value instanceof Map ? [...value.values()] : value),
  );
}

/** Equal for two shapes that hold references in the same places, to the same entities. */
function referenceLayoutOf(shape: Shape): string {
  if (referredEntities(shape).length === 0) return '';
  if (shape.type === 'reference') return shape.entity;
  if (shape.type !== 'object')
    return 'items' in shape ? `${shape.type}(${referenceLayoutOf(shape.items)})` : '';
  const parts = [...shape.fields.values()].filter((part) => referredEntities(part.shape).length > 0);
  return `{${parts.map((part) => `${part.name}:${referenceLayoutOf(part.shape)}`).join()}}`;
}

/** Equal for two versions of an entity whose records have the same terms. */
export function indexingOf({ indexedFields }: Entity): string {
  return indexedFields
    .map(
      ({ name, shape, sorted = false }) =>
        `${name} ${shape.type} ${String(sorted)} ${referenceLayoutOf(shape)}`,
    )
    .join();
}
