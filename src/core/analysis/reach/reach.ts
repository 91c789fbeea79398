import type { Node } from '../../expression/node.js';
import { isGated, isMoveGated } from './gates.js';
import { readsOf } from './reads.js';
import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Contract, Field, Role } from '../../contract/contract.js';
import { appliesTo } from '../../contract/limit.js';
import { decidingValue } from './effect-sources.js';
import { flowOf } from './flow.js';
import { entityFrame } from './frames.js';
import { inputsOf, type InputSource } from './sources.js';
import { runningChange } from './running.js';
import { actionPaths } from './action-paths.js';
import type { Extent } from './bound.js';
import { agentRoles, isSettled, membersIn, writtenFields, type WritePath } from './write-path.js';

const reachByContract = new WeakMap<Contract, Reach>();

export function reachOf(contract: Contract): Reach {
  const reach = reachByContract.get(contract) ?? new Reach(contract);
  reachByContract.set(contract, reach);
  return reach;
}

/**
 * What agents can reach under one contract, all agent roles together, since one token may hold several.
 *
 * Each grant, each effect and each call is a `WritePath`. The anchor check, exposure and approvals ask
 * this model about them, and work nothing out for themselves:
 *
 *     reachOf(contract).canSet('wallet', 'balance'); // false if agents only ever subtract from it
 */
export class Reach {
  readonly roles: readonly Role[];
  readonly paths: readonly WritePath[];
  readonly #authored = new Map<Field, boolean>();
  readonly #byEntity = new Map<string, WritePath[]>();
  readonly #unattended = new Map<string, WritePath[]>();
  readonly #effects = new Map<string, WritePath[]>();

  constructor(readonly contract: Contract) {
    this.roles = agentRoles(contract);
    this.paths = this.roles.flatMap((role) =>
      [...role.grants].flatMap(([name, grant]): WritePath[] => {
        const action = contract.actions.get(name);
        if (!action) return [];
        if (action.kind === 'named') return actionPaths(contract, action, role, grant);
        const { entity, operation } = action;
        const limits = contract.limits.filter((limit) => appliesTo(limit, role));
        const needsPerson = isGated(entity, operation, undefined, limits);
        const writes = needsPerson ? new Set<string>() : writtenFields(entity, operation, grant, this.roles);
        return [
          {
            id: `${role.name} ${name}`,
            action: name,
            role,
            limits,
            grant,
            entity,
            operation,
            needsPerson,
            writes,
          },
        ];
      }),
    );
    for (const { name } of contract.entities.values()) this.#byEntity.set(name, []);
    for (const path of this.paths) this.#byEntity.get(path.entity.name)?.push(path);
    for (const path of this.paths.filter(({ effect, needsPerson }) => effect && !needsPerson))
      this.#effects.set(`${path.role.name} ${path.action}`, [...this.effectsOf(path), path]);
    for (const [name, paths] of this.#byEntity)
      this.#unattended.set(
        name,
        paths.filter(({ needsPerson }) => !needsPerson),
      );
  }

  /** Every path that writes the entity, with a person or without. */
  pathsTo(entity: string): readonly WritePath[] {
    return this.#byEntity.get(entity) ?? [];
  }

  unattended(entity: string): readonly WritePath[] {
    return this.#unattended.get(entity) ?? [];
  }

