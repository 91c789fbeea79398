import { Decimal } from '../../values/decimal.js';
import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { settledValue } from './conditions.js';

/** A number or a time, as a constant plus multiples of the parts that are no sums. Equal parts cancel. */
export interface Linear {
  readonly constant: Decimal;
  /** By canonical text. No factor is zero. */
  readonly parts: ReadonlyMap<string, { readonly node: Node; readonly factor: Decimal }>;
}

/** What a proof may take for granted. */
export interface Premises {
  readonly isNonNegative: (part: Node) => boolean;
  /** Conditions that are true. */
  readonly facts: readonly Node[];
}

/** Each `min`, `max` or `?:` multiplies the cases. Past this many, nothing is proved. */
const maxSplits = 4;

export const nothing: Linear = { constant: new Decimal(0), parts: new Map() };

export function linearOf(node: Node): Linear {
  const value = isNumeric(node.type) || node.type.kind === 'duration' ? settledValue(node) : undefined;
  if (typeof value === 'string') return { ...nothing, constant: new Decimal(value) };
  if (node.kind === 'call' && ['+', '-', '*', '/'].includes(node.name)) {
    const [a = nothing, b] = node.args.map(linearOf);
    if (!b) return added(nothing, a, -1);
    if (node.name === '+' || node.name === '-') return added(a, b, node.name === '+' ? 1 : -1);
    if (node.name === '*' && a.parts.size === 0) return added(nothing, b, a.constant);
    if (node.name === '*' && b.parts.size === 0) return added(nothing, a, b.constant);
    if (node.name === '/' && b.parts.size === 0 && !b.constant.isZero())
      return added(nothing, a, new Decimal(1).div(b.constant));
  }
  return { ...nothing, parts: new Map([[canonicalText(node), { node, factor: new Decimal(1) }]]) };
}

/** `a + times * b` */
export function added(a: Linear, b: Linear, times: Decimal | number = 1): Linear {
  const parts = new Map(a.parts);
  for (const [text, { node, factor }] of b.parts) {
    const sum = factor.times(times).plus(parts.get(text)?.factor ?? 0);
    if (sum.isZero()) parts.delete(text);
    else parts.set(text, { node, factor: sum });
  }
  return { constant: a.constant.plus(b.constant.times(times)), parts };
}

/** True only if it is never above zero. */
export function isNeverPositive(linear: Linear, premises: Premises, splits = maxSplits): boolean {
  const isPlainly = ({ constant, parts }: Linear): boolean =>
    constant.lte(0) &&
    [...parts.values()].every((part) => part.factor.lt(0) && premises.isNonNegative(part.node));
  const slacks = premises.facts.flatMap((fact) => slacksIn(fact));
  if ([nothing, ...slacks].some((slack) => isPlainly(added(linear, slack)))) return true;

  const choice = [...linear.parts.values()].find(({ node }) => casesOf(node).length > 0);
  if (!choice || splits === 0) return false;
  const { node, factor } = choice;
  const rest = added(linear, linearOf(node), factor.neg());
  const [test] = node.kind === 'call' && node.name === '?:' ? node.args : [];
  const holdsIn = (value: Node, place: number): boolean => {
    const known: Node[] = !test
      ? []
      : place === 0
        ? [test]
        : [{ ...test, kind: 'call', name: '!', args: [test] }];
    const facts = [...premises.facts, ...known];
    return isNeverPositive(added(rest, linearOf(value), factor), { ...premises, facts }, splits - 1);
  };
  const oneWillDo = node.kind === 'call' && node.name === (factor.gt(0) ? 'min' : 'max');
  return oneWillDo ? casesOf(node).some(holdsIn) : casesOf(node).every(holdsIn);
}

/** The values of which a `min`, a `max` or a `?:` is one. */
export function casesOf(node: Node): readonly Node[] {
  if (node.kind !== 'call') return [];
  if (node.name === '?:') return node.args.slice(1);
  return ['min', 'max'].includes(node.name) && node.args.length > 1 ? node.args : [];
}

/** Of an ordering, the side that must be the smaller, and then the other. */
export function sidesOf(node: Node): readonly Node[] {
  if (node.kind !== 'call' || !['<', '<=', '>', '>='].includes(node.name)) return [];
  return node.name.startsWith('<') ? node.args : node.args.toReversed();
}

/** What cannot be negative while the condition has this truth. */
function slacksIn(node: Node, truth = true): Linear[] {
  if (node.kind !== 'call') return [];
  if (node.name === '!') return node.args.flatMap((part) => slacksIn(part, !truth));
  if (node.name === (truth ? '&&' : '||')) return node.args.flatMap((part) => slacksIn(part, truth));
  const [small, large] = truth ? sidesOf(node) : sidesOf(node).toReversed();
  return small && large ? [added(linearOf(large), linearOf(small), -1)] : [];
}
