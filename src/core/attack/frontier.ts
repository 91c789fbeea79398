import type { Decimal } from '../values/decimal.js';
import type { Random } from './random.js';
import type { World } from './world.js';

interface Novel {
  readonly world: World;
  readonly weight: number;
  picks: number;
}

export type Aim = 'invariant' | 'amount';

/** A record is kept for each of these lengths, so that a long sequence never crowds out a short one that is nearly as good. */
const lengths: Record<Aim, readonly number[]> = {
  invariant: [1, 2, 3, 4, 6, 12, 40, Infinity],
  amount: [3, 24],
};
const rivals = 4;

/** The worlds of one scene that are worth going on from: those that were new, and those that got furthest by some measure. */
export class Frontier {
  readonly #novel: Novel[] = [];
  /** Those that no sweep has gone on from yet. */
  readonly #unswept: Novel[] = [];
  readonly #furthest: Record<Aim, Map<string, { readonly value: Decimal; readonly world: World }>> = {
    invariant: new Map(),
    amount: new Map(),
  };

  /** It keeps at most `capacity` worlds of each kind. */
  constructor(
    readonly root: World,
    private readonly capacity: number,
    private readonly random: Random,
  ) {}

  get isEmpty(): boolean {
    return this.#novel.length === 0;
  }

  addNovel(world: World, weight: number): void {
    const novel = { world, weight, picks: 0 };
    this.random.keep(this.#unswept, novel, this.capacity);
    if (this.#novel.length < this.capacity) this.#novel.push(novel);
    else this.#novel[this.#best((a, b) => costOf(a) > costOf(b))] = novel;
  }

  /** Whether no world of its length got as far. */
  addMeasured(aim: Aim, key: string, value: Decimal, world: World): boolean {
    const furthest = this.#furthest[aim];
    const { length } = world.steps;
    let isRecord = false;
    for (const most of lengths[aim].filter((each) => length <= each)) {
      const known = furthest.get(`${key} ${most}`);
      const rank = known
        ? value.cmp(known.value) || known.world.steps.length - length
        : this.capacity - furthest.size;
      if (rank <= 0) continue;
      furthest.set(`${key} ${most}`, { value, world });
      isRecord = true;
    }
    return isRecord;
  }

  /** The newest in kind, and of those the shortest. Each is given once. */
  takeUnswept(): World | undefined {
    const costs = this.#unswept.map(({ world, weight }) => costOf({ world, weight, picks: 0 }));
    return this.#unswept.splice(costs.indexOf(Math.min(...costs)), 1)[0]?.world;
  }

  pick(): World {
    const { random } = this;
    const choice = random.below(20);
    const aim = choice < 5 && this.#furthest.invariant.size > 0 ? 'invariant' : 'amount';
    const furthest = choice < 7 ? random.pick([...this.#furthest[aim].values()]) : undefined;
    if (furthest) return furthest.world;
    const novel = choice < 17 ? this.#novel[this.#best((a, b) => costOf(a) < costOf(b))] : undefined;
    if (!novel) return this.root;
    novel.picks += 1;
    return novel.world;
  }

  /** The place of the best among a few. */
  #best(beats: (a: Novel, b: Novel) => boolean): number {
    const places = Array.from({ length: rivals }, () => this.random.below(this.#novel.length));
    return places.reduce((best, place) => {
      const [a, b] = [this.#novel[place], this.#novel[best]];
      return a && b && beats(a, b) ? place : best;
    });
  }
}

function costOf({ world, weight, picks }: Novel): number {
  return ((picks + 1) * (world.steps.length + 2)) / weight;
}
