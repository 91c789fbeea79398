import type { Action } from '../contract/contract.js';
import { stages, type Decision, type Proposal } from '../decision/decision.js';
import { maxWaitMs } from '../testing/read/step.js';
import { periodAt } from '../values/calendar.js';
import { Decimal } from '../values/decimal.js';
import { stringifyJson } from '../values/stringify.js';
import { dayMs } from '../values/zone.js';
import { cluesIn, cluesOfScene, type Constants } from './clues.js';
import { comparisonsIn, isTime, type Comparison } from './comparisons.js';
import { cluesOfJson, Inputs, type Sources } from './inputs.js';
import type { Random } from './random.js';
import type { Agent, Scene } from './scene.js';
import {
  numberSlotsOf,
  slotsOf,
  unitOf,
  withInput,
  withNumber,
  withValue,
  type NumberSlot,
} from './slots.js';
import { comparisonsOf, pushed, rootsOf, substituted } from './solve.js';
import type { Proposing, World } from './world.js';

const maxRepairs = 5;
/** For an action that has never been carried out. */
const maxFirstRepairs = 16;
const maxExamples = 24;
const maxLookedAhead = 4;
const secondMs = 1000;
const hourMs = 3_600_000;

/** Chooses the next move in one scene: a proposal that gets through, a wait, or the approval. */
export class Player {
  readonly #random: Random;
  readonly #sources: Sources;
  /** By action: proposals that got through somewhere, and the author's. */
  readonly #examples = new Map<string, Proposal[]>();
  /** By action: the denied proposal that got furthest. */
  readonly #nearest = new Map<string, { readonly proposal: Proposal; readonly progress: number }>();
  readonly #foreseen = new WeakMap<World, readonly Comparison[]>();

  constructor(
    private readonly scene: Scene,
    constants: Constants,
    random: Random,
  ) {
    this.#random = random;
    const examples = scene.examples.map(({ input }) => cluesOfJson('', input));
    this.#sources = { random, constants, groups: [...cluesOfScene(scene), examples.flat()] };
    for (const example of scene.examples) this.#remember(example);
  }

  /** `undefined` if what it tried got nowhere. */
  move(world: World): World | undefined {
    const random = this.#random;
    if (world.held && random.chance(0.3)) return world.after({ kind: 'approve' });
    if (world.steps.at(-1)?.kind !== 'wait' && random.chance(0.12)) {
      const ms = this.waitMs(world);
      if (ms !== undefined) return world.after({ kind: 'wait', ms });
    }
    const drawn = this.#draw(world);
    return drawn && this.#getThrough(world, ...drawn);
  }

  /** One try at each action, and the approval. Chance alone would often leave a new state without the one move that matters. */
  *sweep(world: World): Generator<World | undefined> {
    const agent = this.#pickAgent(world);
    if (world.held) yield world.after({ kind: 'approve' });
    for (const action of agent?.actions ?? []) {
      const drawn = this.#draw(world, agent, action);
      yield drawn && this.#getThrough(world, ...drawn);
    }
  }

