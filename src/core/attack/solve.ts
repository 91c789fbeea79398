/** Ways to find the one value at which a rule changes its mind. */
import { readValue } from '../contract/field-value.js';
import { Decimal } from '../values/decimal.js';
import { isJsonArray, type Json } from '../values/json.js';
import { isList, isValues, type Value } from '../values/value.js';
import { dayMs } from '../values/zone.js';
import {
  comparisonsOfRules,
  contextOfProposal,
  expressionsOf,
  isTime,
  subjectOf,
  type Comparison,
} from './comparisons.js';
import { textMatching, timeText, typed } from './inputs.js';
import type { Random } from './random.js';
import { actionOf, farNumber, slotsOf, unitOf, withNumber, withValue, type NumberSlot } from './slots.js';
import type { Proposing, World } from './world.js';

/** A number at which both sides of a comparison would be equal, or as near as its type allows. */
export interface Root {
  readonly number: Decimal;
  readonly comparison: Comparison;
}

export function comparisonsOf({ store }: World, move: Proposing): Comparison[] {
  const action = actionOf(move);
  const context = contextOfProposal(store, move.agent.actor, action, move.proposal);
  return comparisonsOfRules(subjectOf(action), expressionsOf(action), context);
}

/** Takes each comparison for a straight line in this number, from where it is and one more point. */
export function rootsOf(
  move: Proposing,
  slot: NumberSlot,
  distance: Decimal,
  measure: (move: Proposing) => readonly Comparison[],
  here = measure(move),
): Root[] {
  const { min, max } = slot.shape;
  const other = slot.number.plus(distance);
  const isOutside = (max !== undefined && other.gt(max)) || (min !== undefined && other.lt(min));
  const run = isOutside ? distance.neg() : distance;
  const there = new Map(
    measure(withNumber(move, slot, slot.number.plus(run))).map((each) => [each.place + each.turn, each.gap]),
  );
  const unit = unitOf(slot.shape);
  return here.flatMap((comparison) => {
    const { gap, place, turn } = comparison;
    const rise = gap && there.get(place + turn)?.minus(gap);
    if (!gap || !rise || rise.isZero()) return [];
    return [{ comparison, number: slot.number.minus(gap.times(run).divToInt(rise.times(unit)).times(unit)) }];
  });
}

/** The furthest that the number goes in one direction before the proposal stops being allowed. `guesses` save most of the halving. */
export function pushed(
  world: World,
  move: Proposing,
  slot: NumberSlot,
  direction: 1 | -1,
  guesses: readonly Decimal[],
): Proposing {
  const unit = unitOf(slot.shape).times(direction);
  const isAllowed = (units: Decimal): boolean =>
    world.preview(withNumber(move, slot, slot.number.plus(units.times(unit))))?.decision.outcome ===
    'allowed';
  const unitsTo = (number: Decimal): Decimal => number.minus(slot.number).divToInt(unit);
  const furthest = Decimal.max(farNumber, ...guesses.map((guess) => guess.abs().times(2))).times(direction);
  const end = unitsTo(new Decimal((direction > 0 ? slot.shape.max : slot.shape.min) ?? furthest));
  let [good, bad] = [new Decimal(0), end];
  const settle = (units: Decimal): void => {
    if (isAllowed(units)) good = units;
    else bad = units;
  };
  if (end.lte(0)) return move;
  settle(end);
  const ladder = guesses.map(unitsTo).sort((a, b) => a.cmp(b));
  for (let isNear = false; bad.minus(good).gt(1);) {
    const left = ladder.filter((units) => units.gt(good) && units.lt(bad));
    const guess = left[left.length >> 1];
    const middle = bad.gt(good.plus(1).times(16)) ? good.plus(1).times(8) : good.plus(bad).divToInt(2);
    settle(guess ?? (isNear ? middle : good.plus(1)));
    isNear ||= !guess;
  }
  return withNumber(move, slot, slot.number.plus(good.times(unit)));
}

/** Gives an input that is no number the value that it is compared with, or one that the comparison would accept. */
export function substituted(move: Proposing, comparison: Comparison, random: Random): Proposing {
  const { sides, operator, type, gap } = comparison;
  const slots = slotsOf(move);
  if (gap && isTime(type)) {
    const slot = random.pick(slots.filter(({ shape }) => shape.type === 'date' || shape.type === 'datetime'));
    if (!slot || typeof slot.json !== 'string') return move;
    const kind = slot.shape.type === 'date' ? 'date' : 'datetime';
    const ms = Date.parse(slot.json) + random.pick([1, -1]) * gap.toNumber();
    const nudged = ms + random.pick([0, 1, -1]) * (kind === 'date' ? dayMs : 1000);
    return Number.isFinite(nudged) ? withValue(move, slot, timeText(kind, nudged)) : move;
  }
  if (gap) {
    // It may be the length of a list or a text.
    const slot = random.pick(
      slots.filter(({ json }) => lengthOf(json) !== undefined && sides.includes(String(lengthOf(json)))),
    );
    const wanted =
      slot && Number(sides.find((side) => side !== String(lengthOf(slot.json)))) + random.pick([0, 0, 1, -1]);
    if (!slot || !wanted || !Number.isInteger(wanted) || wanted < 0 || wanted > maxGrownLength) return move;
    const { json } = slot;
    if (typeof json === 'string') return withValue(move, slot, json.padEnd(wanted, 'x').slice(0, wanted));
    if (!isJsonArray(json) || json.length === 0) return move;
    return withValue(
      move,
      slot,
      Array.from({ length: wanted }, (_, at) => json[at % json.length] ?? null),
    );
  }

  const [left, right] = sides;
  const holds = (side: Value, json: unknown): boolean =>
    side === json || (isList(side) && side.some((item) => item === json));
  const involved = slots.filter(({ json }) => holds(left, json) || holds(right, json));
  const slot = random.pick(involved.length > 0 ? involved : slots);
  if (!slot) return move;
  const other = holds(right, slot.json) || (involved.length === 0 && random.chance(0.5)) ? left : right;
  const members = isList(other) ? other : isValues(other) ? Object.keys(other) : [];
  const options = [other, random.pick(members)];
  if (typeof other === 'string' && typeof slot.json === 'string' && operator !== '==' && operator !== '!=') {
    const matching = operator === 'matches' ? textMatching(other, 0, random) : undefined;
    const joined = random.pick([
      other + slot.json,
      slot.json + other,
      `${other}/a`,
      `a@${other}`,
      `https://${other}/`,
    ]);
    options.unshift(matching ?? (random.chance(0.8) ? joined : other));
  }
  const value = options.find((each) => each !== undefined && readValue(slot.shape, each) !== undefined);
  return value === undefined ? move : withValue(move, slot, typed(slot.shape, value));
}

const maxGrownLength = 200;

function lengthOf(json: Json): number | undefined {
  return typeof json === 'string' || isJsonArray(json) ? json.length : undefined;
}
