/** Seeded, so that every run of the demo meets the same kinds of traffic. */
export class Dice {
  #state = 20_240_229;

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return least + (this.#state % (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  /** An amount of money, as text. */
  amount(least: number, most: number): string {
    return `${String(this.between(least, most - 1))}.${this.pick(['00', '00', '50', '95', '20'])}`;
  }
}
