import { clearedMember } from '../contract/connector.js';
import type { Contract, Field, Part, Shape, TokenKind } from '../contract/contract.js';
import { opaqueMember, opaqueOf } from '../contract/opaque.js';
import { parseJson } from '../values/parse.js';
import { isPlainDecimal } from '../values/decimal.js';
import { showInstant } from '../values/instant.js';
import { isList, isUnfit, isValues, own, type Value, type Values } from '../values/value.js';
import type { Origins, PlainParts } from '../fence/fence.js';
import { JsonNumber, type Json, type JsonObject } from '../values/json.js';
import type { StoredRecord, Finding, FindingWithValue, Particulars } from './decision.js';
import { originsIn } from './origins/origins.js';
import { plainPartsIn } from './origins/plain-parts.js';
import type { Hold } from './approval/held.js';

export interface PresentedRecord {
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: JsonObject;
  /** Absent if no field that is shown holds untrusted text. */
  readonly untrusted?: Origins;
  /** The parts of those fields that need no fence. */
  readonly plain?: PlainParts;
  /** The fields left out of `data` because an application's table holds a value there that does not fit. */
  readonly unfit?: readonly string[];
}

/** A record as the API shows it. Of an earlier version, only the fields still declared are shown. */
export function presentRecord(
  contract: Contract,
  { entity, id, version, data }: StoredRecord,
  viewer: TokenKind,
): PresentedRecord {
  const fields = contract.entities.get(entity)?.fields;
  const shown = shownFields(fields, viewer);
  const presented = presentParts(shown, data);
  const untrusted = originsIn(data, shown);
  const plain = untrusted && plainPartsIn(presented, fields, untrusted);
  const unfit = shown.filter(({ name }) => isUnfit(own(data, name))).map(({ name }) => name);
  return {
    entity,
    id,
    version,
    data: presented,
    ...(untrusted && { untrusted }),
    ...(plain && { plain }),
    ...(unfit.length > 0 && { unfit }),
  };
}

/** A record's data or an action's input. An agent is shown no sensitive field. */
export function presentFields(
  fields: ReadonlyMap<string, Field> | undefined,
  values: Values,
  viewer: TokenKind,
): JsonObject {
  return presentParts(shownFields(fields, viewer), values);
}

function shownFields(fields: ReadonlyMap<string, Field> | undefined, viewer: TokenKind): Field[] {
  const seesSensitive = viewer === 'human' || viewer === 'service';
  return [...(fields?.values() ?? [])].filter(({ sensitive }) => seesSensitive || !sensitive);
}

/** A value from an earlier version may be of another shape, and is then shown as it is stored. */
export function presentValue(shape: Shape, value: Value): Json {
  if (shape.type === 'list' && isList(value)) return value.map((item) => presentValue(shape.items, item));
  const json = opaqueOf(shape) && isValues(value) ? own(value, opaqueMember) : undefined;
  if (typeof json === 'string') return parseJson(json);
  if (shape.type === 'object' && isValues(value)) {
    const shown = presentParts(shape.fields.values(), value);
    const cleared = own(value, clearedMember);
    if (!isList(cleared)) return shown;
    return { ...shown, ...Object.fromEntries(cleared.map((name) => [name as string, null])) };
  }
  if (shape.type === 'map' && isValues(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, presentValue(shape.items, item)]),
    );
  if (typeof value !== 'string') return value;
  switch (shape.type) {
    case 'integer':
      return isPlainDecimal(value) ? new JsonNumber(value) : value;
    case 'decimal':
    case 'currency':
      return shape.precision && isPlainDecimal(value) ? withPlaces(value, shape.precision) : value;
    case 'datetime':
      return showInstant(value);
    default:
      return value;
  }
}

function presentParts(parts: Iterable<Part>, values: Values): JsonObject {
  const shown: Record<string, Json> = {};
  for (const { name, shape } of parts) {
    const value = own(values, name);
    if (value !== undefined && !isUnfit(value)) shown[name] = presentValue(shape, value);
  }
  return shown;
}

function withPlaces(number: string, places: number): string {
  const [whole = '', fraction = ''] = number.split('.');
  return `${whole}.${fraction.padEnd(places, '0')}`;
}

/** Never the offending value, its hash or its mask. Only the answer to the caller's own request has particulars. */
export function presentFinding(
  finding: Finding & Pick<FindingWithValue, 'particulars'>,
): Finding & Pick<Particulars, 'item'> {
  const { stage, rule, field, effect, message, particulars: { item, stated } = {} } = finding;
  const told = stated
    ? message.replace(stated.template, () => stated.text)
    : item
      ? `${message} (${item})`
      : message;
  return { stage, rule, field, effect, message: told, ...(item && { item }) };
}

export type AwaitedApproval = Pick<Hold, 'rule' | 'message' | 'approvers' | 'when' | 'count'>;

export function presentHold({ rule, message, approvers, when, count }: AwaitedApproval): AwaitedApproval {
  return { rule, message, approvers, ...(when && { when }), ...(count && { count }) };
}
