import type { Node } from '../../expression/node.js';
import { nodesIn } from '../../expression/walk.js';
import { canonicalText } from '../../expression/canonical.js';
import type { Field } from '../../contract/contract.js';
import type { Term } from '../reach/conditions.js';
import type { Reach } from '../reach/reach.js';
import type { Source } from '../reach/sources.js';
import {
  isReviewed,
  readsField,
  statesAfter,
  statesBefore,
  statesNeeded,
  statesOf,
  truthIn,
  type IsRead,
} from '../reach/states.js';
import type { WritePath } from '../reach/write-path.js';

/** A rule that holds an agent back, and what it relies on. */
export interface Constraint {
  /** Such as "The check `small` of `payment`". */
  readonly title: string;
  /** Its key in `Report.places`. */
  readonly source: object;
  /** The proposals that it holds back, by name. */
  readonly actions: readonly string[];
  readonly reads: readonly Source[];
  /** What must be true, if it is a condition. `isOwn`: it is read as a rule on the record that is written. */
  readonly condition?: Term & { readonly isOwn?: true };
  /** True only if this write of a field that it reads provably cannot loosen it. */
  readonly ignores?: (write: WritePath, field: Field) => boolean;
  /** It gives a value, where other rules are conditions. */
  readonly isValue?: boolean;
  /** It is the `min` or `max` of a type. Moving an amount back within those bounds is ordinary bookkeeping. */
  readonly byType?: true;
  /** It lets an action run only once, and these writes, and no others, let it run again. */
  readonly undoneBy?: readonly WritePath[];
}

/**
 * For an expression of an action, over its inputs: the writes that a person must look at before the action
 * can use them, and those that only move a state out of the condition's favour.
 */
export function ignoredByAction(
  reach: Reach,
  call: WritePath,
  node: Node,
): NonNullable<Constraint['ignores']> {
  return (write, field) => {
    const [record, ...others] = recordsRead(node, write.entity.name, field.name);
    if (!record || others.length > 0 || write.needsPerson) return false;
    if (keepsOut(reach, write, field, { node }, readsField(record, field.name))) return true;
    return [...write.entity.fields.values()].some((state) => {
      if (statesOf(state).length === 0) return false;
      const needed = statesNeeded(reach, call, record, state);
      return needed.length < statesOf(state).length && isReviewed(reach, write, state, needed);
    });
  };
}

/** Whether the write never moves a state from where the condition may fail to where it may hold. */
export function keepsOut(
  reach: Reach,
  write: WritePath,
  field: Field,
  condition: Term,
  isRead: IsRead,
): boolean {
  const states = statesOf(field);
  if (states.length === 0 || condition.node.type.kind !== 'boolean') return false;
  const truths = new Map(states.map((state) => [state, truthIn(state, condition, isRead)]));
  const starts = write.operation === 'create' ? [undefined] : statesBefore(reach, write, field);
  return starts.every(
    (from) =>
      (from !== undefined && truths.get(from) === true) ||
      statesAfter(reach, write, field, from).every((to) => to === from || truths.get(to) === false),
  );
}

/** The distinct records of an entity in which the expression reads this field. */
function recordsRead(root: Node, entity: string, field: string): Node[] {
  const found = new Map<string, Node>();
  for (const node of nodesIn(root)) {
    const type = node.kind === 'select' && node.member === field ? node.target.type : undefined;
    if (node.kind === 'select' && type?.kind === 'record' && type.entity === entity)
      found.set(canonicalText(node.target), node.target);
  }
  return [...found.values()];
}
