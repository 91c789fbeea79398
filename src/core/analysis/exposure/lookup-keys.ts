import type { Node } from '../../expression/node.js';
import type { Reach } from '../reach/reach.js';
import { isZero, unbounded, zero, type Bound } from '../reach/bound.js';
import { boundFrom, factsOf, stepsOf, type Term } from '../reach/conditions.js';
import type { WritePath } from '../reach/write-path.js';

/** Whether the rules pass only if the value is the id, or a part of the key, of a record that the agent cannot name. */
export function isKeyOfStored(
  reach: Reach,
  path: WritePath,
  name: string,
  facts: readonly Term[] = factsOf(path, name, name),
): boolean {
  const atom = (term: Term, truth: boolean): Bound => {
    const isValue = (node: Node): boolean =>
      node.kind === 'call' && ['key', 'string'].includes(node.name)
        ? node.args.some(isValue)
        : stepsOf({ ...term, node })?.join('.') === name;
    const { node } = term;
    const found = node.kind === 'has' && truth ? [node.operand] : recordsRead(node);
    const ties = found.some(
      (each) => each.kind === 'lookup' && !reach.mayName(each.entity) && isValue(each.key),
    );
    return ties ? zero : unbounded;
  };
  return facts.some((fact) => isZero(boundFrom(fact, path, name, () => unbounded, { atom })));
}

/** The records without which it fails to evaluate. */
function recordsRead(node: Node): Node[] {
  if (node.kind === 'select') return node.member === 'id' ? [] : [node.target, ...recordsRead(node.target)];
  const readsAll = node.kind === 'call' && !['&&', '||', '?:'].includes(node.name);
  return readsAll ? node.args.flatMap(recordsRead) : [];
}