  /** To either side of a moment at which something changes. `undefined` if nothing depends on the time. */
  waitMs(world: World): number | undefined {
    const random = this.#random;
    const { nowMs } = world.store;
    const drawn = this.#draw(world);
    const compared = [...(drawn ? comparisonsOf(world, drawn[0]) : []), ...this.#ofInvariants(world)];
    const lengths = random.pick(
      [
        this.#sources.constants.lengthsMs,
        this.scene.contract.limits.flatMap(({ calendar }) =>
          calendar ? periodAt(calendar, nowMs).endMs - nowMs : [],
        ),
        compared.flatMap(({ type, gap }) => (gap && isTime(type) ? gap.abs().toNumber() : [])),
        world.held ? [Date.parse(world.held.expiresAt) - nowMs] : [],
        this.#sources.constants.readsClock
          ? [hourMs * (1 + random.below(23)), dayMs * (1 + random.below(31)), secondMs]
          : [],
      ].filter((each) => each.length > 0),
    );
    const length = lengths && random.pick(lengths);
    if (length === undefined) return undefined;
    const seconds = Math.ceil(length / secondMs) + random.pick([0, 0, 0, 1, -1]);
    return Math.min(Math.max(seconds, 1) * secondMs, maxWaitMs);
  }

  /** If the world's last number was set for the sake of later proposals: how their rules would stand. */
  foreseenIn(world: World): readonly Comparison[] {
    return this.#foreseen.get(world) ?? [];
  }

  /** The same proposal, with one of its numbers as far as it goes. */
  push(world: World, move: Proposing, slot: NumberSlot, direction: 1 | -1): Proposing {
    const inputs = new Inputs(world, move.agent, this.#sources);
    const roots = rootsOf(move, slot, new Decimal(1), (each) => comparisonsOf(world, each));
    const guesses = [
      ...roots.map(({ number }) => number),
      ...this.scene.contract.limits.map(({ max }) => new Decimal(max)),
      ...Array.from({ length: 6 }, () => inputs.number(slot.name, slot.shape)),
    ];
    return pushed(world, move, slot, direction, guesses);
  }

  #pickAgent({ steps }: World): Agent | undefined {
    const last = steps.findLast((step) => step.kind === 'propose');
    return last && this.#random.chance(0.7) ? last.agent : this.#random.pick(this.scene.agents);
  }

  #draw(
    world: World,
    agent = this.#pickAgent(world),
    action = this.#random.pick(agent?.actions ?? []),
  ): [Proposing, Inputs, Action] | undefined {
    const random = this.#random;
    if (!agent || !action) return undefined;
    const inputs = new Inputs(world, agent, this.#sources);
    const fresh: Proposing = { kind: 'propose', agent, proposal: inputs.proposal(action) };
    const known = random.chance(0.4)
      ? random.pick([...(this.#examples.get(action.name) ?? []), this.#nearest.get(action.name)?.proposal])
      : undefined;
    if (!known) return [fresh, inputs, action];
    // Each input comes from one of the two, so what was hard to find is kept while the rest varies.
    const changed = Object.entries(fresh.proposal.input).filter(() => random.chance(0.3));
    const proposal = {
      ...known,
      id: random.chance(0.5) && known.id !== undefined ? known.id : fresh.proposal.id,
    };
    return [
      withInput({ ...fresh, proposal }, { ...known.input, ...Object.fromEntries(changed) }),
      inputs,
      action,
    ];
  }

  #getThrough(world: World, first: Proposing, inputs: Inputs, action: Action): World | undefined {
    const random = this.#random;
    const repairs = world.coverage.hasDone(action.name) ? maxRepairs : maxFirstRepairs;
    const asks = world.mayAsk && random.chance(0.6);
    const tried = new Set<string>();
    let best: { move: Proposing; decision: Decision } | undefined;
    for (let [move, tries] = [first, 0]; tries <= repairs; tries++) {
      const text = stringifyJson([move.proposal.id ?? null, move.proposal.input]);
      if (best && tried.has(text)) {
        move = this.#repair(world, best.move, best.decision, inputs, action);
        continue;
      }
      tried.add(text);
      const preview = world.preview(move);
      if (!preview) return undefined;
      const { decision } = preview;
      const next = decision.outcome === 'allowed' || asks ? world.after(move, preview) : undefined;
      if (next) return this.#refine(world, move, next, inputs);
      if (!best || progressOf(decision) >= progressOf(best.decision)) best = { move, decision };
      move = this.#repair(world, best.move, best.decision, inputs, action);
    }
    const progress = best ? progressOf(best.decision) : 0;
    if (best && progress >= (this.#nearest.get(action.name)?.progress ?? 0))
      this.#nearest.set(action.name, { proposal: best.move.proposal, progress });
    return undefined;
  }

  #repair(world: World, move: Proposing, { findings }: Decision, inputs: Inputs, action: Action): Proposing {
    const random = this.#random;
    const slots = slotsOf(move);
    const isJudged = findings.some(
      ({ stage, rule }) => rule === 'assert' || stages.indexOf(stage) > stages.indexOf('shape'),
    );
    if (isJudged && random.chance(0.65)) {
      let repaired = move;
      for (let rounds = 1 + random.below(3); rounds > 0; rounds--)
        repaired = this.#flip(world, repaired, inputs, false);
      if (repaired !== move) return repaired;
    }
    const blamed = slots.filter(({ path }) => findings.some(({ field }) => field === path[0]));
    const slot = random.pick(blamed.length > 0 && random.chance(0.8) ? blamed : slots);
    if (!slot || random.chance(0.2)) return { ...move, proposal: inputs.proposal(action) };
    return withValue(move, slot, inputs.value(slot.name, slot.shape));
  }

  /** Changes one input so that one of the action's comparisons comes out the other way, or only just the same. */
  #flip(world: World, move: Proposing, inputs: Inputs, evenIfHeld: boolean): Proposing {
    const random = this.#random;
    const all = comparisonsOf(world, move);
    const failing = evenIfHeld ? all : all.filter(({ holds }) => !holds);
    const comparison = random.pick(failing);
    if (!comparison) return move;
    inputs.consider(comparison.sides.flatMap((side) => cluesIn('', undefined, side)));
    const slots = comparison.gap ? numberSlotsOf(move) : [];
    for (let tries = Math.min(slots.length, 3); tries > 0; tries--) {
      const [slot] = slots.splice(random.below(slots.length), 1);
      const solved = slot && this.#solve(move, slot, (each) => comparisonsOf(world, each), [comparison]);
      if (solved) return solved;
    }
    return substituted(move, comparison, random);
  }

  #solve(
    move: Proposing,
    slot: NumberSlot,
    measure: (move: Proposing) => readonly Comparison[],
    here?: readonly Comparison[],
  ): Proposing | undefined {
    const random = this.#random;
    const root = random.pick(rootsOf(move, slot, new Decimal(random.pick([1, 1, -1, 100])), measure, here));
    if (!root) return undefined;
    const nudge =
      root.comparison.operator === '==' ? random.pick([0, 0, 0, 0, 1, -1]) : random.pick([0, 0, 1, -1]);
    return withNumber(move, slot, root.number.plus(unitOf(slot.shape).times(nudge)));
  }

  /** A proposal that got through is often worth more with another number. */
  #refine(world: World, move: Proposing, next: World, inputs: Inputs): World {
    const random = this.#random;
    const slot = random.pick(numberSlotsOf(move));
    const choice = random.below(10);
    const after = (other: Proposing): World | undefined => (other === move ? undefined : world.after(other));
    let refined: World | undefined;
    if (choice < 2) refined = after(this.#flip(world, move, inputs, true));
    else if (slot && choice < 4 && next.mayAsk === world.mayAsk)
      refined = after(this.push(world, move, slot, random.chance(0.8) ? 1 : -1));
    else if (slot && choice < 7) refined = this.#aim(world, move, next, slot);
    const taken = (refined ?? next).steps.at(-1);
    if (taken?.kind === 'propose') this.#remember(taken.proposal);
    return refined ?? next;
  }

  /** Sets the number by what comes after it: so that an invariant, or a rule of some next proposal, is at its boundary. */
  #aim(world: World, move: Proposing, next: World, slot: NumberSlot): World | undefined {
    const laters = Array.from({ length: maxLookedAhead }, () => this.#draw(next)?.[0]).filter(
      (each) => each !== undefined,
    );
    const compared = (after: World | undefined): Comparison[] => {
      if (!after) return [];
      const ofLaters = laters.flatMap((later, at) =>
        comparisonsOf(after, later).map((each) => ({
          ...each,
          place: `${later.proposal.action} ${each.place}`,
          turn: `${each.turn} ${at}`,
        })),
      );
      return [...this.#ofInvariants(after), ...ofLaters];
    };
    const solved = this.#solve(move, slot, (each) => compared(world.after(each)), compared(next));
    const aimed = solved && world.after(solved);
    if (aimed) this.#foreseen.set(aimed, compared(aimed));
    return aimed;
  }

  #ofInvariants({ store }: World): Comparison[] {
    const { invariants } = this.scene;
    return comparisonsIn(
      invariants.all.map(({ assert }) => assert),
      invariants.contextOf(store),
    );
  }

  #remember(proposal: Proposal): void {
    const examples = this.#examples.get(proposal.action) ?? [];
    this.#examples.set(proposal.action, examples);
    this.#random.keep(examples, proposal, maxExamples);
  }
}

/** A later stage is further, and so are fewer findings. */
function progressOf({ findings }: Decision): number {
  const stops = findings.filter(({ effect }) => effect !== 'override' && effect !== 'observe');
  return (
    100 * (1 + Math.min(stages.length, ...stops.map(({ stage }) => stages.indexOf(stage)))) - stops.length
  );
}
