import type { Field } from '../../contract/contract.js';
import type { Reach } from '../reach/reach.js';
import { least, type Bound } from '../reach/bound.js';
import { Ceilings } from './ceiling.js';
import type { WritePath } from '../reach/write-path.js';

/** The most by which one write raises a field. Under any key, one write cannot pass a whole limit. */
export function perCall(reach: Reach, path: WritePath, field: Field): Bound {
  return least([new Ceilings(reach).ofIncrease(path, field), ...new Ceilings(reach).ofTotals(path, field)]);
}
