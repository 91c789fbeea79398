import type { ConnectorOperation } from '../contract/connector.js';
import type { Entity, Field, Shape } from '../contract/contract.js';
import { Decimal } from '../expression/decimal.js';
import { showInstant } from '../expression/instant.js';
import { isNumeric } from '../expression/type.js';
import { isList, isValues, own, type Value, type Values } from '../expression/value.js';
import { proposed, sameValue, type Candidate } from './candidate.js';
import type { Proposal, StoredRecord } from './decision.js';
import type { Draft } from './draft.js';
import type { Pin } from './held.js';
import { withoutOrigins } from './origins.js';
import { agentEditedFields, isRunning } from './running-fields.js';

const dayMs = 24 * 60 * 60 * 1000;

export function pinsOf(draft: Draft): Pin {
  return draft.pins.map((pin) => pin());
}

export function pinsAgree(a: Pin | undefined, b: Pin | undefined): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  if ('is' in a || 'is' in b) return 'is' in a && 'is' in b && (a.is === b.is || a.relative === b.relative);
  return a.length === b.length && a.every((pin, index) => pinsAgree(pin, b[index]));
}

/**
 * The given fields, those that an agent could change while the approver looks, and what is derived
 * from either. Other fields may move; of a balance or history that the proposal itself moves, only the
 * change is agreed.
 */
export function pinOfCandidate(candidate: Candidate, proposal: Pick<Proposal, 'input' | 'unset'>): Pin {
  const { draft, entity, id, old } = candidate;
  const edited = agentEditedFields(draft.contract, entity);
  const writes = draft.writes.filter((write) => write.entity === entity.name && write.id === id);
  // Another write of the same record then pins it, as a change if it is running.
  const isWritten = (name: string): boolean =>
    writes.some(({ data, before }) => before && !sameValue(own(data, name), own(before, name)));
  const pinned = new Map<string, Pin>();
  for (const field of entity.fields.values()) {
    const { name, bind } = field;
    const isGiven = proposed(proposal, name) !== undefined || proposal.unset.includes(name);
    if (!bind && (isGiven || (edited.has(name) && !isWritten(name))))
      pinned.set(name, pinOfField(candidate, field));
  }
  for (const field of entity.boundFields) {
    if (!old || [...(field.bind?.variables ?? [])].some((name) => pinned.has(name)))
      pinned.set(field.name, pinOfField(candidate, field));
  }
  return [entity.name, old ? id : pinOfText(id, draft.now), [...pinned]];
}

export function pinOfDelete({ now }: Draft, { name, fields }: Entity, { id, data }: StoredRecord): Pin {
  return [name, id, pinOfValue({ type: 'object', fields }, withoutOrigins(data), now)];
}

export function pinOfCall(
  { now }: Draft,
  { name, connector, endpoint, input }: ConnectorOperation,
  args: Values,
): Pin {
  return [name, connector.url, Object.values(endpoint), pinOfValue(input, args, now)];
}

function pinOfField(candidate: Candidate, { name, shape, bind }: Field): Pin {
  const { draft, cause } = candidate;
  const [before, after] = [candidate.previous(name), candidate.get(name)];
  const node = (bind ?? cause?.effect.set.get(name)?.value)?.node;
  if (node && before !== undefined && isRunning(node, name, bind ? undefined : cause)) {
    if (isNumeric(node.type))
      return ['change', new Decimal(after as string).minus(before as string).toFixed()];
    if (isList(before) && isList(after) && sameValue(before, after.slice(0, before.length)))
      return ['added', pinOfValue(shape, after.slice(before.length), draft.now)];
  }
  return pinOfValue(shape, after, draft.now);
}

function pinOfValue(shape: Shape, value: Value | undefined, now: string): Pin {
  if (value === undefined || typeof value === 'boolean') return value ?? null;
  if (isValues(value)) {
    const names = Object.keys(value).sort();
    const shapeOf = (name: string): Shape =>
      ('items' in shape ? shape.items : 'fields' in shape ? shape.fields.get(name)?.shape : undefined) ??
      shape;
    return names.map((name) => [name, pinOfValue(shapeOf(name), own(value, name), now)]);
  }
  if (isList(value))
    return value.map((item) => pinOfValue('items' in shape ? shape.items : shape, item, now));
  if (shape.type === 'datetime') return { is: value, relative: String(Date.parse(value) - Date.parse(now)) };
  if (shape.type === 'date')
    return { is: value, relative: String(Date.parse(value) / dayMs - Math.floor(Date.parse(now) / dayMs)) };
  return shape.type === 'string' ? pinOfText(value, now) : value;
}

// No stored text holds a NUL, so the marks cannot be forged.
function pinOfText(text: string, now: string): Pin {
  return {
    is: text,
    relative: text.replaceAll(showInstant(now), '\0now').replaceAll(now.slice(0, 10), '\0today'),
  };
}
