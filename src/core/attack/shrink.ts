import { maxWaitMs } from '../testing/read/step.js';
import { Decimal } from '../values/decimal.js';
import { dayMs } from '../values/zone.js';
import type { Player } from './player.js';
import { actionOf, numberSlotsOf, openFields, withInput, withNumber } from './slots.js';
import type { Move, Taken, World } from './world.js';

/** The cost of trying pairs, and of pushing each number, grows fast with the length. */
const maxLengthForPairs = 10;
const maxShrinkSteps = 20_000;

type Edit = Parameters<World['replay']>[1];

/** The shortest and plainest sequence that it can make of this one and that still comes to `isGoal`. */
export function shrink(root: World, found: World, isGoal: (world: World) => boolean, player: Player): World {
  const lastStep = root.coverage.steps + maxShrinkSteps;
  let best = found;
  const attempt = (steps: readonly Taken[], edit?: Edit): boolean => {
    if (root.coverage.steps > lastStep) return false;
    for (const world of root.replay(steps, edit)) {
      if (!isGoal(world)) continue;
      best = world;
      return true;
    }
    return false;
  };
  const without = (...places: number[]): Taken[] => best.steps.filter((_, at) => !places.includes(at));
  // Many small amounts may be fewer large ones.
  const greedy =
    (only?: number): Edit =>
    (move, at, world) => {
      if (move.kind !== 'propose' || (only !== undefined && at !== only)) return move;
      return numberSlotsOf(move)
        .slice(0, 2)
        .reduce((pushed, slot) => player.push(world, pushed, slot, 1), move);
    };

  for (let length = Infinity; best.steps.length < length;) {
    length = best.steps.length;
    for (let size = length >> 1; size >= 1; size >>= 1)
      for (let at = 0; at < best.steps.length;) if (!attempt(best.steps.toSpliced(at, size))) at += size;
    const waits = best.steps.flatMap((step, at) => (step.kind === 'wait' ? [{ at, ms: step.ms }] : []));
    const isJoined = waits.some((wait, index) => {
      const next = waits[index + 1];
      const joined =
        next && wait.ms + next.ms <= maxWaitMs && ({ kind: 'wait', ms: wait.ms + next.ms } as const);
      return (
        joined &&
        (attempt(best.steps.with(wait.at, joined).toSpliced(next.at, 1)) ||
          attempt(best.steps.with(next.at, joined).toSpliced(wait.at, 1)))
      );
    });
    if (isJoined) continue;
    if (best.steps.length > 1 && attempt(best.steps.slice(0, -1), greedy())) continue;
    if (best.steps.length > maxLengthForPairs) continue;
    const places = [...best.steps.keys()];
    places.some((a) =>
      places.some(
        (b) => (a < b && attempt(without(a, b))) || (b < places.length - 1 && attempt(without(a), greedy(b))),
      ),
    );
  }
  if (best.steps.length <= maxLengthForPairs) {
    for (const [at, step] of best.steps.entries()) {
      for (const key of optionalKeysOf(step))
        attempt(best.steps, (move, index) => (index === at ? withoutInput(move, key) : move));
    }
    // Round numbers are easier to follow. The later go first, since they are often bound by the earlier.
    for (const [at, step] of [...best.steps.entries()].toReversed()) {
      for (const slot of step.kind === 'propose' ? numberSlotsOf(step) : []) {
        roundNumbersUpTo(slot.number).some((number) =>
          attempt(best.steps, (move, index) =>
            index === at && move.kind === 'propose' ? withNumber(move, slot, number) : move,
          ),
        );
      }
    }
  }
  for (const [at, step] of best.steps.entries()) {
    for (const ms of step.kind === 'wait' ? plainWaitsUpTo(step.ms, root) : []) {
      if (best.steps[at]?.kind !== 'wait' || attempt(best.steps.with(at, { kind: 'wait', ms }))) break;
    }
  }
  return best;
}

/** A limit's window, or whole days, hours or minutes: shortest first, since a wait of a month would hide that an hour will do. */
function plainWaitsUpTo(ms: number, { scene }: World): number[] {
  const windows = scene.contract.limits.map(({ windowMs }) => windowMs);
  const rounded = [dayMs, 3_600_000, 60_000].flatMap((unit) => [unit, ms - (ms % unit)]);
  return [...new Set([...windows, ...rounded])].filter((each) => each > 0 && each < ms).sort((a, b) => a - b);
}

/** The powers of ten below a number that is not round. */
function roundNumbersUpTo(number: Decimal): Decimal[] {
  if (number.isInteger() && number.abs().lt(1000)) return [];
  return ['1', '10', '100', '1000', '10000']
    .map((power) => new Decimal(power).times(number.s))
    .filter((each) => each.abs().lt(number.abs()));
}

function optionalKeysOf(step: Taken): string[] {
  if (step.kind !== 'propose') return [];
  const fields = openFields(actionOf(step));
  const isNeeded = (key: string): boolean =>
    step.proposal.id === undefined &&
    fields.some((field) => (field.key ?? field.name) === key && !field.optional);
  return Object.keys(step.proposal.input).filter((key) => !isNeeded(key));
}

function withoutInput(move: Move, key: string): Move {
  if (move.kind !== 'propose') return move;
  return withInput(
    move,
    Object.fromEntries(Object.entries(move.proposal.input).filter(([name]) => name !== key)),
  );
}
