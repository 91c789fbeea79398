import type { KeptResult } from '../../../store/calls/call-store.js';

/** Reads that have been answered wait for company, so that each costs little more than its decision's commit. */
const readsKeptTogether = 32;
const readDelayMs = 100;
/** More than one, so that a short result need not wait for long ones. */
const maxWritesAtOnce = 2;

interface Group {
  readonly results: KeptResult[];
  readonly stored: Promise<void>;
  readonly follow: (write: Promise<void>) => void;
  readonly timer: NodeJS.Timeout;
  isDue: boolean;
}

/** Stores what calls give back, many to a commit. */
export class ResultKeeper {
  #group: Group | undefined;
  #writes = 0;

  constructor(private readonly write: (results: readonly KeptResult[]) => Promise<void>) {}

  /** Resolves once it is durable. One that `isAwaited` goes with the next write. */
  keep(result: KeptResult, isAwaited: boolean): Promise<void> {
    const group = (this.#group ??= this.#newGroup());
    if (group.results.push(result) >= readsKeptTogether || isAwaited) this.#makeDue(group);
    return group.stored;
  }

  #newGroup(): Group {
    let follow!: Group['follow'];
    const stored = new Promise<void>((resolve) => (follow = resolve));
    const timer = setTimeout(() => {
      this.#makeDue(group);
    }, readDelayMs);
    const group = { results: [], stored, follow, timer, isDue: false };
    return group;
  }

  #makeDue(group: Group): void {
    clearTimeout(group.timer);
    group.isDue = true;
    this.#writeDue();
  }

  #writeDue(): void {
    const group = this.#group;
    if (!group?.isDue || this.#writes === maxWritesAtOnce) return;
    this.#group = undefined;
    this.#writes++;
    group.follow(
      this.write(group.results).finally(() => {
        this.#writes--;
        this.#writeDue();
      }),
    );
  }
}
