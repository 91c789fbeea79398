/**
 * The search runs in episodes. Each takes a world that was new or got furthest, and goes a few moves on from it. No choice
 * depends on the clock or on the budget, so a run that stops later has first made all the moves of one that stops sooner.
 */
import type { Exposure } from '../analysis/exposure/exposure-report.js';
import type { Contract } from '../contract/contract.js';
import type { Invariant } from '../testing/test-case.js';
import type { Decimal } from '../values/decimal.js';
import { constantsOf } from './clues.js';
import { comparisonsIn, type Comparison } from './comparisons.js';
import { Coverage } from './coverage.js';
import { Floors } from './floors.js';
import { Frontier } from './frontier.js';
import { growthOf, type Growth } from './growth.js';
import { Novelty } from './novelty.js';
import { Player } from './player.js';
import { Random } from './random.js';
import type { Scene } from './scene.js';
import { shrink } from './shrink.js';
import { World, type Taken } from './world.js';

/** All that the search keeps for one scene. */
interface Arena {
  readonly number: number;
  readonly frontier: Frontier;
  readonly player: Player;
}

export const maxSequenceSteps = 250;
/** Once every invariant is broken, the search for shorter sequences ends after this many steps without one. */
const patienceSteps = 4000;
/** The worlds that are kept hold about this many records in all, of each kind that a frontier has. */
const maxKeptRecords = 200_000;
/** What a world costs besides its given records, counted in records. */
const recordsPerWorld = 100;
const maxLoopSteps = 6;
const maxLoopsTried = 10_000;
const triesPerLoop = 4;

export class Search {
  readonly coverage: Coverage;
  readonly floors: Floors;
  /** The shortest sequence that breaks each. */
  readonly broken = new Map<Invariant, World>();
  readonly growing = new Map<string, Growth>();
  readonly #random: Random;
  readonly #novelty: Novelty;
  /** By test file. */
  readonly #arenas: readonly (readonly Arena[])[];
  readonly #invariantCount: number;
  readonly #loopTries = new Map<string, number>();
  #lastFindStep = 0;

  constructor(contract: Contract, exposure: Exposure, scenes: readonly Scene[], seed: number) {
    this.#random = new Random(seed);
    this.coverage = new Coverage(contract);
    this.floors = new Floors(contract, exposure);
    const files = [...new Set(scenes.map(({ file }) => file))];
    const invariants = files.flatMap((file) => file.invariants);
    const constants = constantsOf(
      contract,
      invariants.map(({ assert }) => assert),
    );
    this.#novelty = new Novelty(constants);
    this.#invariantCount = invariants.length;
    const arenas = scenes.flatMap((scene, number) => {
      const root = new World(scene, this.coverage);
      // Where tests add the records that an invariant reads, the file's own start is not one that it speaks of.
      const isOwn = scene.start.written.length === 0;
      const hasOthers =
        scene.file.tests.length > 0 && scene.file.tests.every(({ written }) => written.length > 0);
      if (root.broken.length > 0 && isOwn && hasOthers) return [];
      for (const invariant of root.broken) this.broken.set(invariant, root);
      const capacity = maxKeptRecords / scenes.length / (scene.start.given.length + recordsPerWorld);
      const frontier = new Frontier(
        root,
        Math.ceil(capacity * (isOwn ? Math.max(1, scenes.length / files.length / 2) : 1)),
        this.#random,
      );
      return scene.agents.length > 0
        ? [{ number, frontier, player: new Player(scene, constants, this.#random) }]
        : [];
    });
    this.#arenas = files
      .map((file) => arenas.filter(({ frontier }) => frontier.root.scene.file === file))
      .filter((each) => each.length > 0);
  }

  get isDone(): boolean {
    const isAllBroken = this.#invariantCount > 0 && this.broken.size === this.#invariantCount;
    return (
      this.#arenas.length === 0 || (isAllBroken && this.coverage.steps > this.#lastFindStep + patienceSteps)
    );
  }

  runEpisode(): void {
    const random = this.#random;
    const arena = this.#pickArena();
    if (!arena) return;
    const longest = this.#longestOfUse(arena.frontier.root.scene);
    const unswept = random.chance(0.2) ? arena.frontier.takeUnswept()?.copy() : undefined;
    if (unswept && unswept.steps.length < longest) {
      for (const next of arena.player.sweep(unswept)) if (next) this.#observe(arena, unswept, next);
      return;
    }
    const start = arena.frontier.pick();
    let world = (start.steps.length < longest ? start : arena.frontier.root).copy();
    if (world.steps.length > 1 && random.chance(0.15)) world = this.#vary(arena, world, longest);
    for (let moves = 1 + random.below(4); moves > 0 && world.steps.length < longest; moves--) {
      if (world.steps.length > 0 && random.chance(0.12)) {
        world = this.#repeat(arena, world, longest);
        continue;
      }
      const next = arena.player.move(world);
      if (!next) continue;
      // What is new is followed up at once.
      if (this.#observe(arena, world, next) && random.chance(0.5)) moves += 1;
      world = next;
    }
  }

  /** Half of a file's episodes start from its own setting, unless nothing can be done there. */
  #pickArena(): Arena | undefined {
    const random = this.#random;
    const arenas = random.pick(this.#arenas) ?? [];
    const arena = random.chance(0.5) ? arenas[0] : random.pick(arenas);
    const lively = arenas.filter(({ frontier }) => !frontier.isEmpty);
    return (arena?.frontier.isEmpty && random.chance(0.7) ? random.pick(lively) : undefined) ?? arena;
  }

  /** When all of a file's invariants are broken, only shorter sequences matter. */
  #longestOfUse({ file: { invariants } }: Scene): number {
    const lengths = invariants.map((invariant) => this.broken.get(invariant)?.steps.length ?? Infinity);
    return invariants.length > 0
      ? Math.max(1, Math.min(Math.max(...lengths) - 1, maxSequenceSteps))
      : maxSequenceSteps;
  }

  /** Puts another move into the middle of a sequence, or in place of one, and takes the rest again. */
  #vary(arena: Arena, world: World, longest: number): World {
    const { steps } = world;
    if (steps.length > 2 * maxLoopSteps) return world;
    const at = this.#random.below(steps.length);
    const before = [...arena.frontier.root.replay(steps.slice(0, at))].at(-1) ?? arena.frontier.root.copy();
    const varied = arena.player.move(before);
    if (!varied) return world;
    this.#observe(arena, before, varied);
    return this.#follow(arena, varied, steps.slice(at + this.#random.below(2)), longest);
  }

  /** Takes the last few steps again and again, perhaps with a wait between rounds. */
  #repeat(arena: Arena, world: World, longest: number): World {
    const random = this.#random;
    const loop = world.steps.slice(-random.pick([1, 1, 2, 2, 3, 4, maxLoopSteps]));
    if (world.loneAgent)
      this.#seekGrowth(arena, world, loop.filter(({ kind }) => kind === 'propose').length === 0 ? [] : loop);
    const waitMs = random.chance(0.3) ? arena.player.waitMs(world) : undefined;
    const round: readonly Taken[] = waitMs === undefined ? loop : [{ kind: 'wait', ms: waitMs }, ...loop];
    let last = world;
    for (let rounds = random.pick([1, 1, 1, 2, 2, 4, 8, 30]); rounds > 0; rounds--) {
      const { length } = last.steps;
      last = this.#follow(arena, last, round, longest);
      if (last.steps.length < length + round.length) break;
    }
    return last;
  }

  #follow(arena: Arena, from: World, steps: readonly Taken[], longest: number): World {
    let world = from;
    for (const next of from.replay(steps.slice(0, Math.max(0, longest - from.steps.length)))) {
      this.#observe(arena, world, next);
      world = next;
    }
    return world;
  }

