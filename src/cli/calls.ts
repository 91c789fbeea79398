import { Argument, Command } from 'commander';
import type { UnknownCall } from '../calls/present-call.js';
import { CountersignError } from '../error.js';
import type { CallStatus } from '../store/call-rows.js';
import { connect, withServiceOptions, type ServiceClient, type ServiceOptions } from './service-client.js';
import { showArguments } from './show-arguments.js';
import { visible, visibleExactJson } from './table.js';

const verdicts = ['succeeded', 'failed', 'resend'] as const;

interface CallsOptions extends ServiceOptions {
  readonly json?: boolean;
}

export function callsCommand(): Command {
  const command = new Command('calls')
    .description('List the calls that may or may not have happened, or settle one')
    .addArgument(new Argument('[verdict]').choices(verdicts))
    .argument('[id]', 'the unknown call')
    .option('--json', 'print { items }, or the call');
  return withServiceOptions(command, 'operator').action(run);
}

async function run(
  verdict: (typeof verdicts)[number] | undefined,
  id: string | undefined,
  options: CallsOptions,
): Promise<void> {
  if (verdict === undefined) return list(await connect(options), options);
  if (!id) throw new CountersignError('usage', `Name the call: countersign calls ${verdict} ID`);
  const client = await connect(options);
  const path = `/v1/calls/${encodeURIComponent(id)}`;
  const call = (await (verdict === 'resend'
    ? client.request('POST', `${path}/resend`)
    : client.request('POST', `${path}/settle`, JSON.stringify({ state: verdict })))) as CallStatus;
  process.stdout.write(
    `${options.json ? visibleExactJson(call) : visible(`${call.id} is now ${call.state}.`)}\n`,
  );
}

async function list(client: ServiceClient, { json }: CallsOptions): Promise<void> {
  const items = (await client.everyItem('/v1/calls')) as UnknownCall[];
  const text = json ? visibleExactJson({ items }) : items.map(show).join('\n\n') || 'No call is unknown.';
  process.stdout.write(`${text}\n`);
}

function show(call: UnknownCall): string {
  const { id, operation, proposal, at, cause } = call;
  const heading = [
    `${id}  ${operation}, in doubt (${cause ?? 'no cause'})`,
    `  proposal ${proposal}, allowed at ${at}`,
  ];
  return [...heading, ...showArguments(call)].map(visible).join('\n');
}
