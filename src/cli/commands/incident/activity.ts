import { Command, InvalidArgumentError } from 'commander';
import type { Activity, ActivityTotals } from '../../../client/activity.js';
import { readJson, writeJson } from '../../../client/exact-json.js';
import { parseJson } from '../../../core/values/parse.js';
import { connect } from '../../connect.js';
import { withServiceOptions, type ServiceOptions } from '../../options.js';
import { visibleExactJson } from '../../terminal.js';
import { activityLines, totalsLines } from './report-text.js';
import { spanOf, withSpanOptions, type SpanOptions } from './span-options.js';

const pageItems = 200;
/** The totals read the whole span. */
const timeoutMs = 600_000;

interface ActivityOptions extends ServiceOptions, SpanOptions {
  readonly limit: number;
  readonly json?: true;
}

export function activityCommand(): Command {
  const command = withSpanOptions(
    new Command('activity').description('Show all that an agent or a user did, newest first, with totals'),
  )
    .option('--limit <decisions>', 'the most decisions to show; the totals count all', readLimit, 50)
    .option('--json', 'print a line of JSON for each decision, and last { totals }');
  return withServiceOptions(command, 'operator', ['agents.undo', 'audit.read']).action(run);
}

async function run(options: ActivityOptions): Promise<void> {
  const client = await connect(options, timeoutMs);
  const print = (lines: readonly string[], value: object): void => {
    process.stdout.write(
      `${options.json ? visibleExactJson(parseJson(writeJson(value))) : lines.join('\n')}\n`,
    );
  };
  const span = { ...spanOf(options) };
  const query = { ...span, limit: String(Math.min(options.limit + 1, pageItems)) };
  let shown = 0;
  for await (const item of client.items<Activity>('/v1/activity', { query, parse: readJson })) {
    if (shown++ === options.limit) break;
    print(activityLines(item), item);
  }
  const totals = await client.request<ActivityTotals>('GET', '/v1/activity/totals', { query: span });
  const more = shown > options.limit ? ['There are earlier ones: raise --limit.'] : [];
  print(shown === 0 ? ['No decision matches.'] : [...more, '', ...totalsLines(totals)], { totals });
}

function readLimit(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}
