/**
 * `order.lines`, where `lines` is one of the entity's `referrers`, is an ordinary selection from a record. Only its
 * type tells it from a stored list of references, by naming the field `through` which each item refers back.
 */
import type { Node, Span } from './node.js';
import type { Members } from './type.js';

/** In a rule of an entity, the id of the record being written. No contract can spell it. */
export const selfVariable = '@self';

/** The records of `entity` whose `field` refers to one record of `owner`, which has them as its member `name`. */
export interface Referrers {
  readonly owner: string;
  readonly name: string;
  readonly entity: string;
  readonly field: string;
  /** An expression that reads a longer list fails. */
  readonly maxLength: number;
}

export function referrersRead(node: Node): (Referrers & { readonly target: Node }) | undefined {
  if (node.kind !== 'select') return undefined;
  const { target, type, member: name } = node;
  if (type.kind !== 'list' || type.through === undefined) return undefined;
  if (target.type.kind !== 'record' || type.element.kind !== 'record') return undefined;
  const { through: field, maxLength } = type;
  return { target, owner: target.type.entity, name, entity: type.element.entity, field, maxLength };
}

/** A rule of an entity names its record's referrers bare, as it does the fields. */
export function ownReferrers(
  name: string,
  span: Span,
  self: string | undefined,
  entities: ReadonlyMap<string, Members>,
): Node | undefined {
  const type = self === undefined ? undefined : entities.get(self)?.get(name)?.type;
  if (self === undefined || type?.kind !== 'list' || type.through === undefined) return undefined;
  const target: Node = { kind: 'variable', name: selfVariable, type: { kind: 'record', entity: self }, span };
  return { kind: 'select', target, member: name, type, span };
}
