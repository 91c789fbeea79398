import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from '../reach/reach.js';
import { widestControl, inputControlOf } from './control.js';
import type { Amount, InputExposure } from './exposure-report.js';
import { isNested, labelOf, leavesOf } from '../reach/leaves.js';
import type { Measure } from './measure.js';
import type { WritePath } from '../reach/write-path.js';

export function inputExposure(reach: Reach, paths: readonly WritePath[], field: Field): InputExposure {
  const of = (each: Field): InputExposure => ({
    name: labelOf(each),
    ...widestControl(paths.map((path) => inputControlOf(reach, path, each))),
  });
  return isNested(field.shape) && !field.bind ? { ...of(field), parts: leavesOf(field).map(of) } : of(field);
}

export function amountOf(field: string, { shape }: Field, kind: Amount['kind'], measure: Measure): Amount {
  const currency = isNumberShape(shape) ? shape.currency : undefined;
  return { field, kind, ...(currency === undefined ? {} : { currency }), ...measure };
}
