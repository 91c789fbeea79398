import type { QueryConfig, QueryResult } from 'pg';
import type { StoredRecord } from '../../core/decision/decision.js';
import {
  nothingStored,
  type Loaded,
  maxReferrersCounted,
  type State,
  type Table,
} from '../../core/decision/state/state.js';
import { baselineLookup, openBaseline, type LoadedBaseline } from '../records/baseline-rows.js';
import { withinBytesSql } from '../postgres/byte-budget.js';
import { openHeld } from '../approvals/held-rows.js';
import type { Keyring } from '../keys/keyring.js';
import { transactionTime } from '../transaction/log-transaction.js';
import { openRecord } from '../records/sealed-fields.js';

export interface Answered {
  readonly payload: string;
  readonly decision: string;
}

/** Where loaded values go. */
export interface Filled {
  readonly state: State;
  readonly answered: Map<string, Answered | null>;
  /** When each past reading stops being the one at its window's start. */
  readonly pastMeterEndsMs: Map<string, number>;
}

type Source = Table | 'idempotency';

/** These can be large. Each gives the row of one `key`, its size and its JSON value. */
const sizedLookups = {
  records: {
    row: `records ON entity = split_part(wanted.key, '/', 1) AND id = substr(wanted.key, strpos(wanted.key, '/') + 1)`,
    size: 'size',
    value: `json_build_object('entity', entity, 'id', id, 'version', version, 'data', data)`,
  },
  held: { row: 'held ON id = wanted.key::uuid', size: 'octet_length(sealed)', value: 'sealed' },
  baselines: baselineLookup,
} as const;

type SizedSource = keyof typeof sizedLookups;

/** No size if nothing is stored, and no value if the load had no room for it. */
type Sized = readonly [size: number | null, value: unknown];

// Each finds the JSON value of one `key`, or no row.
const lookups: Record<Exclude<Source, SizedSource>, string> = {
  totals: `SELECT to_json(amount::text) FROM totals WHERE key = wanted.key`,
  referrers: `SELECT to_json(count(*)) FROM
    (SELECT FROM record_terms WHERE term = wanted.key LIMIT ${maxReferrersCounted}) AS referrers`,
  meters: `SELECT to_json(total::text) FROM meter_readings WHERE meter = wanted.key ORDER BY at DESC LIMIT 1`,
  pastMeters: `SELECT json_build_array(
      (SELECT total::text FROM meter_readings WHERE meter = name AND at <= start ORDER BY at DESC LIMIT 1),
      (extract(epoch FROM coalesce((SELECT min(at) FROM meter_readings WHERE meter = name AND at > start), now) + span) * 1000)::bigint)
    FROM split_part(wanted.key, '/', 2) AS name, ${transactionTime} AS clock (now),
      LATERAL (SELECT split_part(wanted.key, '/', 1)::bigint * interval '1 ms') AS width (span),
      LATERAL (SELECT now - span) AS edge (start)`,
  freezes: `SELECT to_json(freezes) FROM freezes WHERE id = wanted.key`,
  inboxes: `SELECT json_agg(json_build_object('id', id, 'fingerprint', fingerprint, 'rejected', rejected,
      'expiresMs', (extract(epoch FROM expires_at) * 1000)::bigint))
    FROM (SELECT id, user_name, fingerprint, expires_at, false AS rejected FROM held
      UNION ALL SELECT id, user_name, fingerprint, expires_at, true FROM rejections) AS entries
    WHERE user_name = wanted.key AND expires_at > ${transactionTime}`,
  idempotency: `SELECT json_build_object('payload', payload, 'decision', decision) FROM idempotency_keys
    WHERE key = wanted.key AND expires_at > now()`,
};

const sources = Object.keys({ ...sizedLookups, ...lookups }) as Source[];

function isSized(source: Source): source is SizedSource {
  return source in sizedLookups;
}

/** A JSON array with a value for each of the `keys`, in their order. */
function valuesSql(source: Source, keys: string, maxBytes: string): string {
  const wanted = `json_array_elements_text(${keys}) WITH ORDINALITY AS wanted (key, place)`;
  if (!isSized(source)) return `SELECT json_agg((${lookups[source]}) ORDER BY place) FROM ${wanted}`;
  const { row, size, value } = sizedLookups[source];
  return `SELECT json_agg(json_build_array(size, value) ORDER BY place) FROM (
    SELECT place, ${size} AS size, ${withinBytesSql(value, { size, order: 'place', maxBytes })} AS value
    FROM ${wanted} LEFT JOIN ${row}) AS found`;
}

/** The keys that a batch still needs, loaded by one statement. */
export class Load {
  readonly #keys = new Map<Source, Set<string>>();

  add(source: Source, key: string): void {
    this.#keys.set(source, (this.#keys.get(source) ?? new Set<string>()).add(key));
  }

  /** Records, and held proposals, are left unloaded once those before them take `maxBytes`. */
  statements(maxBytes: number): QueryConfig[] {
    const wanted = this.#wanted();
    if (wanted.length === 0) return [];
    const columns = wanted.map(
      (source, index) =>
        `(${valuesSql(source, `$${index + 1}`, `$${wanted.length + 1}::int`)}) AS "${source}"`,
    );
    const keys = wanted.map((source) => JSON.stringify([...(this.#keys.get(source) ?? [])]));
    return [
      {
        name: `load ${wanted.map((source) => sources.indexOf(source)).join()}`,
        text: `SELECT ${columns.join(', ')}`,
        values: wanted.some(isSized) ? [...keys, maxBytes] : keys,
      },
    ];
  }

  /** Returns the bytes of the records and held proposals that were loaded. */
  fill(
    result: QueryResult | undefined,
    { state, answered, pastMeterEndsMs }: Filled,
    keyring: Keyring,
  ): number {
    let bytes = 0;
    for (const [source, keys] of this.#keys) {
      const values = (result?.rows[0] as Record<Source, unknown[]>)[source];
      [...keys].forEach((key, place) => {
        const value = values[place];
        if (source === 'idempotency') answered.set(key, value as Answered | null);
        else if (isSized(source)) bytes += fillSized(state, source, key, value as Sized, keyring);
        else if (source === 'pastMeters') {
          const [total, endMs] = value as [string | null, number];
          state.set(source, key, total ?? nothingStored[source]);
          pastMeterEndsMs.set(key, endMs);
        } else state.set(source, key, (value ?? nothingStored[source]) as Loaded[typeof source]);
      });
    }
    return bytes;
  }

  #wanted(): Source[] {
    return sources.filter((source) => this.#keys.has(source));
  }
}

function fillSized(
  state: State,
  source: SizedSource,
  key: string,
  [size, value]: Sized,
  keyring: Keyring,
): number {
  if (size === null) state.set(source, key, null);
  else if (value === null) return 0;
  else if (source === 'held') state.set(source, key, openHeld(keyring, key, value as string));
  else if (source === 'baselines')
    state.set(source, key, openBaseline(keyring, key, value as LoadedBaseline));
  else state.set(source, key, openRecord(keyring, value as StoredRecord));
  return size ?? 0;
}
