export type Random = ReturnType<typeof seededRandom>;

/** The same seed gives the same choices. It is a 64-bit linear congruential generator, read at its high bits. */
export function seededRandom(seed: number) {
  let state = BigInt(seed);
  const fraction = () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 32n) / 2 ** 32;
  };
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  const chance = (share: number) => fraction() < share;
  const pick = <T>(items: readonly T[]): T => items[between(0, items.length - 1)];
  return {
    between,
    chance,
    pick,
    /** At least one of the items, in their order. */
    some<T>(items: readonly T[], share = 0.5): T[] {
      const chosen = items.filter(() => chance(share));
      return chosen.length > 0 ? chosen : [pick(items)];
    },
    /** Deals the items in a random order, each once before any comes again. */
    deck<T>(items: readonly T[]): () => T {
      const left: T[] = [];
      return () => {
        if (left.length === 0) left.push(...items);
        return left.splice(between(0, left.length - 1), 1)[0];
      };
    },
    several: <T>(least: number, most: number, make: (index: number) => T): T[] =>
      Array.from({ length: between(least, most) }, (_, index) => make(index)),
    weighted: <T>(choices: readonly [weight: number, make: () => T][]): T =>
      pick(choices.flatMap(([weight, make]) => Array<() => T>(weight).fill(make)))(),
  };
}
