import assert from 'node:assert';
import type { QueryResult } from 'pg';
import type { Contract } from '../../core/contract/contract.js';
import { State, type Loaded, type StateKey, type Table } from '../../core/decision/state/state.js';
import type { WriterConnection } from '../postgres/writer-connection.js';
import type { Hindrance, RecordStore, SharedValue } from '../records/record-store.js';
import type { Wanted } from '../records/staged-records.js';
import type { LogTransaction, Stamps } from '../transaction/log-transaction.js';
import { Load, maxOccupied, sparseTables, type KeyUse, type LoadKey, type Lookups } from './load.js';
import type { Learnt, StateCache } from './state-cache.js';

// These only share out the work. `decide()` bounds what one proposal reads, so none of them changes a verdict.
const maxSharedRounds = 16;
/** Of records and held proposals. A small proposal can name large ones, so its own size says nothing. */
const maxSharedBytes = 1024 * 1024;
/** Of one round, for a submission that has its batch to itself. */
const maxRoundBytes = 4 * 1024 * 1024;

/** What one round has read. */
interface Round {
  readonly load: Load;
  readonly result: QueryResult | undefined;
  readonly shared: readonly [StateKey, SharedValue][];
}

/** Gets one batch what it reads: from the cache, by a prefetch that travels with the lock, or in later rounds. */
export class Loader {
  readonly state: State;
  /** By idempotency key; `null` if it is unused. */
  readonly keyUses = new Map<string, KeyUse | null>();
  readonly #expiriesMs = new Map<string, number>();
  readonly #occupied = new Map<string, readonly string[] | null>();
  /** By `<table> <key>`: why it was not loaded. */
  readonly #hindrances = new Map<string, Hindrance>();
  #prefetched: Round | undefined;
  #transaction: LogTransaction | undefined;
  #rounds = 0;
  #bytes = 0;
  #hasReadState = false;

  constructor(
    private readonly connection: WriterConnection,
    private readonly lookups: Lookups,
    private readonly cache: StateCache,
    private readonly records: RecordStore,
    readonly isAlone: boolean,
  ) {
    this.state = new State(cache);
    cache.assumeTime(Date.now());
  }

  /** The batch has read as much as several submissions may between them. Only its first may go on loading. */
  get isOverBudget(): boolean {
    return this.#bytes >= maxSharedBytes || this.#rounds >= maxSharedRounds;
  }

  /** Guessing keys costs time, which is wasted while the cache has them all. A batch that misses then waits one round. */
  get shouldPrefetch(): boolean {
    return !this.cache.hadEverything;
  }

  /** Call it once the lock has been asked for: statements run in order, so the keys are read under it. */
  async prefetch(assumed: Contract, keys: readonly LoadKey[]): Promise<void> {
    if (!this.records.staged.mayBePending(assumed)) this.#prefetched = await this.#read(assumed, keys);
  }

  /** Call it under the lock, before anything is decided. It drops whatever was assumed wrongly. */
  confirm(transaction: LogTransaction, contract: Contract): void {
    this.#transaction = transaction;
    this.cache.confirm(transaction);
    // Another contract may keep the same records elsewhere.
    if (this.#prefetched?.load.contract === contract) this.#fill(this.#prefetched);
  }

  /** Why this batch cannot have the key, if it has tried. */
  hindranceOf({ table, key }: LoadKey): Hindrance | undefined {
    return this.#hindrances.size === 0 ? undefined : this.#hindrances.get(`${table} ${key}`);
  }

  /** Loads at least one of the keys, or finds its hindrance. */
  async load(contract: Contract, keys: readonly LoadKey[]): Promise<void> {
    const { staged } = this.records;
    if (staged.mayBePending(contract)) {
      assert(this.#transaction, 'A batch loads under the lock.');
      await staged.settleWithin(this.#transaction, contract, wantedBy(keys));
    }
    const read = await this.#read(contract, keys);
    assert(read, 'A submission that waits for a load names a key.');
    this.#fill(read);
    this.#rounds++;
  }

  /** Call it once all is decided. */
  stampsAfter({ stamps }: LogTransaction, contract: Contract): Stamps {
    // A load may have migrated a record. After a failover that lost the move, a stamp would still vouch for it.
    if (this.records.staged.mayBePending(contract)) return new Map();
    return this.cache.stampsAfter(stamps, this.state, this.#learnt(contract));
  }

  /** Call it after the commit. */
  keep(transaction: LogTransaction, contract: Contract): void {
    this.cache.hadEverything = !this.#hasReadState;
    this.cache.keep(transaction, this.state, this.#learnt(contract));
  }

  #learnt(contract: Contract): Learnt {
    const reader = this.records.sharedReader(contract);
    return {
      expiriesMs: this.#expiriesMs,
      occupied: this.#occupied,
      isCacheable: (key) => !reader?.has(key) && this.lookups(contract, key).isCacheable,
    };
  }

  async #read(contract: Contract, keys: readonly LoadKey[]): Promise<Round | undefined> {
    this.#hasReadState ||= keys.some(({ table }) => table !== 'idempotency');
    const reader = this.records.sharedReader(contract);
    const isShared = (key: LoadKey): key is StateKey =>
      key.table !== 'idempotency' && reader?.has(key as StateKey) === true;
    const sharedKeys = reader ? keys.filter(isShared) : [];
    const ownKeys = reader ? keys.filter((key) => !isShared(key)) : keys;
    const load = new Load(this.lookups, contract, [...ownKeys, ...this.#listsWorthLoading(keys)]);
    const statement = load.statement(this.isOverBudget ? maxRoundBytes : maxSharedBytes - this.#bytes);
    if (!statement && sharedKeys.length === 0) return undefined;
    const [[result], shared] = await Promise.all([
      statement ? this.connection.send(statement) : [],
      reader && sharedKeys.length > 0 ? reader.read(this.connection, sharedKeys, this.isAlone) : [],
    ]);
    return { load, result, shared };
  }

  #listsWorthLoading(keys: readonly LoadKey[]): LoadKey[] {
    return sparseTables
      .filter((table) => this.cache.wantsKeysOf(table) && keys.some((key) => key.table === table))
      .map((table) => ({ table: 'occupied', key: table }));
  }

  #fill({ load, result, shared }: Round): void {
    for (const [{ table, key }, found] of shared) {
      if (found.kind === 'found') {
        this.state.set(table, key, found.value);
        this.#bytes += found.bytes ?? 0;
      } else this.#hindrances.set(`${table} ${key}`, found);
    }
    if (!result) return;
    this.#bytes += load.fill(result, ({ table, key }, { value, expiresMs }) => {
      if (table === 'idempotency') this.keyUses.set(key, value as KeyUse | null);
      else if (table === 'occupied') this.#occupied.set(key, whole(value as string[]));
      else this.state.set(table, key, value as Loaded[Table]);
      if (expiresMs !== undefined) this.#expiriesMs.set(key, expiresMs);
    });
  }
}

function whole(listed: readonly string[]): readonly string[] | null {
  return listed.length > maxOccupied ? null : listed;
}

function wantedBy(keys: readonly LoadKey[]): Wanted {
  const of = (...tables: LoadKey['table'][]): string[] =>
    keys.flatMap(({ table, key }) => (tables.includes(table) ? key : []));
  return {
    keys: of('records', 'baselines'),
    terms: [...of('referrers'), ...of('referrerIds').map((key) => key.replace(/>\d+=/, '='))],
  };
}
