import type { Held, InboxEntry } from '../approval/held.js';
import type { Baseline } from '../imports/import-merge.js';
import type { StoredRecord, Write } from '../proposal.js';
import type { LastWrite, UndoState } from '../undo/history.js';

/** Whom a freeze stops. `null` means any. */
export interface FreezeTarget {
  readonly actor: string | null;
  readonly agent: string | null;
  /** A copy of the home tenant's freeze of all agents. Only the service sets it, and no request can. */
  readonly everybody?: true;
}

export interface Freeze extends FreezeTarget {
  readonly at: string;
  readonly decision: string;
  /** The limit that froze it, or else who did. */
  readonly rule: string | null;
  readonly by: string | null;
}

/** What each kind of key loads. */
export interface Loaded {
  /** By `recordKey`; `null` if there is no such record. */
  records: StoredRecord | null;
  /** By `totalKey`. */
  totals: string;
  /** By `anchorKey`: what an application's own writes have drawn on the anchor, which is in no total. */
  applicationDraws: string;
  /** By term: how many committed records hold that reference, up to `maxReferrersCounted`. */
  referrers: number;
  /** By `referrerIdsKey`: the committed records that hold that reference, up to the key's limit. */
  referrerIds: readonly string[];
  /** By meter: all that it has ever counted. */
  meters: string;
  /** By `<ms ago>/<meter>` or `@<epoch ms>/<meter>`: what the meter read then. */
  pastMeters: string;
  /** By `freezeId`. */
  freezes: Freeze | null;
  /** By decision id. */
  held: Held | null;
  /** By user name: their proposals that are held or were rejected. Some may have expired. */
  inboxes: readonly InboxEntry[];
  /** By `recordKey`: what an import merges against; `null` if there never was such a record. */
  baselines: Baseline | null;
  /** By `historyKey`; `null` if none is kept. */
  lastWrites: LastWrite | null;
  /** By an agent's decision; `null` if it was never undone. */
  undos: UndoState | null;
}

export type Table = keyof Loaded;

export const maxReferrersCounted = 1000;

/** What a key loads when nothing is stored under it. */
export const nothingStored: Readonly<Loaded> = {
  records: null,
  totals: '0',
  applicationDraws: '0',
  referrers: 0,
  referrerIds: [],
  meters: '0',
  pastMeters: '0',
  freezes: null,
  held: null,
  inboxes: [],
  baselines: null,
  lastWrites: null,
  undos: null,
};

export interface StateKey {
  readonly table: Table;
  readonly key: string;
}

/** An entity's name has no slash, so the first one ends it. */
export function recordKey(entity: string, id: string): string {
  return `${entity}/${id}`;
}

/** One field of one record. Neither name has a dot or a slash. */
export function anchorKey(entity: string, field: string, id: string): string {
  return `${entity}.${field}/${id}`;
}

/** Values by table and key. */
export class Tables {
  readonly #tables: { [T in Table]?: Map<string, Loaded[T]> } = {};

  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    return this.#tables[table]?.get(key);
  }

  set<T extends Table>(table: T, key: string, value: Loaded[T]): this {
    const tables: { [U in T]?: Map<string, Loaded[U]> } = this.#tables;
    (tables[table] ??= new Map<string, Loaded[T]>()).set(key, value);
    return this;
  }

  /** Whether it has any value of that table. */
  has(table: Table): boolean {
    return this.#tables[table] !== undefined;
  }

  entries<T extends Table>(table: T): Iterable<[string, Loaded[T]]> {
    return this.#tables[table] ?? [];
  }

  /** Takes the other's values, of every table or of one. */
  merge(other: Tables, only?: Table): this {
    for (const table of only ? [only] : (Object.keys(other.#tables) as Table[])) {
      for (const [key, value] of other.entries(table)) this.set(table, key, value);
    }
    return this;
  }
}

/** The part of the store that has been loaded, with the decisions made since applied to it. */
export class State extends Tables {
  /** In the order of their decisions. */
  readonly uncommitted: Write[] = [];
  /** What those decisions changed besides records. */
  readonly updates = new Tables();

  /** `known` answers for the keys that were not loaded. */
  constructor(private readonly known?: Pick<Tables, 'get'>) {
    super();
  }

  override get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    const value = super.get(table, key);
    return value === undefined ? this.known?.get(table, key) : value;
  }

  apply({ writes, updates, dryRun }: { writes: readonly Write[]; updates: Tables; dryRun: boolean }): void {
    if (dryRun) return;
    for (const write of writes) {
      this.set('records', recordKey(write.entity, write.id), write.operation === 'delete' ? null : write);
      this.uncommitted.push(write);
    }
    this.merge(updates);
    this.updates.merge(updates);
  }
}
