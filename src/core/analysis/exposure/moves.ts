import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import {
  isAtMost,
  isBounded,
  isZero,
  least,
  most,
  plus,
  times,
  unbounded,
  zero,
  type Bound,
} from '../reach/bound.js';
import { leavesOf } from '../reach/leaves.js';
import { figureOf } from './describe.js';
import type { ActionExposure, Amount, Moved } from './exposure-report.js';
import { added, dayOf, totalOf, type Shares, type Spans } from './spans.js';

export interface MeasuredAction {
  readonly exposure: ActionExposure;
  readonly movements: readonly Movement[];
}

/** One of an action's amounts, with what it takes to add it to others. */
export interface Movement {
  readonly action: string;
  /** As in `payment.amount`. */
  readonly name: string;
  readonly leaf: Field;
  readonly amount: Amount;
  readonly spans: Spans;
  /** For an input: the fields and arguments whose values are made from it. */
  readonly passedTo?: readonly Field[];
}

/** What one action can move in one span: by itself, and with each allowance that it may share. */
interface Part {
  readonly alone: Bound;
  readonly shares: Shares;
}

const uncodedMoney = 'money';

/**
 * What is written or sent is what moves. An input counts too where that does not show it: if it is
 * passed on as text or in another unit, as euros are in cents, or if the action shows nothing like it.
 */
export function countedMovements({ movements }: MeasuredAction): Movement[] {
  const moving = movements.filter(({ amount }) => !isZero(amount.per_call.bound));
  const made = moving.filter(({ amount }) => amount.kind !== 'input');
  const isShown = ({ leaf, passedTo = [] }: Movement): boolean => {
    const unit = moneyOf(leaf);
    const isAlike = (other: Field): boolean =>
      isNumberShape(other.shape) && (unit === undefined || moneyOf(other) === unit);
    const keepsIt = (field: Field): boolean =>
      field.shape.type === 'boolean' || field.shape.type === 'enum' || leavesOf(field).some(isAlike);
    return made.some((each) => isAlike(each.leaf)) && passedTo.every(keepsIt);
  };
  return moving.filter((each) => each.amount.kind !== 'input' || !isShown(each));
}

/** The most that all actions together can move, for each currency and then for each other number. */
export function movedBy(movements: readonly Movement[]): Moved[] {
  const currencies = [...new Set(movements.flatMap((each) => moneyOf(each.leaf) ?? []))].sort();
  return [
    ...currencies.map((unit) =>
      moved(
        unit,
        movements.filter((each) => moneyOf(each.leaf) === unit),
      ),
    ),
    ...alike(movements.filter((each) => moneyOf(each.leaf) === undefined)).map((group) =>
      moved([...new Set(group.map(({ name }) => name))].sort().join(', '), group),
    ),
  ];
}

function moneyOf({ shape }: Field): string | undefined {
  if (!isNumberShape(shape)) return undefined;
  return shape.currency ?? (shape.type === 'currency' ? uncodedMoney : undefined);
}

/** Numbers that are not money add up only if they are one field, or one allowance measures them both. */
function alike(movements: readonly Movement[]): Movement[][] {
  const groups = new Map<string, Set<Movement>>();
  const marksOf = ({ name, spans }: Movement): string[] => [name, ...(spans.measuredBy ?? [])];
  for (const movement of movements) {
    const met = new Set(marksOf(movement).flatMap((mark) => groups.get(mark) ?? []));
    const group = new Set([...[...met].flatMap((each) => [...each]), movement]);
    for (const mark of [...group].flatMap(marksOf)) groups.set(mark, group);
  }
  return [...new Set(groups.values())].map((group) => [...group]);
}

function moved(unit: string, movements: readonly Movement[]): Moved {
  const { day, total } = boundsOn(movements);
  const paced = movements.filter(({ amount }) => isBounded(amount.per_day.bound));
  return {
    unit,
    currency: movements[0]?.amount.currency ?? null,
    per_day: figureOf(day),
    ...(!isBounded(day) && paced.length > 0 && { rest_per_day: figureOf(boundsOn(paced).day) }),
    in_total: figureOf(total),
    amounts: movements.map(({ action, amount: { field, kind } }) => ({ action, field, kind })),
  };
}

function boundsOn(movements: readonly Movement[]): { day: Bound; total: Bound } {
  const actions = groupsOf(movements, ({ action }) => action).map((own) =>
    groupsOf(own, ({ amount }) => amount.kind).map((side) => added(side.map(({ spans }) => spans))),
  );
  const total = together(actions.map((sides) => partOf(sides, totalOf, 'totalShares')));
  const day = together(actions.map((sides) => partOf(sides, dayOf, 'dayShares')));
  return { day: isAtMost(total, day) ? total : day, total };
}

/** The lesser of a number and a formula is at most the number, which is easier to read and to add. */
function plainly(bound: Bound): Bound {
  if (!('parts' in bound)) return bound;
  const parts = bound.parts.map(plainly);
  if (bound.kind === 'max') return most(parts);
  if (bound.kind !== 'min') return parts.reduce(bound.kind === 'plus' ? plus : times);
  const numbers = parts.filter(({ kind }) => kind === 'number');
  return least(numbers.length > 0 ? numbers : parts);
}

/**
 * To take 100 from a balance, record a payment of 100 and send 100 is to move 100. So an action moves
 * the greatest of its sides: all that it raises, all that it lowers, and all that it sends.
 */
function partOf(
  sides: readonly Spans[],
  alone: (side: Spans) => Bound,
  kind: 'dayShares' | 'totalShares',
): Part {
  const keys = [...(sides[0]?.[kind]?.keys() ?? [])];
  const shares = keys.map(
    (key) => [key, plainly(most(sides.map((side) => side[kind]?.get(key) ?? unbounded)))] as const,
  );
  return {
    alone: plainly(most(sides.map(alone))),
    shares: new Map(shares.filter(([, bound]) => isBounded(bound))),
  };
}

/**
 * Actions that share an allowance do best by leaving all of it to the one that makes most of it. Any
 * way of grouping them gives a bound, so this takes the allowance that saves most, again and again.
 */
function together(parts: readonly Part[]): Bound {
  const apart = (some: readonly Part[]): Bound => some.map(({ alone }) => alone).reduce(plus, zero);
  let left = parts;
  let sum = zero;
  for (;;) {
    const keys = new Set(left.flatMap(({ shares }) => [...shares.keys()]));
    const savings = [...keys]
      .map((key) => {
        const sharers = left.filter(({ shares }) => shares.has(key));
        return { sharers, once: most(sharers.map(({ shares }) => shares.get(key) ?? unbounded)) };
      })
      .filter(({ sharers, once }) => sharers.length > 1 && !isAtMost(apart(sharers), once))
      .map((each) => ({
        ...each,
        whole: plus(each.once, apart(left.filter((part) => !each.sharers.includes(part)))),
      }));
    const [first] = savings;
    if (!first) return plus(sum, apart(left));
    const best = savings.reduce((kept, each) => (isAtMost(each.whole, kept.whole) ? each : kept), first);
    sum = plus(sum, best.once);
    left = left.filter((part) => !best.sharers.includes(part));
  }
}

export function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
