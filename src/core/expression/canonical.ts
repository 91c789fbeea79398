import type { Node } from './node.js';
import { childrenOf } from './walk.js';
import { referrersRead } from './referrers.js';

/** Contract ids are hashes of this text, so a change to its form changes every id. */
export function canonicalText(node: Node): string {
  const children = childrenOf(node).map(canonicalText);
  switch (node.kind) {
    case 'literal':
      return `${node.type.kind}:${JSON.stringify(node.value)}`;
    case 'variable':
      return node.name;
    case 'select': {
      const read = referrersRead(node);
      if (read) return `#referrers(${read.entity}.${read.field},${read.maxLength},${children.join()})`;
      return `${children.join()}.${node.member}`;
    }
    case 'lookup':
      return `#lookup(${node.entity},${children.join()})`;
    case 'call':
      return `${node.name}(${children.join()})`;
    case 'comprehension':
      return `#${node.macro}(${node.variable},${children.join()})`;
    case 'object': {
      const entries = [...node.entries.keys()].map((key, at) =>
        [JSON.stringify(key), children[at]].join(':'),
      );
      return `{${entries.sort().join()}}`;
    }
    default:
      return `#${node.kind}(${children.join()})`;
  }
}
