import { Command, InvalidArgumentError, Option } from 'commander';
import {
  denialFilterNames,
  denialFilters,
  type DenialFilterName,
  type DenialPage,
  type DenialRow,
} from '../audit/denial-row.js';
import { CountersignError } from '../error.js';
import { connect, withServiceOptions, type ServiceClient, type ServiceOptions } from './service-client.js';
import { table, visibleJson } from './table.js';

const pageRows = 500;
const maxRows = 100_000;
const shownHashChars = 12;

interface DenialsOptions extends ServiceOptions, Partial<Record<DenialFilterName, string>> {
  readonly value?: string;
  readonly valueJson?: string;
  readonly limit: number;
  readonly cursor?: string;
  readonly json?: boolean;
}

export function denialsCommand(): Command {
  const command = new Command('denials').description('Show what was denied or overridden, newest first');
  for (const name of denialFilterNames) command.option(`--${name} <${name}>`, denialFilters[name]);
  command
    .option('--value <value>', 'only rows whose hash matches this text or number')
    .addOption(new Option('--value-json <json>', 'the same for any JSON value').conflicts('value'))
    .option('--limit <rows>', 'the most rows to show', parseLimit, 50)
    .option('--cursor <cursor>', 'go on from where an earlier run stopped')
    .option('--json', 'print { items, next_cursor }, with every column');
  return withServiceOptions(command, 'auditor').action(printDenials);
}

/** Hashes are cut short: enough to see that two rows hold the same value. */
export function denialsTable(rows: readonly DenialRow[]): string {
  return table(
    ['TIME', 'ACTOR', 'AGENT', 'ACTION', 'STAGE', 'RULE', 'FIELD', 'EFFECT', 'VALUE', 'HASH'],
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
    ]),
  );
}

async function printDenials(options: DenialsOptions): Promise<void> {
  const page = await fetchDenials(await connect(options), options);
  if (options.json) {
    process.stdout.write(`${visibleJson(page)}\n`);
    return;
  }
  process.stdout.write(`${page.items.length > 0 ? denialsTable(page.items) : 'No denials found.'}\n`);
  if (page.next_cursor !== null) process.stderr.write('There are older rows: raise --limit to see them.\n');
}

async function fetchDenials(client: ServiceClient, options: DenialsOptions): Promise<DenialPage> {
  const search = searchBody(options);
  const query = new URLSearchParams();
  for (const name of denialFilterNames) if (options[name] !== undefined) query.set(name, options[name]);
  const items: DenialRow[] = [];
  let cursor = options.cursor ?? null;
  do {
    query.set('limit', String(Math.min(options.limit - items.length, pageRows)));
    if (cursor !== null) query.set('cursor', cursor);
    const page = (await (search === undefined
      ? client.request('GET', `/v1/denials?${query.toString()}`)
      : client.request('POST', `/v1/denials/search?${query.toString()}`, search))) as DenialPage;
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor !== null && items.length < options.limit);
  return { items, next_cursor: cursor };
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
