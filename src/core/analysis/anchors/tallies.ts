import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import type { Field } from '../../contract/contract.js';
import { decidingValue, type EffectPart } from '../reach/effect-sources.js';
import type { Reach } from '../reach/reach.js';
import { inputsOf } from '../reach/sources.js';
import { movesOf, tightens } from '../reach/steps.js';
import { usedUpBy } from '../reach/used-up.js';
import type { WritePath } from '../reach/write-path.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Anchor } from './anchors.js';

// A tally is an anchor that the agent's own actions use up, such as `spent` or `balance`. The rule holds
// only while the tally remembers them, so even a write that takes no input can defeat it.

/**
 * Whether an effect defeats the rule just by being repeated: it gives back what was used of a tally, or
 * raises a cap each time. An amount that another record holds may be added.
 */
export function renews(reach: Reach, path: WritePath, anchor: Anchor, parts: readonly EffectPart[]): boolean {
  const { entity, field, sense } = anchor;
  if (!field || !path.effect || sense === 'presence') return false;
  const uses = reach
    .writing(entity.name, field.name)
    .filter((use) => reach.runs(use, field.name) && (!sense || tightens(reach, use, field.name, sense)));
  if (!reach.runs(path, field.name)) {
    const isReplaced = path.effect.definition.target !== undefined && reach.mayReplace(entity.name);
    return uses.length > 0 && (path.operation === 'update' || isReplaced);
  }
  const isRefund = parts.some(({ sources }) =>
    sources.some((source) => source.kind === 'field' && source.entity !== entity.name),
  );
  if (isRefund || uses.includes(path)) return false;
  // Counting down again, as a cancellation does, undoes a count but not an amount that the agent chose.
  if (uses.length > 0) return uses.some((use) => takesInput(use, field));
  const isSerialNumber = field.shape.type === 'integer' && anchor.constraint.isValue === true;
  return !isSerialNumber && usedUpBy(reach, path.effect.call).length === 0;
}

/** Whether the action always takes from one record what this effect adds to another, and cannot take without end. */
export function isTransfer(reach: Reach, path: WritePath, { field, sense, constraint }: Anchor): boolean {
  if (!field || !isNumberShape(field.shape) || (sense !== 'rises' && sense !== 'falls')) return false;
  const end = sense === 'rises' ? field.shape.min : field.shape.max;
  if (path.operation !== 'update' || path.effect?.definition.forEach) return false;
  if (end === undefined && !constraint.actions.includes(path.action)) return false;
  const [gain, loss] =
    sense === 'rises' ? (['increase', 'decrease'] as const) : (['decrease', 'increase'] as const);
  const moving = reach
    .writing(path.entity.name, field.name)
    .filter(({ action, role }) => action === path.action && role === path.role);
  const [taking, ...others] = moving.filter((other) => other !== path);
  const { when, forEach } = taking?.effect?.definition ?? {};
  if (!taking || others.length > 0 || when || forEach || !tightens(reach, taking, field.name, sense))
    return false;
  const [given, taken] = [movesOf(reach, path, field.name, gain), movesOf(reach, taking, field.name, loss)];
  const debit = taking.effect?.written.get(field.name);
  return (
    debit?.kind === 'call' &&
    debit.name !== '?:' &&
    !!given &&
    !!taken &&
    given.every((step) => taken.some((each) => canonicalText(each) === canonicalText(step)))
  );
}

/**
 * Whether a create only writes down an amount that the same action moves: draws, sends, or adds to or takes
 * from a record. Paying that amount back gives the agent nothing. With `tally`, it must have been taken from that.
 */
export function isReceipt(reach: Reach, write: WritePath, { name }: Field, tally?: Anchor): boolean {
  if (write.operation !== 'create') return false;
  if (!tally && write.entity.draws.some(({ field }) => field === name)) return true;
  const value = write.effect?.values.get(name);
  if (!value || !isNumeric(value.type) || write.effect?.definition.forEach) return false;
  const text = canonicalText(value);
  const amountsOf = (path: WritePath): readonly Node[] => {
    if (path.sends) return tally ? [] : [...(path.effect?.values.values() ?? [])];
    return [...path.writes].flatMap((field) => {
      const isTally = path.entity === tally?.entity && field === tally.field?.name;
      if (!reach.runs(path, field) || (tally && !(isTally && tightens(reach, path, field, tally.sense))))
        return [];
      return (['increase', 'decrease'] as const).flatMap((way) => movesOf(reach, path, field, way) ?? []);
    });
  };
  return reach.paths
    .filter(
      ({ action, effect }) =>
        action === write.action && effect && !effect.definition.when && !effect.definition.forEach,
    )
    .some((path) => amountsOf(path).some((amount) => canonicalText(amount) === text));
}

function takesInput({ effect }: WritePath, { name }: Field): boolean {
  const parts = effect ? decidingValue(effect.action, effect.definition, name) : [];
  return parts.some(({ sources }) => inputsOf(sources).some(({ sway }) => sway === 'free'));
}
