import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { freeVariables, nodesIn } from '../../expression/walk.js';
import type { Value } from '../../values/value.js';
import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { factsOf, operands, settledValue } from '../reach/conditions.js';
import { flowOf } from '../reach/flow.js';
import { actionFrame } from '../reach/frames.js';
import { gainOf, isStamp, targetOf, usesUp } from '../reach/gains.js';
import { bodyForEveryItem } from '../reach/inline.js';
import { leavesOf } from '../reach/leaves.js';
import { added, linearOf, sidesOf } from '../reach/linear.js';
import type { Reach } from '../reach/reach.js';
import { inputsOf, type InputSource } from '../reach/sources.js';
import {
  agentMovesFrom,
  canMove,
  isReviewed,
  readsField,
  statesAfter,
  statesBefore,
  statesOf,
} from '../reach/states.js';
import { supposing } from '../reach/supposing.js';
import { membersIn, type WritePath } from '../reach/write-path.js';
import type { Constraint } from './constraint.js';

/** What keeps an action from being repeated for ever: a rule asks for something that an effect takes away. */
export interface Guard {
  /** The effect that takes it away. */
  readonly marker: WritePath;
  /** Absent: the effect deletes a record, or creates one whose id is then taken. */
  readonly field?: Field;
  /** The records for which it holds. */
  readonly records: readonly Node[];
  /** It is a count, a history or a waiting time, which the rule on it makes a tally. */
  readonly isTally?: boolean;
  /** The updates and deletes by which an agent gets it back, and the creates by which it gets another. */
  readonly refills: readonly WritePath[];
}

/** The guards that are used whenever this effect runs. One in a loop is used only if the loop has items. */
export function guardsOf(reach: Reach, path: WritePath): Guard[] {
  return reach
    .effectsOf(path)
    .filter((marker) => !marker.sends && runsWhenever(marker, path))
    .flatMap((marker): Guard[] => {
      const record = targetOf(marker);
      if (!record) return guardById(reach, marker, path);
      if (marker.operation === 'delete')
        return [{ marker, records: [record], refills: createsOf(reach, record) }];
      const fields = [...marker.entity.fields.values()].filter(({ name }) => marker.writes.has(name));
      return fields.flatMap((field) =>
        (statesOf(field).length > 0 ? guardByState : guardByValue)(reach, marker, record, field, path),
      );
    });
}

/** Whether the condition of `other` holds whenever that of `path` does. */
export function runsWhenever(other: WritePath, path: WritePath): boolean {
  const when = other.effect?.definition.when;
  if (!when || other === path) return true;
  const isUnsettled = membersIn(when.node).some((member) => path.writes.has(member));
  return when.canonical === path.effect?.definition.when?.canonical && !isUnsettled;
}

/** Where guards are all that keeps an effect from handing out an amount again, they are anchors. */
export function guardConstraints(reach: Reach, path: WritePath): Constraint[] {
  const { entity, effect, operation } = path;
  const amounts = [...entity.fields.values()].filter(
    (field) =>
      effect?.values.has(field.name) &&
      leavesOf(field).some(({ shape }) => isNumberShape(shape)) &&
      (operation === 'create' || (reach.runs(path, field.name) && !usesUp(reach, path, field.name, 'rises'))),
  );
  if (!effect || amounts.length === 0) return [];
  // A cancellation frees the guard too, but it takes back what was handed out.
  const takesBack = (write: WritePath): boolean =>
    reach
      .effectsOf(write)
      .some(
        (other) =>
          other.entity === entity &&
          (operation === 'create' || amounts.some(({ name }) => other.writes.has(name))),
      );
  const guards = guardsOf(reach, path).filter(({ marker, field }) => marker !== path || field);
  const constraints = guards.map(({ marker, field, isTally, refills }): Constraint => {
    const where = { entity: marker.entity.name };
    return {
      title: `\`${path.action}\`, which hands out an amount only once,`,
      source: (marker.effect?.call ?? marker).grant,
      actions: [path.action],
      reads: [
        field
          ? { ...where, kind: 'field', field: field.name, use: 'value' }
          : { ...where, kind: 'record', use: 'absent' },
      ],
      undoneBy:
        isTally || marker === path
          ? []
          : refills.filter((write) => write.operation !== 'create' && !takesBack(write)),
    };
  });
  return constraints.every(({ undoneBy }) => undoneBy?.length) ? constraints : [];
}

/** A create fails if its id is taken. */
function guardById(reach: Reach, marker: WritePath, path: WritePath): Guard[] {
  const id = marker.effect?.definition.target && marker.effect.inlined(marker.effect.definition.target.node);
  if (!id || !isScarce(id, path)) return [];
  const records = nodesIn(id).filter(({ type }) => type.kind === 'record');
  const deletes = reach.unattended(marker.entity.name).filter(({ operation }) => operation === 'delete');
  return [
    { marker, records, refills: [...deletes, ...records.flatMap((record) => createsOf(reach, record))] },
  ];
}

