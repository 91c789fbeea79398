import { canonicalText } from '../../expression/canonical.js';
import { Decimal } from '../../values/decimal.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { operands, settledValue } from '../reach/conditions.js';
import { sidesOf } from '../reach/linear.js';

const timeKinds: readonly string[] = ['duration', 'date', 'datetime'];
/** A duration's value is in nanoseconds. */
const dayNs = '86400e9';

/** Whether a number is known never to be negative. Only then does a greater share of it come to more. */
export type HasNoSign = (number: Node) => boolean;

/** True only if an agent that meets `premise` always meets `conclusion`. An absent condition always holds. */
export function implies(
  premise: Node | undefined,
  conclusion: Node | undefined,
  hasNoSign: HasNoSign = () => false,
): boolean {
  if (!conclusion || settledValue(conclusion) === true) return true;
  if (!premise) return false;
  if (settledValue(premise) === false || canonicalText(premise) === canonicalText(conclusion)) return true;
  const [test, ...branches] = argsOf(premise, '?:');
  const [sameTest, ...wanted] = argsOf(conclusion, '?:');
  if (test && sameTest && canonicalText(test) === canonicalText(sameTest))
    return branches.every((branch, at) => implies(branch, wanted[at], hasNoSign));
  const needed = operands(conclusion, '&&');
  if (needed.length > 1) return needed.every((part) => implies(premise, part, hasNoSign));
  const cases = operands(premise, '||');
  if (cases.length > 1) return cases.every((part) => implies(part, conclusion, hasNoSign));
  const [given, ways] = [operands(premise, '&&'), operands(conclusion, '||')];
  if (given.length === 1 && ways.length === 1) return isTighter(premise, conclusion, hasNoSign);
  return given.some((part) => ways.some((way) => implies(part, way, hasNoSign)));
}

function isTighter(premise: Node, conclusion: Node, hasNoSign: HasNoSign): boolean {
  const [given, wanted] = [orderingOf(premise), orderingOf(conclusion)];
  if (given && wanted) {
    const [low, high] = [
      compare(wanted.low, given.low, hasNoSign),
      compare(given.high, wanted.high, hasNoSign),
    ];
    return low <= 0 && high <= 0 && (given.strict || !wanted.strict || low < 0 || high < 0);
  }
  const [some, all] = [choicesOf(premise), choicesOf(conclusion)];
  return !!some && some.subject === all?.subject && some.items.every((item) => all.items.includes(item));
}

function argsOf(node: Node, name: string): readonly Node[] {
  return node.kind === 'call' && node.name === name ? node.args : [];
}

function orderingOf(node: Node): { low: Node; high: Node; strict: boolean } | undefined {
  const [negated] = argsOf(node, '!');
  const opposite = negated && orderingOf(negated);
  if (opposite) return { low: opposite.high, high: opposite.low, strict: !opposite.strict };
  const [low, high] = sidesOf(node);
  return low && high && { low, high, strict: node.kind === 'call' && !node.name.endsWith('=') };
}

/** Below zero if `a` is less, zero if it is no more, and above zero if that cannot be shown. */
function compare(a: Node, b: Node, hasNoSign: HasNoSign): number {
  if (canonicalText(a) === canonicalText(b)) return 0;
  const isMeasure = ({ type }: Node): boolean => isNumeric(type) || timeKinds.includes(type.kind);
  if (!isMeasure(a) || !isMeasure(b)) return 1;
  const [left, right] = [a, b].map(
    (side) => (isNumeric(side.type) || side.type.kind === 'duration') && settledValue(side),
  );
  if (typeof left === 'string' && typeof right === 'string') return new Decimal(left).comparedTo(right);
  const toB = (part: Node): number => compare(part, b, hasNoSign);
  const fromA = (part: Node): number => compare(a, part, hasNoSign);
  if (argsOf(b, 'min').length > 1) return Math.max(...argsOf(b, 'min').map(fromA));
  if (argsOf(a, 'max').length > 1) return Math.max(...argsOf(a, 'max').map(toB));
  if (argsOf(a, 'min').length > 1) return Math.min(...argsOf(a, 'min').map(toB));
  if (argsOf(b, 'max').length > 1) return Math.min(...argsOf(b, 'max').map(fromA));
  const [[test, ...branches], [sameTest, ...others]] = [argsOf(a, '?:'), argsOf(b, '?:')];
  if (test && sameTest && canonicalText(test) === canonicalText(sameTest))
    return Math.max(...branches.map((branch, at) => compare(branch, others[at] ?? b, hasNoSign)));
  return isNoGreaterShare(a, b, hasNoSign) ? 0 : compareSums(a, b, hasNoSign);
}

/** As `total * 0.05` is no more than `total * 0.1` or `total`, and `total / 4` no more than `total / 2`. */
function isNoGreaterShare(a: Node, b: Node, hasNoSign: HasNoSign): boolean {
  const [less, more] = [shareOf(a), shareOf(b)];
  if (canonicalText(less.whole) !== canonicalText(more.whole) || !hasNoSign(less.whole)) return false;
  // A division rounds, so it is compared only with one that rounds alike.
  if (!less.isDivided && !more.isDivided) return less.by.lte(more.by);
  return less.isDivided && more.isDivided && a.type.kind === b.type.kind && less.by.gte(more.by);
}

function shareOf(node: Node): { whole: Node; by: Decimal; isDivided: boolean } {
  const [product, quotient] = [argsOf(node, '*'), argsOf(node, '/')];
  for (const [whole, other] of [product, product.toReversed(), quotient]) {
    const by = other && isNumeric(other.type) && settledValue(other);
    if (whole && typeof by === 'string' && new Decimal(by).gt(0))
      return { whole, by: new Decimal(by), isDivided: quotient.length > 0 };
  }
  return { whole: node, by: new Decimal(1), isDivided: false };
}

/** As `placed + duration('12h')` is less than `placed + duration('24h')`. */
function compareSums(a: Node, b: Node, hasNoSign: HasNoSign): number {
  if (a.kind !== 'call' || b.kind !== 'call' || a.name !== b.name || !['+', '-'].includes(a.name)) return 1;
  const [[a1, a2], [b1, b2]] = [a.args, b.args];
  if (!a1 || !a2 || !b1 || !b2) return 1;
  // To move a date by part of a day fails, and so denies whatever the figures say.
  if (a.type.kind === 'date' && ![a1, a2, b1, b2].every(isInWholeDays)) return 1;
  const parts = [
    compare(a1, b1, hasNoSign),
    a.name === '+' ? compare(a2, b2, hasNoSign) : compare(b2, a2, hasNoSign),
  ];
  return parts.some((part) => part > 0) ? 1 : Math.min(...parts);
}

function isInWholeDays(node: Node): boolean {
  if (node.type.kind !== 'duration') return true;
  const length = settledValue(node);
  return typeof length === 'string' && new Decimal(length).mod(dayNs).isZero();
}

function choicesOf(node: Node): { subject: string; items: string[] } | undefined {
  const [subject, other] = node.kind === 'call' ? node.args : [];
  if (node.kind !== 'call' || !subject || !other) return undefined;
  const items =
    node.name === '==' ? [other] : node.name === 'in' && other.kind === 'list' ? other.items : undefined;
  return items && { subject: canonicalText(subject), items: items.map(canonicalText) };
}
