import { maxEarlierRows } from '../import-body.js';
import type { RowResult } from '../imports.service.js';
import { fitsOneRequest, inRequests, type ImportClient } from './import-client.js';
import type { ReadRow } from './row-reader.js';
import type { KeptRow, RowStore } from './row-store.js';

/**
 * The service's verdicts by line, from dry runs. A row is sent with the earlier rows of the file that its
 * verdict rests on. It gets none if one of those is bad, or they are too many to send.
 */
export async function rehearse(
  client: ImportClient,
  store: RowStore,
  rows: readonly ReadRow[],
): Promise<Map<number, RowResult>> {
  const verdicts = new Map<number, RowResult>();
  const earlierThan = (line: number, ids: readonly string[]): KeptRow[] =>
    [...new Set(ids)].flatMap((id) => store.find(id) ?? []).filter((other) => other.line < line);

  let trials = rows.flatMap((row) => trialOf(row, earlierThan(row.line, row.references)));
  while (trials.length > 0) {
    const again: Trial[] = [];
    for await (const group of inRequests(trials)) {
      for (const [{ row, after }, verdict] of await client.decide(group, true)) {
        const missed = earlierThan(row.line, verdict.consulted ?? []).filter((other) =>
          after.every(({ line }) => line !== other.line),
        );
        if (missed.length === 0) verdicts.set(row.line, verdict);
        else again.push(...trialOf(row, [...after, ...missed]));
      }
    }
    trials = again;
  }
  return verdicts;
}

interface Trial {
  readonly row: ReadRow;
  readonly after: readonly KeptRow[];
  readonly json: string;
}

function trialOf(row: ReadRow, earlier: readonly KeptRow[]): Trial[] {
  if (earlier.length === 0) return [{ row, after: [], json: row.json }];
  if (earlier.length > maxEarlierRows || earlier.some(({ json }) => json === '')) return [];
  const after = earlier.toSorted((a, b) => a.line - b.line);
  const json = `${row.json.slice(0, -1)},"after":[${after.map((other) => other.json).join()}]}`;
  return fitsOneRequest(json) ? [{ row, after, json }] : [];
}
