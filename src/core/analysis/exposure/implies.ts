import { canonicalText } from '../../expression/canonical.js';
import { Decimal } from '../../values/decimal.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { operands, settledValue } from '../reach/conditions.js';
import { sidesOf } from '../reach/linear.js';

/** True only if an agent that meets `premise` always meets `conclusion`. An absent condition always holds. */
export function implies(premise: Node | undefined, conclusion: Node | undefined): boolean {
  if (!conclusion || settledValue(conclusion) === true) return true;
  if (!premise) return false;
  if (settledValue(premise) === false || canonicalText(premise) === canonicalText(conclusion)) return true;
  const needed = operands(conclusion, '&&');
  if (needed.length > 1) return needed.every((part) => implies(premise, part));
  const cases = operands(premise, '||');
  if (cases.length > 1) return cases.every((part) => implies(part, conclusion));
  const [given, ways] = [operands(premise, '&&'), operands(conclusion, '||')];
  if (given.length === 1 && ways.length === 1) return isTighter(premise, conclusion);
  return given.some((part) => ways.some((way) => implies(part, way)));
}

function isTighter(premise: Node, conclusion: Node): boolean {
  const [given, wanted] = [orderingOf(premise), orderingOf(conclusion)];
  if (given && wanted) {
    const [low, high] = [compare(wanted.low, given.low), compare(given.high, wanted.high)];
    return low <= 0 && high <= 0 && (given.strict || !wanted.strict || low < 0 || high < 0);
  }
  const [some, all] = [choicesOf(premise), choicesOf(conclusion)];
  return !!some && some.subject === all?.subject && some.items.every((item) => all.items.includes(item));
}

function orderingOf(node: Node): { low: Node; high: Node; strict: boolean } | undefined {
  const [low, high] = sidesOf(node);
  return low && high && { low, high, strict: node.kind === 'call' && !node.name.endsWith('=') };
}

/** Below zero if `a` is less, zero if it is no more, and above zero if that cannot be shown. */
function compare(a: Node, b: Node): number {
  if (canonicalText(a) === canonicalText(b)) return 0;
  if (!isNumeric(a.type) || !isNumeric(b.type)) return 1;
  const [left, right] = [settledValue(a), settledValue(b)];
  if (typeof left === 'string' && typeof right === 'string') return new Decimal(left).comparedTo(right);
  return a.kind === 'call' && a.name === 'min' ? Math.min(...a.args.map((part) => compare(part, b))) : 1;
}

function choicesOf(node: Node): { subject: string; items: string[] } | undefined {
  const [subject, other] = node.kind === 'call' ? node.args : [];
  if (node.kind !== 'call' || !subject || !other) return undefined;
  const items =
    node.name === '==' ? [other] : node.name === 'in' && other.kind === 'list' ? other.items : undefined;
  return items && { subject: canonicalText(subject), items: items.map(canonicalText) };
}
