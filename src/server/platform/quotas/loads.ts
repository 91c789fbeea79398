/** What all callers have been using lately, and from that, how much of the time is kept from a heavier one. */
import type { WorkClock } from '../../../store/work-clock.js';

/** How fast recent use is forgotten. */
export const memoryMs = 200;
/** While one piece of work holds the thread, nobody else can show any load. So only this much of it counts as time gone by. */
const maxForgottenMs = 10;
/** Lighter callers with this load between them could fill all the time that they are given. */
const busyLoad = 1 / 3;
/** Less than this is a health check now and then. */
const negligibleLoad = 0.0005;
/** Each group of callers but the last has sizes below its bound. */
const groupBoundsMs = [1, 4, 16, 64];

/** One caller's recent use. Its weight, by which callers are compared, is `load` times `sizeMs`. */
export interface Use {
  /** The part of the time that was spent on it. */
  load: number;
  /** The part of the time in which it was waiting for an answer. */
  waiting: number;
  /** How much it asks for at once. Others wait longer behind one large piece of work than among many small ones. */
  sizeMs: number;
}

/** Sums over callers of about one size, plain and multiplied by each one's weight. With these, no caller need be listed. */
class Group {
  load = 0;
  waiting = 0;
  weightedLoad = 0;
  weightedWaiting = 0;

  constructor(readonly boundMs: number) {}
}

export class Loads {
  readonly #largest = new Group(Infinity);
  readonly #groups = [...groupBoundsMs.map((boundMs) => new Group(boundMs)), this.#largest];
  #atMs = 0;
  #age = 0;

  constructor(
    readonly clock: WorkClock,
    /** The part of the time that a caller keeps, however busy the others are. */
    private readonly minShare: number,
  ) {}

  /** Lets all use fade until now, just after a piece of work that took `busyMs`. Returns its age: each unit divides it by e. */
  fade(nowMs: number, busyMs: number): number {
    const passedMs = nowMs - this.#atMs;
    if (passedMs <= 0) return this.#age;
    const aged = (passedMs - Math.max(0, Math.min(busyMs, passedMs) - maxForgottenMs)) / memoryMs;
    const left = Math.exp(-aged);
    for (const group of this.#groups) {
      group.load *= left;
      group.waiting *= left;
      group.weightedLoad *= left * left;
      group.weightedWaiting *= left * left;
    }
    this.#atMs = nowMs;
    return (this.#age += aged);
  }

  /** Adds a caller's use to the sums, or with -1 takes it out. */
  count({ load, waiting, sizeMs }: Use, sign: 1 | -1): void {
    const group = this.#groups.find(({ boundMs }) => sizeMs < boundMs) ?? this.#largest;
    const weight = load * sizeMs;
    group.load += sign * load;
    group.waiting += sign * waiting;
    group.weightedLoad += sign * load * weight;
    group.weightedWaiting += sign * waiting * weight;
  }

  /**
   * The part of the time that is kept from a caller of this size and load, whose own use must not be in the sums.
   * Each other caller counts by how much lighter it is, so equals never hold each other back. A heavier one counts
   * against the lighter ones of its own group only, so it cannot shield a second heavy caller from a crowd.
   *
   * Callers that are being crowded out have little load to show. By the root, they get more room than they use, and
   * more again as they fill it. One that sends a request at a time shows least of all, so its waiting counts too.
   */
  pressureOn(sizeMs: number, load: number): number {
    if (load <= negligibleLoad) return 0;
    const weight = load * sizeMs;
    let lighterLoad = 0;
    let lighterWaiting = 0;
    for (const group of this.#groups) {
      lighterLoad += Math.max(0, group.load - group.weightedLoad / weight);
      lighterWaiting += Math.max(0, group.waiting - group.weightedWaiting / weight);
    }
    if (lighterLoad <= negligibleLoad) return 0;
    return Math.min(1 - this.minShare, Math.max(Math.sqrt(lighterLoad / busyLoad), lighterWaiting));
  }
}
