import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { CountersignError } from '../../core/error.js';
import type { CallStatus } from '../../store/calls/call-rows.js';
import { connect } from '../connect.js';
import { withServiceOptions, type ServiceOptions } from '../options.js';
import { showArguments } from '../show.js';
import { visible, visibleExactJson } from '../terminal.js';
import type { ApiClient } from '../../client/api-client.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { type ListedCall, listedStates } from '../../server/api/calls/calls.schemas.js';

const verdicts = ['show', 'succeeded', 'failed', 'resend', 'cancel', 'give-back'] as const;
type Verdict = (typeof verdicts)[number];

const whenEmpty = {
  unknown: 'No call is unknown.',
  queued: 'No call is queued.',
  failed: 'No failed call has draws to give back.',
};

interface CallsOptions extends ServiceOptions {
  readonly state: (typeof listedStates)[number];
  readonly held?: boolean;
  readonly attempts?: number;
  readonly json?: boolean;
}

export function callsCommand(): Command {
  const command = new Command('calls')
    .description('List calls, show, settle or cancel one, or give back what a failed one drew')
    .addArgument(new Argument('[verdict]').choices(verdicts))
    .argument('[id]', 'the call')
    .addOption(new Option('--state <state>', 'which calls to list').choices(listedStates).default('unknown'))
    .option('--held', 'list, or cancel, all the queued calls that a freeze holds')
    .option(
      '--attempts <count>',
      'settle or resend it only if it still has as many attempts as were listed',
      parseCount,
    )
    .option('--json', 'print { items }, or the call');
  return withServiceOptions(command, 'operator', ['calls.settle']).action(run);
}

function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

async function run(
  verdict: Verdict | undefined,
  id: string | undefined,
  options: CallsOptions,
): Promise<void> {
  if (options.attempts !== undefined && !['succeeded', 'failed', 'resend'].includes(verdict ?? ''))
    throw new CountersignError('usage', '--attempts goes with succeeded, failed or resend.');
  if (verdict === undefined) return list(await connect(options), options);
  if (options.held && (verdict !== 'cancel' || id))
    throw new CountersignError('usage', 'Use --held alone, or as: countersign calls cancel --held');
  if (!id && !options.held)
    throw new CountersignError('usage', `Name the call: countersign calls ${verdict} ID`);
  const client = await connect(options);
  const ids = id ? [id] : (await fetchCalls(client, options)).map((call) => call.id);
  if (ids.length === 0 && !options.json) process.stdout.write('No call is held.\n');
  for (const each of ids) {
    const call = await send(client, verdict, each, options);
    if (verdict === 'resend')
      process.stderr.write(`To see how it ends: countersign calls show ${visible(call.id)}\n`);
    process.stdout.write(
      `${options.json ? visibleExactJson(call) : tell(verdict, call).map(visible).join('\n')}\n`,
    );
  }
}

function tell(verdict: Verdict, { id, state, response, result, error }: CallStatus): string[] {
  if (verdict === 'give-back') return [`The draws of ${id} are given back.`];
  if (verdict !== 'show') return [`${id} is now ${state}.`];
  const answers = Object.entries({ response, result, error }).filter(([, value]) => value !== undefined);
  return [`${id} is ${state}.`, ...answers.map(([name, value]) => `  ${name}: ${stringifyJson(value)}`)];
}

function send(
  client: ApiClient,
  verdict: Verdict,
  id: string,
  { attempts }: CallsOptions,
): Promise<CallStatus> {
  const path = `/v1/calls/${encodeURIComponent(id)}`;
  if (verdict === 'show') return client.request('GET', path, { parse: parseJson });
  return verdict === 'succeeded' || verdict === 'failed'
    ? client.request('POST', `${path}/settle`, { body: { state: verdict, attempts } })
    : client.request('POST', `${path}/${verdict}`, {
        body: attempts === undefined ? undefined : { attempts },
      });
}

async function fetchCalls(client: ApiClient, { state, held }: CallsOptions): Promise<ListedCall[]> {
  const items = await client.allItems<ListedCall>(`/v1/calls?state=${held ? 'queued' : state}`, {
    parse: parseJson,
  });
  return held ? items.filter((call) => call.held) : items;
}

async function list(client: ApiClient, options: CallsOptions): Promise<void> {
  const items = await fetchCalls(client, options);
  const empty = options.held ? 'No call is held.' : whenEmpty[options.state];
  const text = options.json ? visibleExactJson({ items }) : items.map(show).join('\n\n') || empty;
  process.stdout.write(`${text}\n`);
}

function show(call: ListedCall): string {
  const { id, operation, state, held, proposal, actor, at, cause, attempts, draws } = call;
  const standing = held ? 'held by a freeze' : state === 'unknown' ? 'in doubt' : state;
  const heading = [
    `${id}  ${operation}, ${standing}${cause ? ` (${cause})` : ''}`,
    `  proposal ${proposal}${actor ? ` for ${actor}` : ''}, allowed at ${at}`,
    ...(state === 'unknown'
      ? [`  settle or resend it with --attempts ${attempts}, in case someone else sends it again first`]
      : []),
    ...draws.map(({ total, amount }) => `  drew ${amount} on ${total}`),
  ];
  return [...heading, ...showArguments(call)].map(visible).join('\n');
}
