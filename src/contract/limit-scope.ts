import { canonicalText } from '../expression/canonical.js';
import type { Node } from '../expression/node.js';
import { childrenOf, freeVariables } from '../expression/walk.js';
import type { Contract, Entity, Field, Limit, LimitSource, Role } from './contract.js';
import { readConditionOf, type ReadCondition } from './read-condition.js';

export function appliesTo(limit: Pick<Limit, 'roles'>, role: Role): boolean {
  return limit.roles ? limit.roles.includes(role.name) : role.kind === 'agent';
}

/**
 * Whether one token always meets the same key, whatever it proposes. A field that is bound from `actor`
 * keeps its creator's value, so it qualifies only if no agent role can write to the records of others.
 */
export function isKeyedByActor(
  { entities, roles }: Pick<Contract, 'entities' | 'roles'>,
  { subject, member, per }: LimitSource,
): boolean {
  const entity = entities.get(subject);
  if (!entity) return false;
  const grantNames = [
    ...(member === 'update' || entity.fields.has(member) ? [`${subject}.update`] : []),
    ...(member === 'delete' ? [`${subject}.delete`] : []),
  ];
  const grants = [...roles.values()]
    .filter(({ kind }) => kind === 'agent')
    .flatMap((role) => grantNames.flatMap((name) => role.grants.get(name) ?? []));

  const fromActor = fieldsBoundFromActor(entity).filter((field) =>
    grants.every(({ when }) => when && pins(readConditionOf(when), field)),
  );
  const names = new Set(fromActor.map(({ name }) => name));
  return per.every(({ node }) => readsOnly(node, names));
}

function fieldsBoundFromActor({ boundFields }: Entity): Field[] {
  const names = new Set<string>();
  for (const { name, bind } of boundFields) if (bind && readsOnly(bind.node, names)) names.add(name);
  return boundFields.filter(({ name }) => names.has(name));
}

/** Whether it reads nothing but `actor` and these fields. Another record can change, so it reads none. */
function readsOnly(node: Node, fields: ReadonlySet<string>): boolean {
  const partsQualify = (part: Node): boolean => {
    if (part.kind === 'variable') return part.name !== 'record';
    if (part.kind === 'select' && part.target.kind === 'variable' && part.target.name === 'record')
      return fields.has(part.member);
    if (part.kind === 'select' && part.target.type.kind === 'record' && part.member !== 'id') return false;
    return childrenOf(part).every(partsQualify);
  };
  const isAllowed = (name: string): boolean => name === 'actor' || name === 'record' || fields.has(name);
  return [...freeVariables(node)].every(isAllowed) && partsQualify(node);
}

/** Whether the condition holds only where the field has the value that this actor would bind. */
function pins(condition: ReadCondition, field: Field): boolean {
  if (condition.kind === 'all') return condition.parts.some((part) => pins(part, field));
  if (condition.kind === 'any') return condition.parts.every((part) => pins(part, field));
  return (
    condition.kind === 'among' &&
    !condition.negated &&
    condition.column.field === field.name &&
    canonicalText(condition.operand) === field.bind?.canonical
  );
}
