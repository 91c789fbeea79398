import { setTimeout as sleep } from 'node:timers/promises';
import { CountersignError } from '../../../core/error.js';
import { maxJsonValues } from '../../../core/values/parse.js';
import { parseLayout, type Layout } from '../../../server/api/imports/layout.js';
import type { ApiClient } from '../../../client/api-client.js';
import {
  maxRowsPerRequest,
  type RowResult,
  type ImportAnswer,
} from '../../../server/api/imports/imports.schemas.js';
import { maxRowBytes } from './source.js';

const maxAttempts = 5;
const firstPauseMs = 500;
const envelopeValues = 6;
/** Only these are retried. After a lost answer, rows that were written would be reported as unchanged. */
const retriedCodes = ['overloaded', 'over_quota', 'not_committed', 'record_locked'];

/** Counts rows until one more would not fit a request. */
class RequestRoom {
  #rows = 0;
  #bytes = 0;
  #values = envelopeValues;

  /** If it does not fit, it is counted as the first of the next request. */
  admit(json: string): boolean {
    const bytes = Buffer.byteLength(json);
    const values = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[^,[{"]+/g, '').length + 1;
    const fits =
      this.#rows < maxRowsPerRequest &&
      this.#bytes + bytes <= maxRowBytes &&
      this.#values + values <= maxJsonValues;
    this.#rows = (fits ? this.#rows : 0) + 1;
    this.#bytes = (fits ? this.#bytes : 0) + bytes;
    this.#values = (fits ? this.#values : envelopeValues) + values;
    return fits;
  }
}

export function fitsOneRequest(json: string): boolean {
  return json.length < maxJsonValues / 2 || new RequestRoom().admit(json);
}

interface SentRow {
  readonly entity: string;
  readonly json: string;
}

/** Groups rows, in order, so that each group is of one entity and fits one request. */
export async function* inRequests<Row extends SentRow>(
  rows: AsyncIterable<Row> | Iterable<Row>,
): AsyncGenerator<Row[]> {
  let room = new RequestRoom();
  let group: Row[] = [];
  for await (const row of rows) {
    if (group[0] && group[0].entity !== row.entity) {
      yield group;
      [group, room] = [[], new RequestRoom()];
    }
    if (!room.admit(row.json)) {
      yield group;
      group = [];
    }
    group.push(row);
  }
  if (group.length > 0) yield group;
}

export class ImportClient {
  /** Of the last request. */
  #path = '';
  #rehearsal: string | undefined;

  constructor(
    private readonly api: ApiClient,
    private readonly overwrite: boolean,
  ) {}

  layout(entity: string): Promise<Layout> {
    return this.api.request('GET', pathOf(entity), { parse: parseLayout });
  }

  /** A dry run of these rows, as if all that were rehearsed before them were written. */
  rehearse<Row extends SentRow>(rows: readonly Row[]): Promise<[Row, RowResult][]> {
    return this.#decide(rows, { dry_run: true, more: true, rehearsal: this.#rehearsal });
  }

  /** Lets the service forget the rehearsal now. If it cannot be told, it does so by itself a little later. */
  async endRehearsal(): Promise<void> {
    if (this.#rehearsal === undefined) return;
    const body = { rows: [], dry_run: true, rehearsal: this.#rehearsal };
    this.#rehearsal = undefined;
    await this.api.request('POST', this.#path, { body }).catch(() => undefined);
  }

  write<Row extends SentRow>(rows: readonly Row[]): Promise<[Row, RowResult][]> {
    return this.#decide(rows, {});
  }

  async #decide<Row extends SentRow>(rows: readonly Row[], options: object): Promise<[Row, RowResult][]> {
    if (!rows[0]) return [];
    this.#path = pathOf(rows[0].entity);
    const envelope = JSON.stringify({ ...options, overwrite: this.overwrite }).slice(0, -1);
    const body = `${envelope},"rows":[${rows.map(({ json }) => json).join()}]}`;
    const { results, rehearsal } = (await this.#post(body)) as Partial<ImportAnswer>;
    this.#rehearsal = rehearsal;
    return rows.map((row, place) => {
      const result = results?.[place];
      if (!result) throw new CountersignError('unexpected_answer', 'The service left a row unanswered.');
      return [row, result];
    });
  }

  async #post(body: string): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.api.request('POST', this.#path, { body });
      } catch (error) {
        const isRetried = error instanceof CountersignError && retriedCodes.includes(error.code);
        if (!isRetried || attempt === maxAttempts) throw error;
        await sleep(firstPauseMs * 2 ** (attempt - 1));
      }
    }
  }
}

function pathOf(entity: string): string {
  return `/v1/imports/${encodeURIComponent(entity)}`;
}
