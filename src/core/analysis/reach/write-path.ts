import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import { operandsOfBind } from '../../contract/bind-operands.js';
import { isGated, isMoveGated } from './gates.js';
import type {
  ActionEffect,
  ConnectorOperation,
  Contract,
  Entity,
  Field,
  Grant,
  Limit,
  NamedAction,
  Operation,
  Role,
} from '../../contract/contract.js';

/** One way in which an agent writes one record, proposes a named action, or calls another system. */
export interface WritePath {
  readonly id: string;
  readonly action: string;
  readonly role: Role;
  readonly grant: Grant;
  readonly entity: Entity;
  readonly operation: Operation;
  /** The limits that any token with the role meets. */
  readonly limits: readonly Limit[];
  readonly needsPerson: boolean;
  /** The fields that it can set or change with no person involved, by input or through a `bind`. */
  readonly writes: ReadonlySet<string>;
  /** It is a call of this action, and `entity` is the input. */
  readonly named?: NamedAction;
  /** It is a write by an effect of `action`. */
  readonly effect?: EffectOrigin;
  /** The effect calls this operation, and `entity` is the operation's input. */
  readonly sends?: ConnectorOperation;
  /** What else is known to be true. */
  readonly facts?: readonly Node[];
}

/** How an effect makes a write. */
export interface EffectOrigin {
  readonly action: NamedAction;
  readonly definition: ActionEffect;
  /** The call, with the effect's `when` among its facts. */
  readonly call: WritePath;
  /** What it assigns, over the call's inputs. */
  readonly values: ReadonlyMap<string, Node>;
  /** The most writes that it makes in one call. */
  readonly repeats: number;
  /** What it assigns, in a form where `isTarget` tells a read of the record as this write finds it. */
  readonly written: ReadonlyMap<string, Node>;
  readonly isTarget: (node: Node) => boolean;
  readonly inlined: (node: Node) => Node;
}

export function effectOf({ action, definition }: EffectOrigin): string {
  return `effect ${String(action.effects.indexOf(definition) + 1)} of \`${action.name}\``;
}

/** A default on create counts as input: the agent brings it about, and it passes the rules that a sent value would. */
export function takesInput(
  { operation, grant }: Pick<WritePath, 'operation' | 'grant'>,
  field: Field,
): boolean {
  if (operation === 'delete' || field.bind) return false;
  return (
    (grant.fields?.has(field.name) ?? true) || (operation === 'create' && field.defaultValue !== undefined)
  );
}

/** The name after every dot in an expression. */
export function membersIn(node: Node): string[] {
  return [...(node.kind === 'select' ? [node.member] : []), ...childrenOf(node).flatMap(membersIn)];
}

export function writtenFields(
  entity: Entity,
  operation: Operation,
  grant: Grant,
  agents: readonly Role[],
): Set<string> {
  const written = new Set<string>();
  if (operation === 'delete') return written;
  const canMove = (field: Field): boolean =>
    operation === 'create' ||
    !(
      isSettled(entity, field) ||
      isGated(entity, operation, field.name) ||
      isMoveGated(field, operation, agents)
    );
  for (const field of entity.fields.values()) {
    if (takesInput({ operation, grant }, field) && canMove(field)) written.add(field.name);
  }
  for (const field of entity.boundFields) {
    const derivedAgain = operandsOfBind(entity, field.name).some((name) => written.has(name));
    if (operation === 'create' || (derivedAgain && canMove(field))) written.add(field.name);
  }
  return written;
}

/** Whether no update can change the field. */
export function isSettled({ draws }: Entity, { name, optional, immutableAfterSet }: Field): boolean {
  return !optional && (immutableAfterSet || draws.some(({ reference }) => reference === name));
}

export function agentRoles({ roles }: Pick<Contract, 'roles'>): Role[] {
  return [...roles.values()].filter(({ kind }) => kind === 'agent');
}
