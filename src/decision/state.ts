import type { Decision, StoredRecord, Write } from './decision.js';

/** What each kind of key loads. */
export interface Loaded {
  /** By `recordKey`; `null` if there is no such record. */
  records: StoredRecord | null;
  /** By `totalKey`. */
  totals: string;
  /** By term: how many committed records hold that reference, up to `maxReferrersCounted`. */
  referrers: number;
}

export type Table = keyof Loaded;

export const maxReferrersCounted = 1000;

/** What a key loads when nothing is stored under it. */
export const nothingStored: Readonly<Loaded> = { records: null, totals: '0', referrers: 0 };

export interface Need {
  readonly table: Table;
  readonly key: string;
}

/** An entity's name has no slash, so the first one ends it. */
export function recordKey(entity: string, id: string): string {
  return `${entity}/${id}`;
}

/** The part of the store that has been loaded, with the decisions made since applied to it. */
export class State {
  readonly #tables: { [T in Table]: Map<string, Loaded[T]> } = {
    records: new Map(),
    totals: new Map(),
    referrers: new Map(),
  };

  /** In the order of their decisions. */
  readonly uncommitted: Write[] = [];

  /** `undefined` means not loaded yet. */
  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    return this.#tables[table].get(key);
  }

  set<T extends Table>(table: T, key: string, value: Loaded[T]): void {
    this.#tables[table].set(key, value);
  }

  apply({ writes, totals }: Decision): void {
    for (const write of writes) {
      this.set('records', recordKey(write.entity, write.id), write.operation === 'delete' ? null : write);
      this.uncommitted.push(write);
    }
    for (const [key, amount] of totals) this.set('totals', key, amount);
  }
}
