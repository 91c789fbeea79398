import { canonicalText } from '../expression/canonical.js';
import type { Node } from '../expression/node.js';
import { childrenOf, freeVariables } from '../expression/walk.js';
import type { Contract, Entity, Field, Limit, LimitSource, Role } from './contract.js';
import { readConditionOf, type ReadCondition } from './read-condition.js';

export function appliesTo(limit: Pick<Limit, 'roles'>, role: Role): boolean {
  return limit.roles ? limit.roles.includes(role.name) : role.kind === 'agent';
}

/** As the contract spells it, such as `payment.amount`. */
export function nameOfSource({ subject, member }: Pick<LimitSource, 'subject' | 'member'>): string {
  return member ? `${subject}.${member}` : subject;
}

/**
 * Whether one token always meets the same key, whatever it proposes. A field that is bound from `actor`
 * keeps its creator's value, so it qualifies only if no agent role can write to the records of others.
 */
export function isKeyedByActor(
  { entities, roles, actions }: Pick<Contract, 'entities' | 'roles' | 'actions'>,
  { subject, member, per }: LimitSource,
): boolean {
  const keyReadsOnly = (fields: readonly Field[], whole: string): boolean => {
    const names = new Set(fields.map(({ name }) => name));
    return per.every(({ node }) => readsOnly(node, names, whole));
  };
  const action = actions.get(subject);
  if (action?.kind === 'named') return keyReadsOnly(fieldsBoundFromActor(action.input), 'input');

  const entity = entities.get(subject);
  if (!entity) return false;
  const changes = [
    ...(member === 'update' || entity.fields.has(member) ? ['update'] : []),
    ...(member === 'delete' ? ['delete'] : []),
  ];
  const agents = [...roles.values()].filter(({ kind }) => kind === 'agent');
  const grants = agents.flatMap((role) =>
    changes.flatMap((change) => role.grants.get(`${subject}.${change}`) ?? []),
  );
  // An effect needs no grant, so it may change records that someone else created.
  const isChangedByEffect = [...actions.values()].some(
    (each) =>
      each.kind === 'named' &&
      agents.some((role) => role.grants.has(each.name)) &&
      each.effects.some((effect) => effect.entity === subject && changes.includes(effect.operation)),
  );
  const ownFields = fieldsBoundFromActor(entity).filter(
    (field) =>
      !isChangedByEffect &&
      grants.every(({ when }) => when && requiresOwnValue(readConditionOf(when), field)),
  );
  return keyReadsOnly(ownFields, 'record');
}

function fieldsBoundFromActor({ boundFields }: Entity): Field[] {
  const names = new Set<string>();
  for (const { name, bind } of boundFields) if (bind && readsOnly(bind.node, names)) names.add(name);
  return boundFields.filter(({ name }) => names.has(name));
}

/**
 * Whether it reads nothing but `actor` and these fields, by name or as members of `whole`. Another
 * record can change, or come to exist, so it reads none.
 */
function readsOnly(node: Node, fields: ReadonlySet<string>, whole?: string): boolean {
  const partsQualify = (part: Node): boolean => {
    if (part.kind === 'variable') return part.name !== whole;
    if (part.kind === 'select' && part.target.kind === 'variable' && part.target.name === whole)
      return fields.has(part.member);
    if (part.kind === 'select' && part.target.type.kind === 'record' && part.member !== 'id') return false;
    if (part.kind === 'has' && part.operand.kind === 'lookup') return false;
    return childrenOf(part).every(partsQualify);
  };
  const isAllowed = (name: string): boolean => name === 'actor' || name === whole || fields.has(name);
  return [...freeVariables(node)].every(isAllowed) && partsQualify(node);
}

/** Whether the condition holds only where the field has the value that this actor would bind. */
function requiresOwnValue(condition: ReadCondition, field: Field): boolean {
  if (condition.kind === 'all') return condition.parts.some((part) => requiresOwnValue(part, field));
  if (condition.kind === 'any') return condition.parts.every((part) => requiresOwnValue(part, field));
  return (
    condition.kind === 'among' &&
    !condition.negated &&
    condition.column.field === field.name &&
    canonicalText(condition.operand) === field.bind?.canonical
  );
}
