import assert from 'node:assert';
import type { QueryConfig, QueryResult } from 'pg';
import type { Contract } from '../../core/contract/contract.js';
import { nothingStored, type Loaded } from '../../core/decision/state/state.js';
import { lastWriteLookup, undoLookup } from '../activity/history-rows.js';
import { openHeld } from '../approvals/held-rows.js';
import type { Keyring } from '../keys/keyring.js';
import { largeLookup, smallLookup, type Found, type Lookup } from '../postgres/lookup.js';
import { baselineLookup } from '../records/baseline-rows.js';
import type { RecordStore } from '../records/record-store.js';
import { transactionTime } from '../transaction/log-transaction.js';

/** What an idempotency key was first used for. */
export interface KeyUse {
  readonly payload: string;
  readonly decision: string;
}

/** All that a batch reads by key: the state that `decide()` asks for, and more. */
interface Loadable extends Loaded {
  idempotency: KeyUse | null;
  /** By sparse table: the keys that it has rows for, up to one more than `maxOccupied`. */
  occupied: readonly string[];
}

export interface LoadKey {
  readonly table: keyof Loadable;
  readonly key: string;
}

const totals = smallLookup('totals', {
  select: `SELECT to_json(amount::text) FROM totals WHERE key = wanted.key`,
  absent: nothingStored.totals,
  isCacheable: true,
});

const meters = smallLookup('meters', {
  select: `SELECT to_json(total::text) FROM meter_readings WHERE meter = wanted.key ORDER BY at DESC LIMIT 1`,
  absent: nothingStored.meters,
  isCacheable: true,
});

/**
 * The reading at a window's start. It holds until the next reading leaves the window, or, at a fixed time, for good
 * once that time has passed. A prefetch can ask before it has, since it goes by this machine's clock.
 */
const pastMeters: Lookup<string> = {
  ...smallLookup('pastMeters', {
    select: `SELECT json_build_array(
        (SELECT total::text FROM meter_readings WHERE meter = name AND at <= start ORDER BY at DESC LIMIT 1),
        CASE WHEN NOT is_fixed THEN
            (extract(epoch FROM coalesce((SELECT min(at) FROM meter_readings WHERE meter = name AND at > start), now) + span) * 1000)::bigint
          WHEN start < now THEN ${String(Number.MAX_SAFE_INTEGER)} ELSE 0 END)
      FROM split_part(wanted.key, '/', 2) AS name, ${transactionTime} AS clock (now),
        LATERAL (SELECT wanted.key LIKE '@%', ltrim(split_part(wanted.key, '/', 1), '@')::bigint * interval '1 ms') AS width (is_fixed, span),
        LATERAL (SELECT CASE WHEN is_fixed THEN timestamptz 'epoch' + span ELSE now - span END) AS edge (start)`,
    absent: null,
    isCacheable: true,
  }),
  open(item) {
    const [total, expiresMs] = item as [string | null, number];
    return { value: total ?? nothingStored.pastMeters, expiresMs };
  },
};

// There are usually none, and then one look answers for all the keys.
const freezes = smallLookup('freezes', {
  select: `SELECT to_json(freezes) FROM freezes WHERE id = wanted.key AND EXISTS (SELECT FROM freezes)`,
  absent: nothingStored.freezes,
  isCacheable: true,
});

const inboxes = smallLookup('inboxes', {
  select: `SELECT json_agg(json_build_object('id', id, 'fingerprint', fingerprint, 'rejected', rejected,
      'expiresMs', (extract(epoch FROM expires_at) * 1000)::bigint))
    FROM (SELECT id, user_name, fingerprint, expires_at, false AS rejected FROM held
      UNION ALL SELECT id, user_name, fingerprint, expires_at, true FROM rejections) AS entries
    WHERE user_name = wanted.key AND expires_at > ${transactionTime}`,
  absent: nothingStored.inboxes,
  isCacheable: true,
});

/** Every agent's proposal asks these about its user, and few users have a row in them. */
export const sparseTables = ['freezes', 'inboxes'] as const;
export const maxOccupied = 2000;

