import type { Contract, Entity, Field } from '../contract.js';
import { appliesTo } from '../limit-scope.js';
import { constraintsOn, type Constraint } from './constraints.js';
import { readsOf } from './reads.js';
import { agentRoles, canChange, canPrime, limitsByEntity, type WritePath } from './write-paths.js';

/** A stored field that constrains an agent. */
export interface Anchor {
  readonly entity: Entity;
  readonly field: Field;
  readonly constraint: Constraint;
  /** The rule reads it, or it puts what the rule reads in scope, or this other anchor is derived from it. */
  readonly because: 'read' | 'scope' | Anchor;
  /** The writes by which a change of it would reach the rule. */
  readonly paths: readonly WritePath[];
}

export interface Breach {
  readonly anchor: Anchor;
  readonly path: WritePath;
}

type Paths = ReadonlyMap<string, readonly WritePath[]>;

/** Each pair of an anchor and a path that takes it from an agent's input, once, by its shortest chain. */
export function breachesOf(contract: Contract, paths: Paths): Breach[] {
  const breaches: Breach[] = [];
  const followed = new Map<Field, Set<WritePath>>();
  const queue = directAnchors(contract, paths);
  for (const anchor of queue) {
    const { field } = anchor;
    if (field.agentWritable !== undefined) continue;
    const known = followed.get(field);
    const fresh = anchor.paths.filter((path) => !known?.has(path));
    if (known && fresh.length === 0) continue;
    followed.set(field, new Set([...(known ?? []), ...fresh]));

    const open = fresh.filter((path) => canChange(path, field) || canPrime(path, field));
    if (field.bind) queue.push(...operandsOf(anchor, open, contract, paths));
    else for (const path of open) breaches.push({ anchor, path });
  }
  return breaches;
}

function directAnchors(contract: Contract, paths: Paths): Anchor[] {
  const roles = agentRoles(contract);
  const limitsOn = limitsByEntity(contract);
  const constraints = [...contract.entities.values()].flatMap((entity) => {
    const limits = limitsOn.get(entity.name)?.filter((limit) => roles.some((role) => appliesTo(limit, role)));
    return constraintsOn(entity, paths.get(entity.name) ?? [], limits ?? []);
  });

  const read = constraints.flatMap((constraint) =>
    constraint.reads.flatMap(({ entity, field }) =>
      anchorAt(contract, paths, entity, field, { constraint, because: 'read' }),
    ),
  );
  const choosers = new Map<string, Constraint>();
  for (const constraint of constraints)
    for (const name of constraint.chooses) if (!choosers.has(name)) choosers.set(name, constraint);
  const scoping = [...choosers].flatMap(([entity, constraint]) => {
    const fields = contract.entities.get(entity)?.fields ?? new Map<string, Field>();
    return roles
      .flatMap((role) => role.grants.get(`${entity}.read`)?.when ?? [])
      .flatMap(({ node }) => [...readsOf(node, fields).own])
      .flatMap((field) => anchorAt(contract, paths, entity, field, { constraint, because: 'scope' }));
  });
  return [...read, ...scoping];
}

/** What a bound anchor is derived from. `deriving` are the paths on which its operands count. */
function operandsOf(
  anchor: Anchor,
  deriving: readonly WritePath[],
  contract: Contract,
  paths: Paths,
): Anchor[] {
  const { entity, field, constraint } = anchor;
  if (!field.bind) return [];
  const { others, own, old, taken } = readsOf(field.bind.node, entity.fields);
  const at = (entityName: string, name: string): Anchor[] =>
    anchorAt(contract, paths, entityName, name, { constraint, because: anchor });
  // Picking a record in scope is no write, unless the pick itself becomes a stored reference on the path.
  const carriesInput = ({ field: { name, shape, bind } }: Anchor): boolean =>
    shape.type !== 'reference' || bind !== undefined || (field.shape.type === 'reference' && taken.has(name));

  const siblings = [
    ...[...own].flatMap((name) => at(entity.name, name)).map((operand) => ({ ...operand, paths: deriving })),
    // An old value was stored by an earlier write, of any kind.
    ...[...old].flatMap((name) => at(entity.name, name)),
  ];
  return [...siblings.filter(carriesInput), ...others.flatMap((other) => at(other.entity, other.field))];
}

function anchorAt(
  { entities }: Contract,
  paths: Paths,
  entityName: string,
  fieldName: string,
  cause: Pick<Anchor, 'constraint' | 'because'>,
): Anchor[] {
  const entity = entities.get(entityName);
  const field = entity?.fields.get(fieldName);
  return entity && field ? [{ entity, field, ...cause, paths: paths.get(entityName) ?? [] }] : [];
}
