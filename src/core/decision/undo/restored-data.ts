/** Works out what a record holds once a write to it is undone, in the form that today's contract gives it. */
import type { Entity, Field } from '../../contract/contract.js';
import { readValue } from '../../contract/field-value.js';
import { nodesIn } from '../../expression/walk.js';
import type { Origin } from '../../fence/fence.js';
import { isUnfit, own, type Value, type Values } from '../../values/value.js';
import type { Draft } from '../draft.js';
import { originAmong, originOf } from '../origins/origin-flow.js';
import { holdsText, originsKey, storedOrigins } from '../origins/origins.js';
import { presentValue } from '../present.js';
import { sameValue } from '../stages/candidate.js';
import { recordedCreator } from '../stages/derive.js';

interface Versions {
  readonly before: Values;
  readonly after: Values | null;
  /** Absent if the record is deleted. */
  readonly current: Values | undefined;
}

/** What the write did not change stays as it is now, with whatever a change of contract has done to it. */
export function restoredData(
  draft: Draft,
  entity: Entity,
  { before, after, current }: Versions,
  isContractNewer: boolean,
): Values {
  const data: Record<string, Value> = {};
  const origins: Record<string, Origin> = {};
  for (const { name, defaultValue } of entity.fields.values()) {
    const earlier = own(before, name);
    const isKept =
      current && after && sameValue(earlier, own(after, name)) && !sameValue(earlier, own(current, name));
    const source = isKept ? current : before;
    const value = own(source, name) ?? (isContractNewer && !isKept ? defaultValue : undefined);
    if (value === undefined) continue;
    data[name] = value;
    const origin = own(storedOrigins(source) ?? {}, name);
    if (origin) origins[name] = origin;
  }
  if (isContractNewer)
    for (const field of entity.boundFields) rebind(draft, entity, field, before, data, origins);
  return Object.keys(origins).length > 0 ? { ...data, [originsKey]: origins } : data;
}

/**
 * A binding that is newer than the restored version is worked out from it, as a change of contract would have done.
 * So is one that reads only the record's own fields, since it may have been rewritten. Any other tells of its time.
 */
function rebind(
  draft: Draft,
  entity: Entity,
  { name, bind, shape }: Field,
  before: Values,
  data: Record<string, Value>,
  origins: Record<string, Origin>,
): void {
  if (!bind || ['now', 'old', 'conversation'].some((each) => bind.variables.has(each))) return;
  const readsElsewhere =
    bind.variables.has('actor') ||
    nodesIn(bind.node).some(
      (node) => node.kind === 'lookup' || (node.kind === 'select' && node.target.type.kind === 'record'),
    );
  if (readsElsewhere && own(before, name) !== undefined) return;
  const creator = recordedCreator(entity.boundFields, (each) => own(before, each));
  const context = {
    variable: (each: string) => (each === 'actor' ? creator : own(data, each)),
    record: (other: string, id: string) => draft.record(other, id)?.data,
  };
  const computed = bind.evaluate(context);
  const value = computed === undefined ? undefined : readValue(shape, computed);
  if (value === undefined || sameValue(value, own(data, name))) return;
  data[name] = value;
  const origin =
    holdsText(shape, value) &&
    originOf(bind.node, {
      contract: draft.contract,
      context,
      origin: (operand) => originAmong(entity.fields, { ...data, [originsKey]: origins }, operand),
    });
  if (origin) origins[name] = origin;
  else Reflect.deleteProperty(origins, name);
}

/** A field that the undo would set to something that its type does not take. */
export function misfitIn({ fields }: Entity, data: Values, current: Values | undefined): string | undefined {
  return [...fields.values()].find(({ name, shape, optional }) => {
    const value = own(data, name);
    if (current && sameValue(value, own(current, name))) return false;
    if (value === undefined) return !optional;
    return isUnfit(value) || readValue(shape, presentValue(shape, value)) === undefined;
  })?.name;
}
