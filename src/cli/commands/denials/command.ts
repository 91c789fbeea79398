import { pipeline } from 'node:stream/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import {
  denialFilterNames,
  denialFilters,
  dimensions,
  exportFormats,
  intervals,
  type DenialCounts,
  type DenialFilterName,
  type DenialRow,
} from '../../../core/log/denial-report.js';
import { CountersignError } from '../../../core/error.js';
import type { Page } from '../../../server/platform/page.js';
import { connect } from '../../connect.js';
import { withServiceOptions, type ServiceOptions } from '../../options.js';
import { keepHeapSmall } from '../../process.js';
import { table, visible, visibleJson } from '../../terminal.js';
import type { ApiClient } from '../../../client/api-client.js';
import type { RecordEvent } from '../../../server/api/audit/log.schemas.js';
import { countsText, recordTable } from './tables.js';

const pageRows = 500;
const maxRows = 100_000;
const shownHashChars = 12;
const listOnly = ['value', 'valueJson', 'limit', 'cursor'];
const counting = ['countBy', 'interval', 'top'] as const;

interface DenialsOptions extends ServiceOptions, Partial<Record<DenialFilterName, string>> {
  readonly value?: string;
  readonly valueJson?: string;
  readonly limit: number;
  readonly cursor?: string;
  readonly json?: boolean;
  readonly countBy?: string;
  readonly interval?: string;
  readonly top?: string;
  readonly record?: string;
  readonly format?: string;
}

export function denialsCommand(): Command {
  const command = new Command('denials').description('Show what was denied or overridden, newest first');
  for (const name of denialFilterNames) command.option(`--${name} <${name}>`, denialFilters[name]);
  command
    .option('--value <value>', 'only findings about this text or number, and denied proposals that held it')
    .addOption(new Option('--value-json <json>', 'the same for any JSON value').conflicts('value'))
    .option('--limit <rows>', 'the most rows to show', parseLimit, 50)
    .option('--cursor <cursor>', 'go on from where an earlier run stopped')
    .option('--json', 'print the answer as JSON, with every column')
    .addOption(
      new Option('--count-by <column>', 'count the rows, in place of listing them')
        .choices(dimensions)
        .conflicts(listOnly),
    )
    .addOption(
      new Option('--interval <interval>', 'count them over time too, in UTC')
        .choices(intervals)
        .conflicts(listOnly),
    )
    .addOption(new Option('--top <keys>', 'how many keys to count apart').conflicts(listOnly))
    .addOption(
      new Option('--format <format>', 'export every matching row')
        .choices(exportFormats)
        .conflicts([...listOnly, ...counting, 'json']),
    )
    .addOption(
      new Option('--record <entity/id>', 'list the decisions that wrote this record').conflicts([
        ...denialFilterNames,
        ...counting,
        'value',
        'valueJson',
        'format',
      ]),
    );
  return withServiceOptions(command, 'auditor', ['audit.read']).action(answer);
}

/** Hashes are cut short: enough to see that two rows hold the same value. */
export function denialsTable(rows: readonly DenialRow[]): string {
  const hasOthers = rows.some(({ found_in }) => found_in !== undefined);
  return table(
    [
      'TIME',
      'ACTOR',
      'AGENT',
      'ACTION',
      'STAGE',
      'RULE',
      'FIELD',
      'EFFECT',
      'VALUE',
      'HASH',
      ...(hasOthers ? ['FOUND IN'] : []),
    ],
    rows.map((row) => [
      row.at.replace(/\.\d+/, ''),
      row.actor,
      row.agent,
      row.action,
      row.stage,
      row.rule,
      row.field,
      row.dry_run ? `${row.effect} (dry run)` : row.effect,
      row.value_masked,
      row.value_hash?.slice(0, shownHashChars) ?? null,
      ...(hasOthers ? [row.found_in === undefined ? row.field : row.found_in] : []),
    ]),
  );
}