const occupied = smallLookup<readonly string[]>('occupied', {
  select: `SELECT json_agg(id) FROM (
    SELECT id FROM freezes WHERE wanted.key = 'freezes'
    UNION ALL SELECT user_name FROM held WHERE wanted.key = 'inboxes'
    UNION ALL SELECT user_name FROM rejections WHERE wanted.key = 'inboxes'
    LIMIT ${maxOccupied + 1}) AS listed`,
  absent: [],
  isCacheable: false,
});

const idempotency = smallLookup<KeyUse | null>('idempotency', {
  select: `SELECT json_build_object('payload', payload, 'decision', decision) FROM idempotency_keys
    WHERE key = wanted.key AND expires_at > now()`,
  absent: null,
  isCacheable: false,
});

/** Finds the way to read a key. */
export type Lookups = (contract: Contract, key: LoadKey) => Lookup<unknown>;

export function lookupsOf(records: RecordStore, keyring: Keyring): Lookups {
  const held = largeLookup('held', {
    row: 'held ON id = wanted.key::uuid',
    size: 'octet_length(sealed)',
    value: 'sealed',
    open: (sealed: string, id) => openHeld(keyring, id, sealed),
    isCacheable: false,
  });
  const baselines = baselineLookup(keyring);
  const others: {
    [
      T in Exclude<
        keyof Loadable,
        'records' | 'referrers' | 'referrerIds' | 'applicationDraws' | 'lastWrites'
      >
    ]: Lookup<Loadable[T]>;
  } = {
    totals,
    meters,
    pastMeters,
    freezes,
    inboxes,
    held,
    baselines,
    undos: undoLookup,
    idempotency,
    occupied,
  };
  const lastWrites = new WeakMap<Contract, Lookup<Loaded['lastWrites']>>();
  return (contract, { table, key }) => {
    assert(table !== 'applicationDraws', 'Only a shared reader has these.');
    if (table === 'lastWrites') {
      const lookup = lastWrites.get(contract) ?? lastWriteLookup(keyring, contract);
      lastWrites.set(contract, lookup);
      return lookup;
    }
    if (table === 'records') return records.recordLookup(contract, key);
    if (table === 'referrerIds') return records.referrerIdsLookup();
    return table === 'referrers' ? records.referrerLookup(contract, key) : others[table];
  };
}

/** By a statement's text. */
const statementNames = new Map<string, string>();

/** One round of reading: any number of keys, in one prepared statement. */
export class Load {
  readonly #columns: [Lookup<unknown>, Map<string, LoadKey>][];

  constructor(
    lookups: Lookups,
    readonly contract: Contract,
    keys: Iterable<LoadKey>,
  ) {
    const byLookup = new Map<Lookup<unknown>, Map<string, LoadKey>>();
    for (const wanted of keys) {
      const lookup = lookups(contract, wanted);
      byLookup.set(lookup, (byLookup.get(lookup) ?? new Map<string, LoadKey>()).set(wanted.key, wanted));
    }
    this.#columns = [...byLookup].sort(([a], [b]) => (a.name < b.name ? -1 : 1));
  }

  /** `undefined` if there are no keys. Large values are left out once those before them take `maxBytes`. */
  statement(maxBytes: number): QueryConfig | undefined {
    if (this.#columns.length === 0) return undefined;
    const columns = this.#columns.map(
      ([lookup], at) => `(${lookup.sql(`$${at + 2}`, '$1::int')}) AS "${at}"`,
    );
    const text = `SELECT $1::int AS max_bytes, ${columns.join(', ')}`;
    const name = statementNames.get(text) ?? `load ${statementNames.size}`;
    statementNames.set(text, name);
    const keys = this.#columns.map(([, wanted]) => JSON.stringify([...wanted.keys()]));
    return { name, text, values: [maxBytes, ...keys] };
  }

  /** Hands each value in the statement's result to `put`, and returns the bytes of the large ones. */
  fill({ rows }: QueryResult, put: (key: LoadKey, found: Found<unknown>) => void): number {
    let bytes = 0;
    this.#columns.forEach(([lookup, keys], column) => {
      const items = (rows[0] as Record<number, unknown[] | undefined>)[column];
      assert(items?.length === keys.size, 'A lookup gives one item for each key.');
      [...keys.values()].forEach((wanted, place) => {
        const found = lookup.open(items[place], wanted.key);
        if (found) put(wanted, found);
        bytes += found?.bytes ?? 0;
      });
    });
    return bytes;
  }
}
