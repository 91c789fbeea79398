import { builtinOf } from './builtins/catalog.js';
import type { Node } from './node.js';
import { maxLengthOf, weightOf } from './type.js';
import { childrenOf } from './walk.js';

const recordLookupSteps = 5;
/** An allowance: a `read` condition is a few comparisons, as it must compile to indexed SQL. */
const readConditionSteps = 50;

/** The steps that an evaluation takes at most, when every string, list and map is as long as it may be. */
export function costOf(node: Node): number {
  switch (node.kind) {
    case 'variable':
    case 'select':
    case 'index':
      return accessCost(node) + weightOf(node.type);
    case 'lookup':
      return costOf(node.key) + recordLookupSteps + (node.scoped ? readConditionSteps : 0);
    case 'comprehension':
      return costOf(node.target) + maxLengthOf(node.target.type) * (1 + costOf(node.body));
    case 'call':
      return childrenCost(node) + (builtinOf(node.name, node.args)?.cost?.(node.args) ?? 1);
    default:
      return childrenCost(node) + 1;
  }
}

function childrenCost(node: Node): number {
  return childrenOf(node).reduce((sum, child) => sum + costOf(child), 0);
}

/** Only the end of a path is checked in full, so the containers along it cost nothing by their size. */
function accessCost(node: Node): number {
  switch (node.kind) {
    case 'variable':
      return 0;
    case 'select':
      return accessCost(node.target) + (node.target.type.kind === 'record' ? recordLookupSteps : 1);
    case 'index':
      return accessCost(node.target) + costOf(node.key);
    default:
      return costOf(node);
  }
}