async function answer(options: DenialsOptions): Promise<void> {
  const client = await connect(options);
  const { format, record, countBy: by, interval, top } = options;
  if (format !== undefined)
    return printExport(
      await client.download('/v1/denials/export', { query: { ...filtersOf(options), format } }),
    );
  if (counting.some((name) => options[name] !== undefined)) {
    const counts = await client.request<DenialCounts>('GET', '/v1/denials/counts', {
      query: { ...filtersOf(options), by, interval, top },
    });
    const text = counts.totals.length > 0 ? countsText(counts, interval !== undefined) : 'No denials found.';
    process.stdout.write(`${options.json ? visibleJson(counts) : text}\n`);
  } else if (record !== undefined) {
    const page = await fetchRows<RecordEvent>(client, recordPath(record), options);
    printPage(page, options, recordTable, 'No decision has written this record.');
  } else {
    const search = searchBody(options);
    const page = await fetchRows<DenialRow>(
      client,
      search === undefined ? '/v1/denials' : '/v1/denials/search',
      options,
      search,
    );
    printPage(page, options, denialsTable, 'No denials found.');
  }
}

function printPage<Row>(
  page: Page<Row>,
  { json }: DenialsOptions,
  show: (rows: Row[]) => string,
  none: string,
): void {
  if (json) {
    process.stdout.write(`${visibleJson(page)}\n`);
    return;
  }
  process.stdout.write(`${page.items.length > 0 ? show(page.items) : none}\n`);
  if (page.next_cursor !== null) process.stderr.write('There are older rows: raise --limit to see them.\n');
}

/** A file or pipe gets the bytes as they are. A terminal gets no text that could steer it. */
async function printExport({ body, url }: Response): Promise<void> {
  keepHeapSmall();
  async function* bytes(): AsyncGenerator<Uint8Array> {
    try {
      yield* body ?? [];
    } catch {
      const message = `The answer from ${new URL(url).origin} broke off, so the output is incomplete.`;
      throw new CountersignError('incomplete_answer', message);
    }
  }
  async function* forTerminal(): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    for await (const chunk of bytes())
      yield decoder.decode(chunk, { stream: true }).replaceAll('\r', '').split('\n').map(visible).join('\n');
  }
  await pipeline(process.stdout.isTTY ? forTerminal() : bytes(), process.stdout, { end: false }).catch(
    (error: unknown) => {
      // A reader such as `head` has seen enough.
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    },
  );
}

async function fetchRows<Row>(
  client: ApiClient,
  path: string,
  options: DenialsOptions,
  body?: string,
): Promise<Page<Row>> {
  const items: Row[] = [];
  let cursor = options.cursor;
  do {
    const limit = String(Math.min(options.limit - items.length, pageRows));
    const query = { ...filtersOf(options), limit, cursor };
    const page = await client.request<Page<Row>>(body === undefined ? 'GET' : 'POST', path, { query, body });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined && items.length < options.limit);
  return { items, next_cursor: cursor ?? null };
}

function filtersOf(options: DenialsOptions): Record<string, string | undefined> {
  return Object.fromEntries(denialFilterNames.map((name) => [name, options[name]]));
}

function recordPath(record: string): string {
  const [, entity, id] = /^([^/]+)\/(.+)$/s.exec(record) ?? [];
  if (entity === undefined || id === undefined)
    throw new CountersignError('usage', '--record takes an entity and an id, such as quote/q1.');
  return `/v1/audit/records/${encodeURIComponent(entity)}/${encodeURIComponent(id)}`;
}

/** JSON is sent as it was typed, so that its numbers stay exact. */
function searchBody({ value, valueJson }: DenialsOptions): string | undefined {
  if (valueJson === undefined) return value === undefined ? undefined : JSON.stringify({ value });
  try {
    JSON.parse(valueJson);
  } catch {
    throw new CountersignError('usage', '--value-json must be one JSON value.');
  }
  return `{"value":${valueJson}}`;
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= maxRows) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${String(maxRows)}.`);
}
