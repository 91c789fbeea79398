/**
 * Finds what grows without end. That a loop can be repeated many times proves little, since a cent fits under a cap
 * many times. So it counts only if a round also leaves every rule as far from refusing as the round before did.
 */
import { labelOf } from '../analysis/reach/leaves.js';
import type { Contract, Shape } from '../contract/contract.js';
import { requestEntity } from '../contract/link.js';
import { isNumberShape } from '../contract/sections/shape.js';
import type { Write } from '../decision/decision.js';
import { Decimal } from '../values/decimal.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import { comparisonsOfWrite } from './comparisons.js';
import { numberLeavesOf, numbersAt, sumOf } from './moved.js';
import { comparisonsOf } from './solve.js';
import type { Taken, World } from './world.js';

export interface Growth {
  /** As in `wallet.credit`, `refund records` or `psp.refund calls`. */
  readonly what: string;
  /** Negative if it falls. */
  readonly perRound: Decimal;
  /** The world after the loop's first rounds. */
  readonly shown: World;
  readonly round: readonly Taken[];
}

interface Round {
  readonly world: World;
  readonly steps: readonly Taken[];
  /** How far each rule is from its bound. */
  readonly gaps: ReadonlyMap<string, Decimal>;
  readonly changes: ReadonlyMap<string, Decimal>;
}

const rounds = 6;
const shownRounds = 2;

/** What repeating these steps, from this world on, makes grow. If a limit counts them, each round waits for it to empty. */
export function growthOf(base: World, loop: readonly Taken[]): Growth[] {
  const { limits } = base.scene.contract;
  if (loop.some(({ decision }) => decision && [...decision.updates.entries('totals')].length > 0)) return [];
  const counted = new Set(
    loop.flatMap(({ decision }) => [
      decision?.action,
      ...(decision?.writes ?? []).map(({ entity }) => entity),
    ]),
  );
  const windows = limits.filter(({ sources }) => sources.some(({ subject }) => counted.has(subject)));
  const isMetered = loop.some(
    ({ decision }) => decision && [...decision.updates.entries('meters')].length > 0,
  );
  const waitMs = isMetered ? Math.max(0, ...windows.map(({ windowMs }) => windowMs)) : 0;
  const steps: readonly Taken[] = waitMs > 0 ? [...loop, { kind: 'wait', ms: waitMs }] : loop;

  const played: Round[] = [];
  while (played.length < rounds) {
    const before = played.at(-1);
    const round = play(before?.world ?? base, steps);
    // The first round may differ, since it starts from elsewhere.
    if (!round || (before && played.length > 1 && closesIn(before, round))) return [];
    played.push(round);
  }
  const [first, shown, before, last] = [played[0], played[shownRounds - 1], played.at(-2), played.at(-1)];
  if (!first || !shown || !before || !last) return [];
  return [...last.changes].flatMap(([what, perRound]) => {
    const earlier = before.changes.get(what);
    const keepsUp = !perRound.isZero() && earlier?.times(perRound).gt(0) && perRound.abs().gte(earlier.abs());
    return keepsUp
      ? [{ what, perRound: shown.changes.get(what) ?? perRound, shown: shown.world, round: first.steps }]
      : [];
  });
}

function play(from: World, steps: readonly Taken[]): Round | undefined {
  const gaps = new Map<string, Decimal>();
  const changes = new Map<string, Decimal>();
  let world = from;
  for (const next of from.replay(steps)) {
    const step = next.steps.at(-1);
    const at = next.steps.length - from.steps.length;
    if (step?.kind === 'propose') {
      if (step.decision.outcome !== 'allowed') return undefined;
      const { writes } = step.decision;
      const compared = [
        comparisonsOf(world, step),
        ...writes.map((write) => comparisonsOfWrite(next.store, step.agent.actor, write)),
      ];
      compared.forEach((comparisons, index) => {
        for (const { place, turn, gap } of comparisons)
          if (gap) gaps.set(`${at} ${index} ${place}${turn}`, gap);
      });
      writes.forEach((write, index) => {
        for (const [place, room] of roomIn(from.scene.contract, write))
          gaps.set(`${at} ${index} ${place}`, room);
      });
      for (const [what, change] of changesOf(from.scene.contract, step))
        changes.set(what, change.plus(changes.get(what) ?? 0));
    }
    world = next;
  }
  const taken = world.steps.slice(from.steps.length);
  return taken.length === steps.length ? { world, steps: taken, gaps, changes } : undefined;
}

function closesIn(before: Round, after: Round): boolean {
  return [...after.gaps].some(([place, gap]) => gap.abs().lt(before.gaps.get(place)?.abs() ?? 0));
}

/** How far a record's numbers and lengths are from the bounds of their types. */
function roomIn({ entities }: Contract, { entity, data }: Write): [string, Decimal][] {
  const within = (place: string, shape: Shape, value: Value | undefined): [string, Decimal][] => {
    if (typeof value === 'string' && isNumberShape(shape))
      return [shape.min, shape.max].flatMap((bound, at) =>
        bound === undefined ? [] : [[`${place} ${at}`, Decimal.sub(value, bound)]],
      );
    if (typeof value === 'string' && shape.type === 'string')
      return [[place, new Decimal(shape.maxLength - value.length)]];
    const members = isList(value) || isValues(value) ? Object.entries(value) : [];
    const inner = members.flatMap(([key, member]) => {
      const part =
        'items' in shape ? shape.items : shape.type === 'object' ? shape.fields.get(key)?.shape : undefined;
      return part ? within(`${place}.${key}`, part, member) : [];
    });
    return 'items' in shape ? [[place, new Decimal(shape.maxLength - members.length)], ...inner] : inner;
  };
  return [...(entities.get(entity)?.fields.values() ?? [])].flatMap(({ name, shape }) =>
    within(name, shape, own(data, name)),
  );
}

/** What a step adds to the number of each entity's records and each operation's calls, and to the sum of each of their numbers. */
function changesOf({ entities, operations }: Contract, { decision }: Taken): [string, Decimal][] {
  const ofWrites = (decision?.writes ?? []).flatMap(
    ({ entity: name, operation, data, before }): [string, Decimal][] => {
      const entity = entities.get(name);
      const [was, is] = operation === 'delete' ? [data, undefined] : [before, data];
      return [
        [`${name} records`, new Decimal(Number(operation === 'create') - Number(operation === 'delete'))],
        ...(entity ? numberLeavesOf(entity) : []).map((leaf): [string, Decimal] => [
          `${name}.${labelOf(leaf)}`,
          sumOf(numbersAt(is, leaf.name)).minus(sumOf(numbersAt(was, leaf.name))),
        ]),
      ];
    },
  );
  const ofCalls = (decision?.calls ?? []).flatMap(({ operation: name, args }): [string, Decimal][] => {
    const operation = operations.get(name);
    if (!operation || operation.readOnly) return [];
    return [
      [`${name} calls`, new Decimal(1)],
      ...numberLeavesOf(requestEntity(operation)).map((leaf): [string, Decimal] => [
        `${name}.${labelOf(leaf)}`,
        sumOf(numbersAt(args, leaf.name)),
      ]),
    ];
  });
  return [...ofWrites, ...ofCalls];
}
