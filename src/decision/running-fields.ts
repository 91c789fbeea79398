import type { Contract, Entity, NamedAction } from '../contract/contract.js';
import { canonicalText } from '../expression/canonical.js';
import type { Node } from '../expression/node.js';
import type { Candidate } from './candidate.js';

/** Whether a new value is the field's own with something added or taken away, as a balance or a history is. */
export function isRunning(node: Node, field: string, cause: Candidate['cause']): boolean {
  const resolved = (part: Node): Node => {
    const definition = part.kind === 'variable' ? cause?.action.lets.get(part.name) : undefined;
    return definition ? resolved(definition.node) : part;
  };
  const target = cause?.effect.target;
  const record = target ? canonicalText(resolved(target.node)) : 'old';
  const isOwn = (part: Node): boolean =>
    part.kind === 'select' && part.member === field && canonicalText(resolved(part.target)) === record;

  const seen = new Set<Node>();
  const builds = (part: Node): boolean => {
    if (part.kind !== 'call' || seen.has(part)) return false;
    seen.add(part);
    const args = part.args.map(resolved);
    if (part.name === '?:') return args.slice(1).some(builds);
    const bases = part.name === '+' ? args : part.name === '-' && args.length === 2 ? args.slice(0, 1) : [];
    return bases.some((base) => isOwn(base) || builds(base));
  };
  return builds(resolved(node));
}

const fieldsByEntity = new WeakMap<Entity, ReadonlySet<string>>();

/** The fields that an agent can change in a stored record. */
export function agentEditedFields(contract: Contract, entity: Entity): ReadonlySet<string> {
  const known = fieldsByEntity.get(entity);
  if (known) return known;
  const fields = new Set<string>();
  for (const role of contract.roles.values()) {
    if (role.kind !== 'agent') continue;
    for (const [name, grant] of role.grants) {
      const action = contract.actions.get(name);
      const edited =
        action?.kind === 'named'
          ? editedBy(action, entity)
          : name === `${entity.name}.update`
            ? grant.fields
            : [];
      for (const field of edited ?? []) fields.add(field);
    }
  }
  fieldsByEntity.set(entity, fields);
  return fields;
}

function editedBy({ effects }: NamedAction, { name }: Entity): string[] {
  return effects
    .filter(({ entity, operation }) => entity === name && operation === 'update')
    .flatMap(({ set, unset }) => [...unset, ...set.keys()]);
}
