import type { Node } from '../../expression/node.js';
import { isGated } from '../authority/gates.js';
import { readsOf } from '../authority/reads.js';
import type { Contract, Field, Role } from '../contract.js';
import { appliesTo } from '../limit-scope.js';
import { actionPaths } from './action-paths.js';
import type { Reach } from './bound.js';
import { membersIn, writtenFields, type WritePath } from './write-path.js';

/** What agents can write under one contract, all agent roles together. */
export class AgentWrites {
  readonly roles: readonly Role[];
  readonly paths: readonly WritePath[];
  readonly #unattended = new Map<string, WritePath[]>();

  constructor(readonly contract: Contract) {
    this.roles = [...contract.roles.values()].filter(({ kind }) => kind === 'agent');
    this.paths = this.roles.flatMap((role) =>
      [...role.grants].flatMap(([name, grant]): WritePath[] => {
        const action = contract.actions.get(name);
        if (!action) return [];
        if (action.kind === 'named') return actionPaths(contract, action, role, grant);
        const { entity, operation } = action;
        const limits = contract.limits.filter((limit) => appliesTo(limit, role));
        const needsPerson = isGated(entity, operation, undefined, limits);
        const writes = needsPerson ? new Set<string>() : writtenFields(entity, operation, grant);
        return [
          { id: `${role.name} ${name}`, action: name, role, grant, entity, operation, needsPerson, writes },
        ];
      }),
    );
    for (const { name } of contract.entities.values()) this.#unattended.set(name, []);
    for (const path of this.paths) if (!path.needsPerson) this.#unattended.get(path.entity.name)?.push(path);
  }

  unattended(entity: string): readonly WritePath[] {
    return this.#unattended.get(entity) ?? [];
  }

  /** The paths that write this field with no person involved. */
  writing(entity: string, field: string): WritePath[] {
    return this.unattended(entity).filter(({ writes }) => writes.has(field));
  }

  mayCreate(entity: string): boolean {
    return (
      this.contract.entities.get(entity)?.agentWritable !== undefined ||
      this.unattended(entity).some(({ operation }) => operation === 'create')
    );
  }

  /** Whether it can create one under an id that it has a say in. */
  mayName(entity: string): boolean {
    return this.unattended(entity).some(
      ({ operation, effect }) => operation === 'create' && effect?.definition.target,
    );
  }

  mayChange(entity: string, field: string): boolean {
    const mayReplace =
      this.mayName(entity) && this.unattended(entity).some(({ operation }) => operation === 'delete');
    return (
      mayReplace ||
      this.whyWritable(entity, field) !== undefined ||
      this.writing(entity, field).some(({ operation }) => operation === 'update')
    );
  }

  /** The reason of an `agent_writable` on this field, or on anything that it is derived from. */
  whyWritable(entity: string, name: string): string | undefined {
    const seen = new Set<Field>();
    const queue = [{ entity, field: name }];
    for (const each of queue) {
      const fields = this.contract.entities.get(each.entity)?.fields;
      const field = fields?.get(each.field);
      if (!fields || !field || seen.has(field)) continue;
      if (field.agentWritable !== undefined) return field.agentWritable;
      seen.add(field);
      if (!field.bind) continue;
      const { own, old, others } = readsOf(field.bind.node, fields);
      queue.push(...[...own, ...old].map((sibling) => ({ ...each, field: sibling })), ...others);
    }
    return undefined;
  }

  field(entity: string, name: string): Field | undefined {
    return this.contract.entities.get(entity)?.fields.get(name);
  }

  /** The stored records that it can come to read: all, if it can change what decides that. */
  readReach(entity: string): Reach {
    const conditions = this.roles
      .flatMap(({ grants }) => grants.get(`${entity}.read`) ?? [])
      .map(({ when }) => when?.node);
    const open = (node: Node | undefined): boolean =>
      !node || membersIn(node).some((member) => this.mayChange(entity, member));
    if (conditions.some(open)) return 'all';
    return conditions.length > 0 && conditions.every((node) => node && namesUser(node)) ? 'user' : 'readable';
  }
}

function namesUser(node: Node): boolean {
  if (node.kind !== 'call') return false;
  if (node.name === '&&') return node.args.some(namesUser);
  const roots = node.args.map((side) =>
    side.kind === 'select' && side.target.kind === 'variable' ? `${side.target.name}.${side.member}` : '',
  );
  return (
    node.name === '==' &&
    roots.some((root) => root === 'actor.user_name' || root === 'actor.id') &&
    roots.some((root) => root.startsWith('record.'))
  );
}
