import type { Contract, Shape } from '../contract/contract.js';
import { isPlainDecimal } from '../expression/decimal.js';
import { showInstant } from '../expression/instant.js';
import { own, type Value } from '../expression/value.js';
import { JsonNumber, type Json, type JsonObject } from '../json/json.js';
import type { StoredRecord } from './decision.js';

export interface PresentedRecord {
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: JsonObject;
}

/** A record as the API shows it. Of an earlier version, only the fields still declared are shown. */
export function presentRecord(
  contract: Contract,
  { entity, id, version, data }: StoredRecord,
): PresentedRecord {
  const shown: Record<string, Json> = {};
  for (const { name, shape } of contract.entities.get(entity)?.fields.values() ?? []) {
    const value = own(data, name);
    if (value !== undefined) shown[name] = presentValue(shape, value);
  }
  return { entity, id, version, data: shown };
}

export function presentValue(shape: Shape, value: Value): Json {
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

function withPlaces(number: string, places: number): string {
  const [whole = '', fraction = ''] = number.split('.');
  return `${whole}.${fraction.padEnd(places, '0')}`;
}
