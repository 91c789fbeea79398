import type { Contract } from '../../contract/contract.js';
import { reachOf } from '../reach/reach.js';
import { mayBeNegative } from './anchors.js';
import type { Constraint } from './constraint.js';
import { constraintsOf } from './constraints.js';

const knownConditions = new WeakMap<Contract, readonly Constraint[]>();

/** The rules on agents that may be easier to pass with fewer records of this entity, as with a block list or a sum of payments. */
export function blocksBy(contract: Contract, entity: string): Constraint[] {
  const reach = reachOf(contract);
  const conditions = knownConditions.get(contract) ?? constraintsOf(reach).filter((each) => each.condition);
  knownConditions.set(contract, conditions);
  return conditions.filter(({ reads }) =>
    reads.some(
      (source) =>
        source.kind === 'record' &&
        source.entity === entity &&
        (source.use === 'absent' || mayBeNegative(reach, source.amounts)),
    ),
  );
}
