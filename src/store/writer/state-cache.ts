import {
  nothingStored,
  Tables,
  type Loaded,
  type State,
  type StateKey,
  type Table,
} from '../../core/decision/state/state.js';
import { charactersOf } from '../../core/values/value.js';

const tables = Object.keys(nothingStored) as Table[];
/** A small value weighs 1. Past this, the cache starts again from nothing. */
const maxWeight = 50_000;
const recordCharactersPerWeight = 64;

/**
 * What one writer knows from its earlier batches. Nothing in it changes without a log entry, so it is
 * exact for as long as the log's head is the one that this writer left.
 */
export class StateCache {
  /** The last batch found all that it read here. */
  hadEverything = false;
  #tables = new Tables();
  #weight = 0;
  /** Of past meter readings, by key. */
  readonly #expiriesMs = new Map<string, number>();
  #head: string | undefined;
  #isUsable = false;
  #nowMs = 0;
  #confirmedMs = 0;

  /** No other writer came between the last two batches. While others write, a prefetch must not count on the cache. */
  get isUsable(): boolean {
    return this.#isUsable;
  }

  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    if (!this.#isUsable) return undefined;
    if (table === 'pastMeters' && this.#nowMs >= (this.#expiriesMs.get(key) ?? 0)) return undefined;
    return this.#tables.get(table, key);
  }

  /** For choosing what to prefetch, before the lock gives the real time. */
  assumeTime(nowMs: number): void {
    this.#nowMs = nowMs;
  }

  /** Call it under the lock, before anything is decided. */
  confirm(head: string, nowMs: number): void {
    // A batch that logged nothing leaves no mark of its time, so if the clock is set back, the next one's is earlier.
    this.#isUsable = head === this.#head && nowMs >= this.#confirmedMs;
    this.#nowMs = this.#confirmedMs = nowMs;
    if (this.#isUsable && this.#weight <= maxWeight) return;
    this.#tables = new Tables();
    this.#weight = 0;
    this.#expiriesMs.clear();
    this.#head = undefined;
  }

  /** Call it after the commit, with the head and the state that the batch left. */
  keep(
    head: string,
    state: State,
    expiriesMs: ReadonlyMap<string, number>,
    isCacheable: (key: StateKey) => boolean,
  ): void {
    this.#head = head;
    for (const table of tables) {
      for (const [key, value] of state.entries(table))
        if (isCacheable({ table, key })) this.#keep(table, key, value);
    }
    for (const [key, expiresMs] of expiriesMs) this.#expiriesMs.set(key, expiresMs);
  }

  #keep(table: Table, key: string, value: Loaded[Table]): void {
    const known = this.#tables.get(table, key);
    if (table !== 'records') {
      this.#weight +=
        known === undefined ? 1 + lengthOf(value) : Math.max(lengthOf(value) - lengthOf(known), 0);
      this.#tables.set<Table>(table, key, copyOf(value));
      return;
    }
    const record = value as Loaded['records'];
    // A record that was only read, such as an anchor, is read again and again. Most that were just written never are.
    if (known === undefined && record && 'operation' in record) return;
    this.#weight +=
      1 + (2 * key.length + (record ? charactersOf(record.data) : 0)) / recordCharactersPerWeight;
    const kept = record && {
      entity: record.entity,
      id: record.id,
      version: record.version,
      data: record.data,
    };
    this.#tables.set(table, key, copyOf(kept));
  }
}

function lengthOf(value: unknown): number {
  return Array.isArray(value) ? value.length : 0;
}

/** A proposed string is a slice of its request's body, and would keep all of that alive. */
function copyOf<Value>(value: Value): Value {
  if (value === null || (Array.isArray(value) && value.length === 0)) return value;
  return JSON.parse(JSON.stringify(value)) as Value;
}
