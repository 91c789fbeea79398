import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import type { Entity, Field, Move } from '../../contract/contract.js';
import { factsOf, settledValue, stepsOf, type Term } from './conditions.js';
import { isMoveFor } from './gates.js';
import type { Reach } from './reach.js';
import { supposing } from './supposing.js';
import type { WritePath } from './write-path.js';

/** Tells the parts of a condition that read one field of one record. */
export type IsRead = (part: Term) => boolean;

/** The values of an enum or a boolean that is always present. Any other field has no states. */
export function statesOf({ shape, optional }: Field): readonly Value[] {
  if (optional) return [];
  return shape.type === 'enum' ? shape.values : shape.type === 'boolean' ? [true, false] : [];
}

/** What a condition comes to while the field is in this state, if that settles it. */
export function truthIn(state: Value, condition: Term, isRead: IsRead): Value | undefined {
  const suppose = (node: Node): Value | undefined => (isRead({ ...condition, node }) ? state : undefined);
  return settledValue(supposing(condition.node, suppose));
}

export function readsField(record: Node, field: string): IsRead {
  const text = canonicalText(record);
  return ({ node }) => node.kind === 'select' && node.member === field && canonicalText(node.target) === text;
}

/** The states in which a record can be while an action runs with no person involved. `call` is the action's path. */
export function statesNeeded(reach: Reach, call: WritePath, record: Node, field: Field): Value[] {
  const isRead = readsField(record, field.name);
  const setting = settersIn(reach, call, record.type.kind === 'record' ? record.type.entity : '', field);
  // An effect's `when` sees the writes before it, so it may not be about the state in which the action began.
  const conditions = factsOf(setting.length > 0 ? { ...call, facts: [] } : call, '', '');
  // A transition guards its action, so the record must be where the action's first move starts.
  const first = setting[0]?.effect;
  const { target, when, forEach } = first?.definition ?? {};
  const isSure =
    target &&
    !when &&
    !forEach &&
    canonicalText(first?.inlined(target.node) ?? target.node) === canonicalText(record);
  const value = isSure ? first?.values.get(field.name) : undefined;
  const to = value?.kind === 'literal' ? value.value : undefined;
  return statesOf(field).filter(
    (state) =>
      (to === undefined || canMove(field, state, to)) &&
      conditions.every((each) => truthIn(state, each, isRead) !== false),
  );
}

/** The effects of the action that set the field, in order. */
function settersIn(reach: Reach, call: WritePath, entity: string, { name, bind }: Field): WritePath[] {
  return reach
    .pathsTo(entity)
    .filter(
      ({ action, role, operation }) => action === call.action && role === call.role && operation === 'update',
    )
    .filter(({ effect }) => bind !== undefined || effect?.definition.set.has(name));
}

/** The states in which an update or a delete can find its record. */
export function statesBefore(reach: Reach, path: WritePath, field: Field): Value[] {
  const { effect, writes } = path;
  const target = effect?.definition.target;
  // After another write of the action, the record is no longer in the state that the action asked for.
  const isMoved = (other: WritePath): boolean =>
    other === path
      ? effect?.definition.forEach !== undefined
      : reach.paths.indexOf(other) < reach.paths.indexOf(path);
  const states =
    target && !settersIn(reach, path, path.entity.name, field).some(isMoved)
      ? statesNeeded(reach, effect.call, effect.inlined(target.node), field)
      : statesOf(field);
  const isRead: IsRead = (part) => {
    const name = stepsOf(part)?.join('.');
    // A grant's condition holds before the write too.
    return name === `old.${field.name}` || (name === field.name && (!!part.inGrant || !writes.has(name)));
  };
  const conditions = factsOf(path, '', '').map((each) => ({ ...each, node: onPath(each.node, path) }));
  return states.filter((state) => conditions.every((each) => truthIn(state, each, isRead) !== false));
}

/** The states in which a create or an update leaves a record that was in `from`, with no person involved. */
export function statesAfter(reach: Reach, path: WritePath, field: Field, from?: Value): readonly Value[] {
  if (from !== undefined && !path.writes.has(field.name)) return [from];
  const value = field.bind?.node ?? path.effect?.values.get(field.name);
  const states = value?.kind === 'literal' ? [value.value] : statesOf(field);
  const { transitions } = field;
  if (from === undefined) return states.filter((to) => transitions?.initial?.includes(to as string) ?? true);
  const open = transitions?.moves.filter((move) => !move.approval && isMoveFor(move, reach.roles));
  return [from, ...states.filter((to) => open?.some((move) => covers(move, from, to)) ?? true)];
}

/** Whether only a person can bring a record from where this write leaves it into one of these states. */
export function isReviewed(reach: Reach, path: WritePath, field: Field, needed: readonly Value[]): boolean {
  const starts = path.operation === 'create' ? [undefined] : statesBefore(reach, path, field);
  const left = starts.flatMap((from) => statesAfter(reach, path, field, from));
  const reached = agentMovesFrom(
    reach,
    path.entity.name,
    field,
    left,
    movesOfServices(reach, path.entity, field),
  );
  return !needed.some((state) => reached.has(state));
}

/** These states, and all to which agents can bring a record from them with no person involved. */
export function agentMovesFrom(
  reach: Reach,
  entity: string,
  field: Field,
  starts: readonly Value[],
  othersMove: (from: Value, to: Value) => boolean = () => false,
): Set<Value> {
  const reached = new Set(starts);
  const updates = reach.writing(entity, field.name).filter(({ operation }) => operation === 'update');
  const steps = updates.map((update) => ({ update, before: statesBefore(reach, update, field) }));
  for (const from of reached) {
    for (const { update, before } of steps)
      if (before.includes(from)) for (const to of statesAfter(reach, update, field, from)) reached.add(to);
    for (const to of statesOf(field)) if (othersMove(from, to)) reached.add(to);
  }
  return reached;
}

/** A service moves a record on without looking at what the agent wrote in it. */
function movesOfServices(
  { contract }: Reach,
  entity: Entity,
  field: Field,
): (from: Value, to: Value) => boolean {
  const setsField = (name: string): boolean => {
    const action = contract.actions.get(name);
    const effects = action?.kind === 'named' ? action.effects : [];
    return effects.some(
      (effect) =>
        effect.entity === entity.name && effect.operation === 'update' && effect.set.has(field.name),
    );
  };
  const services = [...contract.roles.values()].filter(({ kind, grants }) => {
    const update = grants.get(`${entity.name}.update`);
    const isListed = update && (update.fields?.has(field.name) !== false || field.bind !== undefined);
    return kind === 'service' && (isListed === true || [...grants.keys()].some(setsField));
  });
  const isOpen = ({ approval, roles }: Move): boolean =>
    !approval && services.some(({ name }) => roles?.includes(name) ?? true);
  const open = field.transitions?.moves.filter(isOpen);
  return (from, to) => open?.some((move) => covers(move, from, to)) ?? services.length > 0;
}

/** A rule of an entity as it reads on this path, where the actor is an agent and `has(old)` is known. */
export function onPath(node: Node, { operation }: WritePath): Node {
  return supposing(node, (part) => {
    if (part.kind === 'has' && stepsOf({ node: part.operand })?.join() === 'old')
      return operation !== 'create';
    return undefined;
  });
}

export function canMove({ transitions }: Field, from: Value, to: Value): boolean {
  return transitions?.moves.some((move) => covers(move, from, to)) ?? true;
}

function covers({ from, to }: Move, before: Value, after: Value): boolean {
  return from.includes(before as string) && to.includes(after as string);
}
