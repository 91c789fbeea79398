import type { Shape } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { waiverFor, type WriteDirection } from '../../contract/waiver.js';
import { canonicalJson } from '../../values/canonical.js';
import { compareNumbers } from '../../expression/compare.js';
import { isList, type Value } from '../../values/value.js';
import type { Candidate } from './candidate.js';
import { readValue } from '../../contract/field-value.js';

/** Holds an agent's update to the `direction` of each field's `agent_writable`, whether or not a person approves it. */
export function checkDirections(candidate: Candidate): void {
  const { draft, entity, old } = candidate;
  if (!old || draft.actor.kind !== 'agent' || !draft.action) return;
  for (const field of entity.fields.values()) {
    const { name, shape } = field;
    const direction = waiverFor(field, draft.action.name)?.direction;
    if (!direction || !candidate.changed(name)) continue;
    const [from, to] = [candidate.previous(name), candidate.get(name)];
    const [low, high] = direction === 'up' ? [from, to] : [to, from];
    if (low !== undefined && high !== undefined && isBelow(shape, low, high)) continue;
    const message = `This action may only ${wording(shape, direction)} the ${entity.name}'s ${name}.`;
    candidate.findings.deny('check', { rule: 'agent_writable', field: name, value: to, message });
  }
}

/** A stored value that is not of the field's type is neither above nor below another. */
function isBelow(shape: Shape, low: Value, high: Value): boolean {
  if (shape.type === 'list') return isList(low) && isList(high) && isWithin(low, high);
  if (shape.type === 'boolean') return low === false && high === true;
  const unbounded = isNumberShape(shape) ? ({ type: 'decimal' } as const) : shape;
  const [a, b] = [readValue(unbounded, low), readValue(unbounded, high)];
  if (typeof a !== 'string' || typeof b !== 'string') return false;
  return isNumberShape(shape) ? compareNumbers(a, b) <= 0 : a <= b;
}

/** Whether taking items out of `whole` leaves `part`. */
function isWithin(part: readonly Value[], whole: readonly Value[]): boolean {
  const sought = part.map((item) => canonicalJson(item));
  let found = 0;
  for (const item of whole) if (canonicalJson(item) === sought[found]) found += 1;
  return found === part.length;
}

function wording({ type }: Shape, direction: WriteDirection): string {
  const [up, down] =
    type === 'list'
      ? ['add items to', 'remove items from']
      : type === 'boolean'
        ? ['turn on', 'turn off']
        : type === 'date' || type === 'datetime'
          ? ['postpone', 'bring forward']
          : ['raise', 'lower'];
  return direction === 'up' ? up : down;
}
