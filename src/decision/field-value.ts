import type { Shape } from '../contract/contract.js';
import { parseInstant } from '../expression/instant.js';
import type { Value } from '../expression/value.js';
import type { Json } from '../json/json.js';
import { misfitsOf, type Misfit } from './field-schema.js';
import { numberIn } from './number.js';

export interface Reading {
  /** Absent if no rule can be evaluated on it. */
  readonly value: Value | undefined;
  readonly misfits: readonly Misfit[];
}

export function inspectValue(shape: Shape, json: Json): Reading {
  const misfits = misfitsOf(shape, json);
  return { value: misfits.every((misfit) => misfit.usable) ? storedForm(shape, json) : undefined, misfits };
}

/** The stored form of a value, if it fits its shape. Equal values have one stored form. */
export function readValue(shape: Shape, json: Json): Value | undefined {
  const { value, misfits } = inspectValue(shape, json);
  return misfits.length === 0 ? value : undefined;
}

function storedForm(shape: Shape, json: Json): Value | undefined {
  switch (shape.type) {
    case 'integer':
    case 'decimal':
    case 'currency':
      return numberIn(json)?.toFixed();
    case 'datetime':
      return parseInstant(json as string);
    default:
      return json as string | boolean;
  }
}
