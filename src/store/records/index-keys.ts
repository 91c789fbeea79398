import type { Entity, Shape } from '../../core/contract/contract.js';
import type { Scope } from '../../core/decision/state/scope.js';
import { textTerm } from '../../core/decision/state/term.js';
import { storable } from './scope-sql.js';

/** Index entries that between them lead to every record in a scope, and perhaps to others. */
export interface IndexKeys {
  readonly ids: readonly string[];
  readonly terms: readonly string[];
  /** A rank, not a count: how many records are likely to share the broadest of these entries. */
  readonly breadth: number;
}

const idBreadth = 0;
const usualBreadth = 2;
const breadths: Partial<Record<Shape['type'], number>> = { reference: 1, date: 3, enum: 4, boolean: 5 };

/** `undefined` if some record in the scope can only be found by reading through the entity. */
export function indexKeysOf(entity: Entity, scope: Scope): IndexKeys | undefined {
  if (typeof scope === 'boolean') return scope ? undefined : { ids: [], terms: [], breadth: idBreadth };
  if ('parts' in scope) {
    const parts = scope.parts.flatMap((part) => indexKeysOf(entity, part) ?? []);
    if (scope.kind === 'all') return parts.sort((a, b) => a.breadth - b.breadth)[0];
    return parts.length === scope.parts.length ? union(parts) : undefined;
  }
  if (scope.kind !== 'among' || scope.negated) return undefined;

  const values = storable(scope.values);
  if (scope.column.field === 'id') return { ids: values, terms: [], breadth: idBreadth };
  const field = entity.indexedFields.find(({ name }) => name === scope.column.field);
  if (!field) return undefined;
  const terms = values.map((value) => textTerm(entity.name, field.name, value));
  return { ids: [], terms, breadth: breadths[field.shape.type] ?? usualBreadth };
}

function union(parts: readonly IndexKeys[]): IndexKeys {
  return {
    ids: [...new Set(parts.flatMap(({ ids }) => ids))],
    terms: [...new Set(parts.flatMap(({ terms }) => terms))],
    breadth: Math.max(...parts.map(({ breadth }) => breadth)),
  };
}
