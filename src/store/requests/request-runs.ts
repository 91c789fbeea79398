/** A row of `kept_requests` holds a run of one batch's requests, since sealing and inserting cost about the same for one as for twenty. */
import assert from 'node:assert';
import type { Keyring } from '../keys/keyring.js';

/** Whoever reads one request opens its whole run. A longer request is a run by itself. */
export const maxRunCharacters = 16 * 1024;

/** An encoded request, which is one line, and the position of its log entry. */
export type RunText = readonly [position: number, text: string];

export interface RunRow {
  readonly position: number | string;
  /** How far after `position` each further request's entry is. */
  readonly later: readonly number[] | null;
  readonly sealed: string;
}

/** The position of a row's last request. */
export const lastPositionSql = 'position + coalesce(later[cardinality(later)], 0)';

export function sealRun(keyring: Keyring, run: readonly RunText[]): RunRow {
  const positions = run.map(([position]) => position);
  const [position, ...others] = positions;
  assert(position !== undefined, 'A run has a request.');
  return {
    position,
    later: others.length > 0 ? others.map((other) => other - position) : null,
    sealed: keyring.seal(labelOf(positions), run.map(([, text]) => text).join('\n')),
  };
}

export function positionsOf({ position, later }: RunRow): number[] {
  return [0, ...(later ?? [])].map((step) => Number(position) + step);
}

export function openRun(keyring: Keyring, row: RunRow): RunText[] {
  const positions = positionsOf(row);
  const texts = keyring.unseal(labelOf(positions), row.sealed).split('\n');
  return positions.map((each, at) => [each, texts[at] as string]);
}

/** The rows that reach over any of the positions `$1`. Rows never overlap, so for each it is the last that starts no later. */
export const runsSql = `SELECT position, later, sealed FROM kept_requests WHERE position = ANY (ARRAY(
  SELECT position FROM unnest($1::bigint[]) AS wanted, LATERAL (
    SELECT position, later FROM kept_requests WHERE position <= wanted ORDER BY position DESC LIMIT 1) AS run
  WHERE ${lastPositionSql} >= wanted))`;

function labelOf(positions: readonly number[]): string {
  return `request ${positions.join(' ')}`;
}
