import type { QueryConfig, QueryResult } from 'pg';
import type { StoredRecord } from '../decision/decision.js';
import {
  nothingStored,
  type Loaded,
  maxReferrersCounted,
  type State,
  type Table,
} from '../decision/state.js';
import { openHeld } from './held-rows.js';
import type { Keyring } from './keyring.js';
import { transactionTime } from './log-transaction.js';
import { openRecord } from './sealed-fields.js';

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

// Each finds the JSON value of one `key`, or no row.
const lookups: Record<Source, string> = {
  records: `SELECT json_build_object('entity', entity, 'id', id, 'version', version, 'data', data) FROM records
    WHERE entity = split_part(wanted.key, '/', 1) AND id = substr(wanted.key, strpos(wanted.key, '/') + 1)`,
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
  held: `SELECT to_json(sealed) FROM held WHERE id = wanted.key::uuid`,
  inboxes: `SELECT to_json(count(*)) FROM held WHERE user_name = wanted.key AND expires_at > ${transactionTime}`,
  idempotency: `SELECT json_build_object('payload', payload, 'decision', decision) FROM idempotency_keys
    WHERE key = wanted.key AND expires_at > now()`,
};

const sources = Object.keys(lookups) as Source[];

/** The keys that a batch still needs, loaded by one statement. */
export class Load {
  readonly #keys = new Map<Source, Set<string>>();

  add(source: Source, key: string): void {
    this.#keys.set(source, (this.#keys.get(source) ?? new Set<string>()).add(key));
  }

  statements(): QueryConfig[] {
    const wanted = this.#wanted();
    if (wanted.length === 0) return [];
    const columns = wanted.map(
      (source, index) => `(SELECT json_agg((${lookups[source]}) ORDER BY place)
        FROM json_array_elements_text($${index + 1}) WITH ORDINALITY AS wanted (key, place)) AS "${source}"`,
    );
    return [
      {
        name: `load ${wanted.map((source) => sources.indexOf(source)).join()}`,
        text: `SELECT ${columns.join(', ')}`,
        values: wanted.map((source) => JSON.stringify([...(this.#keys.get(source) ?? [])])),
      },
    ];
  }

  fill(
    result: QueryResult | undefined,
    { state, answered, pastMeterEndsMs }: Filled,
    keyring: Keyring,
  ): void {
    for (const [source, keys] of this.#keys) {
      const values = (result?.rows[0] as Record<Source, unknown[]>)[source];
      [...keys].forEach((key, place) => {
        const value = values[place];
        if (source === 'idempotency') answered.set(key, value as Answered | null);
        else if (source === 'records' && value)
          state.set(source, key, openRecord(keyring, value as StoredRecord));
        else if (source === 'held' && value) state.set(source, key, openHeld(keyring, key, value as string));
        else if (source === 'pastMeters') {
          const [total, endMs] = value as [string | null, number];
          state.set(source, key, total ?? nothingStored[source]);
          pastMeterEndsMs.set(key, endMs);
        } else state.set(source, key, (value ?? nothingStored[source]) as Loaded[Table]);
      });
    }
  }

  #wanted(): Source[] {
    return sources.filter((source) => this.#keys.has(source));
  }
}
