/**
 * When an agent can sway a rule that reads a list of referrers. Here no input is needed to do harm: any create adds
 * to the list, any delete takes from it, and any edit can move a record to another list or out of a filter.
 */
import { nodesIn } from '../../expression/walk.js';
import { referrersRead } from '../../expression/referrers.js';
import { Inliner } from '../reach/inline.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';
import { mayBeNegative, type Anchor } from './anchors.js';
import type { Constraint } from './constraint.js';

/** For an anchor with `through`: whether the write can lengthen the list, or shorten it, as would loosen the rule. */
export function changesList(reach: Reach, path: WritePath, { use, through, constraint }: Anchor): boolean {
  if (!through || path.needsPerson) return false;
  // To go through a list, and take out what it goes through, is the action's work.
  const { forEach, target } = path.effect?.definition ?? {};
  if (forEach && (constraint.source === forEach.list || constraint.source === target)) return false;
  if (path.operation === 'delete') return use === 'absent';
  if (!path.writes.has(through.name)) return false;
  if (path.operation === 'create') return use === 'present';
  if (path.effect?.definition.unset.includes(through.name)) return use === 'absent';
  // A reference that can be set only once never leaves a list.
  return reach.decides(path, through) && (use === 'present' || !through.immutableAfterSet);
}

/**
 * Whether the write edits a referrer that another action's rule reads. What an action does to the referrers that its
 * own rules read, such as marking them refunded, is judged as any other write of a field.
 */
export function editsForOthers({ operation, action }: WritePath, { constraint }: Anchor): boolean {
  return operation === 'update' && constraint.actions.some((other) => other !== action);
}

/**
 * Whether a new referrer can only count against the agent, whatever it holds. Not so if the action also asks for
 * referrers, or acts on each: the agent would then vouch for the record that it makes.
 */
export function onlyCountsAgainst(
  reach: Reach,
  { entity, constraint, ofReferrer, sense }: Anchor,
  constraints: readonly Constraint[],
): boolean {
  // An amount that adds to a capped sum vouches for nothing.
  if (ofReferrer === 'summed' && sense === 'falls') return true;
  const isAskedFor = ({ actions, reads }: Constraint): boolean =>
    actions.some((action) => constraint.actions.includes(action)) &&
    reads.some(
      (read) =>
        read.kind === 'record' &&
        read.entity === entity.name &&
        read.through !== undefined &&
        (read.use === 'present' || mayBeNegative(reach, read.amounts)),
    );
  const actsOnEach = (name: string): boolean => {
    const action = reach.contract.actions.get(name);
    if (action?.kind !== 'named') return false;
    const inliner = new Inliner(action);
    return [...action.effects, ...action.calls]
      .flatMap(({ forEach }) => (forEach ? nodesIn(inliner.inRule(forEach.list.node)) : []))
      .some((node) => referrersRead(node)?.entity === entity.name);
  };
  return !constraints.some(isAskedFor) && !constraint.actions.some(actsOnEach);
}
