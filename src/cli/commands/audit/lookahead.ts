/** A stream that arrives in batches and is read an item at a time, with the next `depth` items in view. */
export class Lookahead<Item> {
  #items: Item[] = [];
  #at = 0;
  #ended = false;

  constructor(
    private readonly batches: AsyncIterator<Item[]>,
    private readonly depth: number,
  ) {}

  get first(): Item | undefined {
    return this.#items[this.#at];
  }

  /** Whether `fill` has to be awaited before the next look. */
  get isShort(): boolean {
    return !this.#ended && this.#items.length - this.#at < this.depth;
  }

  async fill(): Promise<void> {
    while (this.isShort) {
      const next = await this.batches.next();
      if (next.done) this.#ended = true;
      else [this.#items, this.#at] = [this.#items.slice(this.#at).concat(next.value), 0];
    }
  }

  skip(): void {
    this.#at++;
  }

  /** `Infinity` if no such item is in view. */
  distanceTo(isWanted: (item: Item) => boolean): number {
    const distance = this.#items.slice(this.#at, this.#at + this.depth).findIndex(isWanted);
    return distance < 0 ? Infinity : distance;
  }
}
