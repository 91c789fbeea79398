import type { Contract, Entity, NamedAction } from '../contract/contract.js';
import type { Node } from '../expression/node.js';
import { childrenOf } from '../expression/walk.js';

/** Whether a new value is computed from the field's own, as a balance or a history is. */
export function isRunning(node: Node, entity: string, field: string, lets?: NamedAction['lets']): boolean {
  const seen = new Set<string>();
  const reads = (part: Node): boolean => {
    if (part.kind === 'variable' && !seen.has(part.name)) {
      seen.add(part.name);
      const definition = lets?.get(part.name);
      return definition !== undefined && reads(definition.node);
    }
    if (part.kind === 'select' && part.member === field) {
      const { target } = part;
      if (
        lets
          ? target.type.kind === 'record' && target.type.entity === entity
          : target.kind === 'variable' && target.name === 'old'
      )
        return true;
    }
    return childrenOf(part).some(reads);
  };
  return reads(node);
}

const fieldsByEntity = new WeakMap<Entity, ReadonlySet<string>>();

/** The fields that an agent can overwrite in a stored record. Running numbers are not among them. */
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

function editedBy({ effects, lets }: NamedAction, { name }: Entity): string[] {
  return effects
    .filter(({ entity, operation }) => entity === name && operation === 'update')
    .flatMap(({ set, unset }) => [
      ...unset,
      ...[...set]
        .filter(
          ([
            field,
            {
              value: { node },
            },
          ]) =>
            !(['integer', 'decimal', 'list'].includes(node.type.kind) && isRunning(node, name, field, lets)),
        )
        .map(([field]) => field),
    ]);
}