  /** The effects and calls, in order, that need no person in the action of which this path is an effect. */
  effectsOf({ effect, role }: WritePath): readonly WritePath[] {
    return (effect && this.#effects.get(`${role.name} ${effect.action.name}`)) ?? [];
  }

  /** The paths that write this field with no person involved. */
  writing(entity: string, field: string): WritePath[] {
    return this.unattended(entity).filter(({ writes }) => writes.has(field));
  }

  /** Whether the path has a say in the field's value. A create has none where a gate leaves it one value. */
  decides({ entity, operation, writes }: WritePath, field: Field): boolean {
    if (!writes.has(field.name)) return false;
    return !isGated(entity, operation, field.name) && !isMoveGated(field, operation, this.roles);
  }

  /**
   * Whether an update can change an operand of a bound field while the field stays as it is, so that no
   * gate on the field sees it, and the operand takes effect when someone else changes another.
   */
  primes({ entity, operation }: WritePath, field: Field): boolean {
    if (operation !== 'update' || !field.bind || isSettled(entity, field)) return false;
    const operands = [...field.bind.variables];
    return operands.length > 1 || operands.some((name) => entity.fields.get(name)?.bind);
  }

  /** Whether the path only adds to the field's stored value, or takes from it. */
  runs({ entity, operation, effect }: WritePath, field: string): boolean {
    const bind = entity.fields.get(field)?.bind;
    const value = bind ?? effect?.definition.set.get(field)?.value;
    if (!value || operation !== 'update') return false;
    const by = bind ? undefined : effect && { action: effect.action, effect: effect.definition };
    return runningChange(value.node, field, by) !== undefined;
  }

  /** Whether an agent alone can give a stored record's field a value other than by a running change. */
  canSet(entity: string, field: string): boolean {
    const overwrites = (path: WritePath): boolean => path.operation === 'update' && !this.runs(path, field);
    return this.mayReplace(entity) || this.writing(entity, field).some(overwrites);
  }

  /** Whether an agent's proposal can change a stored record's field in any way, with a person or without. */
  canChange(entity: string, field: string): boolean {
    const paths = this.pathsTo(entity);
    const [first] = paths;
    if (!first) return false;
    const names = new Set([field]);
    for (const name of names) for (const operand of operandsOfBind(first.entity, name)) names.add(operand);
    const updates = ({ operation, grant }: WritePath): boolean =>
      operation === 'update' && [...names].some((name) => grant.fields?.has(name) ?? true);
    return paths.some(updates) || this.canReplace(entity);
  }

  /** As `mayReplace`, with a person or without. */
  canReplace(entity: string): boolean {
    return this.pathsTo(entity).some(namesRecord) && this.pathsTo(entity).some(isDelete);
  }

  /** Whether the field holds an agent's own input from the start, in records that the agent creates. */
  authors(entity: string, name: string): boolean {
    const field = this.field(entity, name);
    if (!field) return false;
    // Bound fields can share operands many times over.
    const answer = this.#authored.get(field) ?? this.#isAuthored(entity, field);
    this.#authored.set(field, answer);
    return answer;
  }

  #isAuthored(entity: string, field: Field): boolean {
    const paths = this.unattended(entity).filter((path) => path.operation === 'create');
    const isFree = ({ influence, old }: InputSource): boolean => influence === 'free' && !old;
    const [first] = paths;
    if (field.bind && first) {
      const operands = inputsOf(flowOf(field.bind.node, entityFrame(first.entity)).sources).filter(isFree);
      return operands.some((operand) => this.authors(entity, operand.name));
    }
    const isChosen = (input: InputSource): boolean =>
      isFree(input) || (input.influence === 'picked' && field.shape.type === 'reference');
    return paths.some((path) => {
      const { effect } = path;
      if (!this.decides(path, field)) return false;
      const parts = effect && decidingValue(effect.action, effect.definition, field.name);
      return !parts || parts.some(({ sources }) => inputsOf(sources).some(isChosen));
    });
  }

  mayCreate(entity: string): boolean {
    return (
      this.contract.entities.get(entity)?.agentWritable !== undefined ||
      this.unattended(entity).some(({ operation }) => operation === 'create')
    );
  }

  /** Whether it can create one under an id that it has a say in. */
  mayName(entity: string): boolean {
    return this.unattended(entity).some(namesRecord);
  }

  /** Whether it can delete a record and make another under the same id. */
  mayReplace(entity: string): boolean {
    return this.mayName(entity) && this.unattended(entity).some(isDelete);
  }

  mayChange(entity: string, field: string): boolean {
    return (
      this.mayReplace(entity) ||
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
  readExtent(entity: string): Extent {
    const conditions = this.roles
      .flatMap(({ grants }) => grants.get(`${entity}.read`) ?? [])
      .map(({ when }) => when?.node);
    const open = (node: Node | undefined): boolean =>
      !node || membersIn(node).some((member) => this.mayChange(entity, member));
    if (conditions.some(open)) return 'all';
    return conditions.length > 0 && conditions.every((node) => node && namesUser(node)) ? 'user' : 'readable';
  }
}

/** An agent's own proposal never chooses the id of a new record. */
function namesRecord({ operation, effect }: WritePath): boolean {
  return operation === 'create' && effect?.definition.target !== undefined;
}

function isDelete({ operation }: WritePath): boolean {
  return operation === 'delete';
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
