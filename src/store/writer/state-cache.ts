import {
  nothingStored,
  Tables,
  type Loaded,
  type State,
  type StateKey,
  type Table,
} from '../../core/decision/state/state.js';
import { charactersOf } from '../../core/values/value.js';
import { freshBytes } from '../random.js';
import type { LogTransaction, Stamps } from '../transaction/log-transaction.js';

const tables = Object.keys(nothingStored) as Table[];
/** A small value weighs 1. Past this, the cache starts again from nothing. */
const maxWeight = 50_000;
const recordCharactersPerWeight = 64;
/** Every commit rewrites them all. */
const maxStamps = 32;
/** Loading this many keys one by one has cost more than listing a sparse table would. */
const listedFromWeight = 256;

/** Values that go out of date together: one entity's records, or one other kind of state. */
class Group extends Tables {
  weight = 0;
  stamp: string | undefined;
  /** Nothing is stored under any other key. `null` if there are too many to list. */
  occupied: Set<string> | null | undefined;
}

/** What a batch has learnt besides its state. */
export interface Learnt {
  /** Of past meter readings, by key. */
  readonly expiriesMs: ReadonlyMap<string, number>;
  /** By sparse table: its keys when the batch began, or `null` if there are too many. */
  readonly occupied: ReadonlyMap<string, readonly string[] | null>;
  readonly isCacheable: (key: StateKey) => boolean;
}

/**
 * What one writer knows from its earlier batches. Nothing in it changes without a log entry, so it is exact while the
 * log's head is the one that this writer left. After another's write, a group is exact if the head still has its stamp:
 * whoever changes a group takes its stamp off, and no stamp is used twice.
 */
export class StateCache {
  /** The last batch found all that it read here. */
  hadEverything = false;
  readonly #groups = new Map<string, Group>();
  /** Of past meter readings, by key. */
  readonly #expiriesMs = new Map<string, number>();
  #head: string | undefined;
  #isOnlyWriter = false;
  #nowMs = 0;
  #confirmedMs = 0;

  /** No other writer came between the last two batches. */
  get isOnlyWriter(): boolean {
    return this.#isOnlyWriter;
  }

  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    const group = this.#groups.get(groupOf(table, key));
    if (group?.occupied?.has(key) === false) return nothingStored[table];
    if (table === 'pastMeters' && this.#nowMs >= (this.#expiriesMs.get(key) ?? 0)) return undefined;
    return group?.get(table, key);
  }

  /** Whether a list of the table's keys would spare enough loads. */
  wantsKeysOf(table: Table): boolean {
    const group = this.#groups.get(table);
    return group !== undefined && group.occupied === undefined && group.weight >= listedFromWeight;
  }

  /** For choosing what to prefetch, before the lock gives the real time. */
  assumeTime(nowMs: number): void {
    this.#nowMs = nowMs;
  }

  /** Call it under the lock, before anything is decided. */
  confirm({ head, stamps, nowMs }: LogTransaction): void {
    let weight = 0;
    for (const group of this.#groups.values()) weight += group.weight;
    // A batch that logged nothing leaves no mark of its time, so if the clock is set back, the next one's is earlier.
    if (weight > maxWeight || nowMs < this.#confirmedMs) this.#groups.clear();
    this.#nowMs = this.#confirmedMs = nowMs;
    this.#isOnlyWriter = this.#head === undefined || head === this.#head;
    if (!this.#isOnlyWriter) this.#keepOnlyStamped(stamps);
    if (!this.#groups.has('meters')) this.#expiriesMs.clear();
  }

  /** The stamps that the head is to have after a batch. A writer that has the log to itself adds none. */
  stampsAfter(found: Stamps, state: State, { isCacheable }: Learnt): Stamps {
    if (this.#isOnlyWriter && found.size === 0) return found;
    const stamps = new Map(found);
    for (const group of this.#isOnlyWriter ? [] : groupsIn(state, isCacheable))
      if (!stamps.has(group) && stamps.size < maxStamps) stamps.set(group, freshBytes(9).toString('base64'));
    for (const group of groupsIn(state.updates)) stamps.delete(group);
    for (const { entity } of state.uncommitted) stamps.delete(`${entity}/`);
    return stamps;
  }

  /** Call it after the commit, with the state that the batch left. */
  keep({ head, stamps }: LogTransaction, state: State, learnt: Learnt): void {
    this.#head = head;
    for (const [table, keys] of learnt.occupied) {
      const group = this.#group(table);
      group.occupied = keys && new Set(keys);
      group.weight += keys?.length ?? 0;
    }
    for (const table of tables) {
      for (const [key, value] of state.entries(table)) {
        const name = groupOf(table, key);
        // While others write, the rest would be out of date before it is used.
        if ((this.#isOnlyWriter || stamps.has(name)) && learnt.isCacheable({ table, key }))
          keepIn(this.#group(name), { table, key }, value);
      }
    }
    for (const [key, expiresMs] of learnt.expiriesMs) this.#expiriesMs.set(key, expiresMs);
    for (const [name, group] of this.#groups) group.stamp = stamps.get(name);
    if (!this.#isOnlyWriter) this.#keepOnlyStamped(stamps);
  }

  #keepOnlyStamped(stamps: Stamps): void {
    for (const [name, { stamp }] of this.#groups)
      if (stamp === undefined || stamp !== stamps.get(name)) this.#groups.delete(name);
  }

  #group(name: string): Group {
    let group = this.#groups.get(name);
    if (!group) this.#groups.set(name, (group = new Group()));
    return group;
  }
}

/** An entity's group ends in a slash, so that it is never a table's. */
function groupOf(table: Table, key: string): string {
  if (table === 'records') return key.slice(0, key.indexOf('/') + 1);
  return table === 'pastMeters' ? 'meters' : table;
}

function groupsIn(values: Tables, counts: (key: StateKey) => boolean = () => true): Set<string> {
  const groups = new Set<string>();
  for (const table of tables)
    for (const [key] of values.entries(table)) if (counts({ table, key })) groups.add(groupOf(table, key));
  return groups;
}

function keepIn(group: Group, { table, key }: StateKey, value: Loaded[Table]): void {
  const known = group.get(table, key);
  group.occupied?.add(key);
  if (table !== 'records') {
    group.weight +=
      known === undefined ? 1 + lengthOf(value) : Math.max(lengthOf(value) - lengthOf(known), 0);
    group.set<Table>(table, key, copyOf(value));
    return;
  }
  const record = value as Loaded['records'];
  const wasWritten = record !== null && 'operation' in record;
  // A record that was only read, such as an anchor, is read again and again. Most that were just written never are.
  if (known === undefined && wasWritten) return;
  group.weight += 1 + (2 * key.length + (record ? charactersOf(record.data) : 0)) / recordCharactersPerWeight;
  const kept = record && { entity: record.entity, id: record.id, version: record.version, data: record.data };
  group.set(table, key, wasWritten ? copyOf(kept) : kept);
}

function lengthOf(value: unknown): number {
  return Array.isArray(value) ? value.length : 0;
}

/** A proposed string is a slice of its request's body, and would keep all of that alive. */
function copyOf<Value>(value: Value): Value {
  if (value === null || (Array.isArray(value) && value.length === 0)) return value;
  return JSON.parse(JSON.stringify(value)) as Value;
}