  #seekGrowth({ frontier: { root } }: Arena, world: World, loop: readonly Taken[]): void {
    if (loop.length === 0 || world.steps.length > 2 * maxLoopSteps) return;
    const key = loop.map((step) => step.decision?.action ?? 'wait').join();
    const tries = this.#loopTries.get(key) ?? 0;
    if (tries === 0 && this.#loopTries.size >= maxLoopsTried) return;
    this.#loopTries.set(key, tries + 1);
    // A loop may work only with some inputs, so it is tried again, but ever more seldom.
    if (this.#random.below(tries + 1) >= triesPerLoop) return;
    const found = growthOf(root, loop);
    const base = [...root.replay(world.steps.slice(0, -loop.length))].at(-1);
    for (const growth of found.length > 0 || !base ? found : growthOf(base, loop)) {
      const known = this.growing.get(growth.what);
      const rank = known
        ? known.shown.steps.length - growth.shown.steps.length ||
          growth.perRound.abs().cmp(known.perRound.abs())
        : 1;
      if (rank > 0) this.growing.set(growth.what, growth);
    }
  }

  /** The same steps from the file's own setting, where a printed test needs none of its own. */
  #fromOwnSetting({ scene, steps }: World): World[] {
    const roots = this.#arenas.flat().map(({ frontier }) => frontier.root);
    const root = roots.find(
      (each) => each.scene.file === scene.file && each.scene.start.written.length === 0,
    );
    if (!root || root.scene === scene) return [];
    const recast = steps.flatMap((step): Taken[] => {
      if (step.kind !== 'propose') return [step];
      const agent = root.scene.agents.find(({ name }) => name === step.agent.name);
      return agent?.actions.some(({ name }) => name === step.proposal.action) ? [{ ...step, agent }] : [];
    });
    return [...root.replay(recast)];
  }

  /** Whether anything about the world is new. */
  #observe({ number, frontier, player }: Arena, before: World, world: World): boolean {
    const { invariants } = world.scene;
    for (const invariant of world.broken) {
      if (world.steps.length >= (this.broken.get(invariant)?.steps.length ?? Infinity)) continue;
      const isGoal = ({ broken }: World): boolean => broken.includes(invariant);
      const shortest = shrink(frontier.root, world, isGoal, player);
      this.broken.set(invariant, this.#fromOwnSetting(shortest).find(isGoal) ?? shortest);
      this.#lastFindStep = this.coverage.steps;
    }
    const compared = comparisonsIn(
      invariants.all.map(({ assert }) => assert),
      invariants.contextOf(world.store),
    );
    const records = [
      ...compared.map((comparison) => {
        const nearness = nearnessOf(comparison);
        return nearness && frontier.addMeasured('invariant', comparison.place, nearness, world);
      }),
      ...this.floors.note(world).map(([key, moved]) => frontier.addMeasured('amount', key, moved, world)),
    ];
    const weight = this.#novelty.weigh(number, before, world, [...compared, ...player.foreseenIn(world)]);
    if (weight > 0) frontier.addNovel(world, weight);
    return weight > 1 || records.includes(true);
  }
}

/** Greater as a comparison of an invariant comes nearer to failing. */
function nearnessOf({ operator, gap, isNegated }: Comparison): Decimal | undefined {
  if (!gap) return undefined;
  const nearness = {
    '<': gap,
    '<=': gap,
    '>': gap.neg(),
    '>=': gap.neg(),
    '==': gap.abs(),
    '!=': gap.abs().neg(),
  }[operator];
  return isNegated ? nearness?.neg() : nearness;
}