function guardByState(reach: Reach, marker: WritePath, record: Node, field: Field): Guard[] {
  const value = marker.effect?.values.get(field.name);
  if (value?.kind !== 'literal') return [];
  const isRead = readsField(record, field.name);
  const needed = statesBefore(reach, marker, field).filter(
    (state) =>
      canMove(field, state, value.value) &&
      !isRefused(marker, (node) => (isRead({ node }) ? state : undefined)),
  );
  if (needed.includes(value.value)) return [];
  const reached = agentMovesFrom(reach, marker.entity.name, field, [value.value]);
  const refills = (write: WritePath): boolean =>
    write.operation === 'create'
      ? !isReviewed(reach, write, field, needed)
      : statesBefore(reach, write, field)
          .filter((from) => reached.has(from) && !needed.includes(from))
          .some((from) => statesAfter(reach, write, field, from).some((to) => needed.includes(to)));
  const writes = new Set([...createsOf(reach, record), ...reach.writing(marker.entity.name, field.name)]);
  return [{ marker, field, records: [record], refills: [...writes].filter(refills) }];
}

/** Reads the action's rules as they will be once the effect has run often enough. */
function guardByValue(reach: Reach, marker: WritePath, record: Node, field: Field, path: WritePath): Guard[] {
  const { name, shape } = field;
  const value = marker.effect?.values.get(name);
  if (!value && !marker.effect?.definition.unset.includes(name)) return [];
  const isRead = (node: Node | undefined): boolean => !!node && readsField(record, name)({ node });
  const appended = reach.runs(marker, name) && value?.kind === 'call' ? value.args[1] : undefined;
  const items = appended?.kind === 'list' ? appended.items : [];
  const step = gainOf(reach, marker, name, 'rises');
  const drift =
    items.length > 0 || (value && isStamp(value)) ? 1 : step?.parts.size === 0 ? step.constant.cmp(0) : 0;

  const atLast = (node: Node): Value | undefined => {
    if (node.kind === 'has' && isRead(node.operand)) return value !== undefined;
    if (isRead(node)) return value?.kind === 'literal' ? value.value : undefined;
    const [a, b] = node.kind === 'call' ? node.args : [];
    if (node.kind !== 'call' || !a || !b || drift === 0) return undefined;
    if (node.name === 'in' && isRead(b))
      return (
        (isScarce(a, path) && items.some((item) => canonicalText(item) === canonicalText(a))) || undefined
      );
    const isOrdering = sidesOf(node).length > 0;
    if (!isOrdering && node.name !== '==' && node.name !== '!=') return undefined;
    const drifting = [...added(linearOf(a), linearOf(b), -1).parts.values()].find(
      ({ node: part }) =>
        isRead(part) || (part.kind === 'call' && part.name === 'size' && isRead(part.args[0])),
    );
    if (!drifting) return undefined;
    if (isOrdering) return drifting.factor.times(drift).gt(0) === node.name.startsWith('>');
    // A count leaves every number behind, and a stamp comes to equal the clock.
    return freeVariables(node).has('now') === (node.name === '==');
  };
  const hasEnd = drift !== 0 && isNumberShape(shape) && (drift > 0 ? shape.max : shape.min) !== undefined;
  if (!hasEnd && !isRefused(marker, atLast)) return [];

  const isAlike = (write: WritePath): boolean => {
    const other = write.effect?.values.get(name);
    if (drift !== 0 && usesUp(reach, write, name, drift > 0 ? 'falls' : 'rises')) return true;
    if (!value || !other) return !value && write.effect?.definition.unset.includes(name) === true;
    // Any value will do for a rule that only asks whether there is one.
    const isPresence = isRefused(marker, (node) => (node.kind === 'has' ? atLast(node) : undefined));
    return write === marker || isPresence || (drift === 0 && canonicalText(other) === canonicalText(value));
  };
  const updates = reach.writing(marker.entity.name, name).filter(({ operation }) => operation === 'update');
  const refills = [...createsOf(reach, record), ...updates.filter((write) => !isAlike(write))];
  const isTally = drift !== 0 && !field.optional;
  return [{ marker, field, records: [record], isTally, refills }];
}

/** Whether a rule of the action, or the effect's `when`, fails if some of its parts have these values. */
function isRefused({ effect }: WritePath, suppose: (part: Node) => Value | undefined): boolean {
  const conjuncts = (node: Node): Node[] =>
    operands(node, '&&').flatMap((part) =>
      part.kind === 'comprehension' && part.macro === 'all' ? conjuncts(bodyForEveryItem(part)) : [part],
    );
  if (!effect) return false;
  const { when } = effect.definition;
  return [
    ...factsOf(effect.call, '', '').map(({ node }) => node),
    ...(when ? [effect.inlined(when.node)] : []),
  ]
    .flatMap(conjuncts)
    .some((node) => settledValue(supposing(node, suppose)) === false);
}

/** Whether the agent can run out of values for a key: it makes up no part of it, unless that also picks what `path` writes. */
function isScarce(key: Node, { effect }: WritePath): boolean {
  if (!effect) return false;
  const inputsIn = (node: Node): InputSource[] => inputsOf(flowOf(node, actionFrame(effect.action)).sources);
  const picking = [...effect.values.values()]
    .flatMap(inputsIn)
    .filter(({ influence }) => influence !== 'free');
  const isMadeUp = nodesIn(key).some((node) => node.kind === 'variable' && /^(now$|[?])/.test(node.name));
  return (
    !isMadeUp &&
    inputsIn(key).every(
      ({ name, influence }) => influence !== 'free' || picking.some((each) => each.name === name),
    )
  );
}

function createsOf(reach: Reach, { type }: Node): WritePath[] {
  return type.kind === 'record'
    ? reach.unattended(type.entity).filter(({ operation }) => operation === 'create')
    : [];
}
