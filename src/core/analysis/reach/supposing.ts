import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import { settledValue } from './conditions.js';

/** The condition as it reads if some of its parts have the values that `suppose` gives them. */
export function supposing(node: Node, suppose: (part: Node) => Value | undefined): Node {
  const constant = (value: Value): Node => ({ kind: 'literal', value, type: node.type, span: node.span });
  const supposed = suppose(node);
  if (supposed !== undefined) return constant(supposed);

  if (node.kind === 'comprehension') {
    const body = supposing(node.body, suppose);
    const truth = settledValue(body);
    const decides = node.macro === 'all' ? truth === true : node.macro === 'exists' && truth === false;
    return decides ? body : { ...node, target: supposing(node.target, suppose), body };
  }
  if (node.kind === 'list') return { ...node, items: node.items.map((item) => supposing(item, suppose)) };
  if (node.kind === 'index') return { ...node, key: supposing(node.key, suppose) };
  if (node.kind !== 'call') return node;

  const call = { ...node, args: node.args.map((arg) => supposing(arg, suppose)) };
  const value = settledValue(call);
  if (value !== undefined) return constant(value);
  const [a, b, c] = call.args;
  if (a?.kind === 'literal' && b && c && call.name === '?:') return a.value === true ? b : c;
  if (!a || !b || (call.name !== '&&' && call.name !== '||')) return call;
  const [known, other] = a.kind === 'literal' ? [a, b] : [b, a];
  if (known.kind !== 'literal') return call;
  return known.value === (call.name === '||') ? known : other;
}
