import { isOriginCall } from '../../expression/builtins/origin.js';
import type { Node } from '../../expression/node.js';
import { childrenOf, nodesIn } from '../../expression/walk.js';
import type { ConversationOrigin } from '../../provenance/provenance.js';
import { isBounded, unbounded, zero, type Bound } from '../reach/bound.js';
import { boundFrom, factsOf, stepsOf, type Term } from '../reach/conditions.js';
import { supposing } from '../reach/supposing.js';
import type { WritePath } from '../reach/write-path.js';

const otherOrigins: readonly ConversationOrigin[] = ['untrusted', 'unknown'];

/** Whether the rules pass only a value that the user typed, or one that meets a condition which `confines` it. */
export function isQuoted(
  path: WritePath,
  name: string,
  confines: (condition: Term) => boolean = () => false,
): boolean {
  const atomIf =
    (origin: ConversationOrigin) =>
    (term: Term, truth: boolean): Bound => {
      const isValue = (node: Node): boolean => stepsOf({ ...term, node })?.join('.') === name;
      // The list or object that holds the value is there if the value is.
      const whole = term.node.kind === 'has' && stepsOf({ ...term, node: term.node.operand })?.join('.');
      if (whole && name.startsWith(`${whole}.`)) return truth ? unbounded : zero;
      const node = supposing(term.node, (part) =>
        isOriginCall(part) && childrenOf(part).every(isValue) ? origin : undefined,
      );
      if (node.kind === 'literal') return node.value === truth ? unbounded : zero;
      const condition: Node = truth
        ? node
        : { kind: 'call', name: '!', args: [node], type: node.type, span: node.span };
      return confines({ ...term, node: condition }) ? zero : unbounded;
    };
  const facts = factsOf(path, name, name);
  return (
    facts.some(({ node }) => nodesIn(node).some(isOriginCall)) &&
    otherOrigins.every((origin) =>
      facts.some((fact) => isBounded(boundFrom(fact, path, name, () => unbounded, { atom: atomIf(origin) }))),
    )
  );
}
