import type { Entity, Shape } from '../contract/contract.js';
import { typeOfShape } from '../contract/shape-type.js';
import type { StoredRecord } from '../decision/decision.js';
import { withoutOrigins } from '../decision/origins/origins.js';
import { sameValue } from '../expression/compare.js';
import { showInstant } from '../values/instant.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import type { FieldValues } from './test-case.js';

export interface Difference {
  /** As in `outcome` or `payment p1: amount`. */
  readonly subject: string;
  readonly expected: string;
  readonly actual: string;
}

export function compareRecord(
  entity: Entity,
  id: string,
  expected: FieldValues | 'absent',
  record: StoredRecord | undefined,
): Difference[] {
  const subject = `${entity.name} ${id}`;
  if (expected !== 'absent' && record) return compareFields(subject, entity, expected, record);
  if (expected === 'absent' && !record) return [];
  return [
    {
      subject,
      expected: expected === 'absent' ? expected : showFields(entity, expected),
      actual: record ? showFields(entity, Object.entries(withoutOrigins(record.data))) : 'absent',
    },
  ];
}

type Made = Pick<StoredRecord, 'data'>;

export function hasFields(entity: Entity, expected: FieldValues, made: Made): boolean {
  return compareFields('', entity, expected, made).length === 0;
}

/** A call is compared as a new record of its operation's input. */
export function compareCreated(
  noun: 'record' | 'call',
  entity: Entity,
  expected: readonly FieldValues[],
  records: readonly Made[],
): Difference[] {
  const subject = `${noun === 'call' ? 'call to' : 'created'} ${entity.name}`;
  const partners = new Map<Made, FieldValues>();
  // A loose expectation may take the record that a stricter one needs, so it can be asked to move on.
  const pair = (fields: FieldValues, tried: Set<Made>): boolean =>
    records.some((record) => {
      if (tried.has(record) || !hasFields(entity, fields, record)) return false;
      tried.add(record);
      const rival = partners.get(record);
      if (rival && !pair(rival, tried)) return false;
      partners.set(record, fields);
      return true;
    });
  const missing = expected.filter((fields) => !pair(fields, new Set()));
  const extra = records.filter((record) => !partners.has(record));
  return Array.from({ length: Math.max(missing.length, extra.length) }).flatMap((_, index) => {
    const [fields, record] = [missing[index], extra[index]];
    if (fields && record) return compareFields(subject, entity, fields, record);
    return {
      subject,
      expected: fields ? showFields(entity, fields) : `no such ${noun}`,
      actual: record ? showFields(entity, Object.entries(withoutOrigins(record.data))) : `no such ${noun}`,
    };
  });
}

function compareFields(subject: string, entity: Entity, expected: FieldValues, { data }: Made): Difference[] {
  return [...expected].flatMap(([name, value]) => {
    const shape = entity.fields.get(name)?.shape;
    const actual = own(data, name);
    if (shape && sameValue(typeOfShape(shape), value, actual)) return [];
    return { subject: `${subject}: ${name}`, expected: show(shape, value), actual: show(shape, actual) };
  });
}

function showFields(
  owner: Pick<Entity, 'fields'>,
  fields: Iterable<readonly [string, Value | undefined]>,
): string {
  return braced([...fields].map(([name, value]) => `${name}: ${show(owner.fields.get(name)?.shape, value)}`));
}

/** As it would be written in a test. */
function show(shape: Shape | undefined, value: Value | undefined): string {
  const items = shape && 'items' in shape ? shape.items : undefined;
  const parts = shape?.type === 'object' ? shape.fields : undefined;
  if (value === undefined) return 'null';
  if (isList(value)) return `[${value.map((item) => show(items, item)).join(', ')}]`;
  if (isValues(value))
    return braced(
      Object.keys(value)
        .sort()
        .map((name) => `${name}: ${show(items ?? parts?.get(name)?.shape, value[name])}`),
    );
  if (shape?.type === 'string') return JSON.stringify(value);
  return shape?.type === 'datetime' ? showInstant(String(value)) : String(value);
}

function braced(members: readonly string[]): string {
  return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
}
