import { Argument, Command } from 'commander';
import type { ApprovalRequest, ShownWrite } from '../approvals/approval-request.js';
import { CountersignError } from '../error.js';
import type { JsonObject } from '../json/json.js';
import { parseJson } from '../json/parse.js';
import { stringifyJson } from '../json/stringify.js';
import type { PresentedDecision } from '../proposals/present-decision.js';
import type { Origin } from '../provenance/provenance.js';
import { connect, withServiceOptions, type ServiceClient, type ServiceOptions } from './service-client.js';
import { showArguments } from './show-arguments.js';
import { showDecision } from './show-decision.js';
import { table, visible, visibleExactJson } from './table.js';

type Verdict = 'approve' | 'reject';

const originWords: Record<Origin, string> = {
  user: "the user's own words",
  untrusted: 'a tool result or a document',
  unknown: 'neither the user, a tool result nor a document',
};

interface ApprovalsOptions extends ServiceOptions {
  readonly json?: boolean;
}

export function approvalsCommand(): Command {
  const command = new Command('approvals')
    .description('List the proposals that wait for you, or approve or reject one')
    .addArgument(new Argument('[verdict]').choices(['approve', 'reject']))
    .argument('[id]', 'the held proposal')
    .option('--json', 'print { items }, or the decision');
  return withServiceOptions(command, 'finance').action(run);
}

export function showApprovalRequest(request: ApprovalRequest): string[] {
  const { id, action, agent, user, expires_at, awaiting, approvals, writes, description, input, supplied } =
    request;
  return [
    `${id}  ${action} by ${agent === null ? user : `${agent} for ${user}`}, until ${expires_at}`,
    ...(description?.trim().split('\n') ?? []).map((line) => `  ${line}`),
    ...awaiting.map(
      ({ rule, approvers, message }) => `  ${rule} awaits ${approvers.join(' or ')}: ${message}`,
    ),
    ...approvals.map(({ rule, by }) => `  ${rule} was approved by ${by}`),
    ...(supplied ? showInput(input, supplied) : []),
    ...showProvenance(request),
    ...writes.flatMap((write) => showWrite(write, supplied === undefined)),
    ...(request.calls ?? []).flatMap((call) => [`  call ${call.operation}`, ...showArguments(call)]),
  ].map(visible);
}

function showInput(input: JsonObject, supplied: readonly string[]): string[] {
  const rows = Object.entries(input).map(([name, value]) => [
    name,
    stringifyJson(value),
    supplied.includes(name) ? 'proposer' : 'contract',
  ]);
  return ['  input', ...indentedTable(['NAME', 'VALUE', 'CHOSEN BY'], rows)];
}

function showProvenance({ conversation, provenance = [] }: ApprovalRequest): string[] {
  if (conversation === undefined) return [];
  const rows = provenance.map(({ path, origin }) => [path, originWords[origin]]);
  const warnings = provenance.flatMap(({ path, near }) =>
    near
      ? `    Warning: ${path} is nearly, but not, ${JSON.stringify(near.text)} from ${originWords[near.origin]}.`
      : [],
  );
  return [`  conversation ${conversation}`, ...indentedTable(['VALUE', 'COMES FROM'], rows), ...warnings];
}

function showWrite(write: ShownWrite, isDirect: boolean): string[] {
  const { operation, entity, id, before, after, partial, supplied } = write;
  const cell = (data: JsonObject | null, field: string): string | null =>
    data && Object.hasOwn(data, field) ? stringifyJson(data[field]) : null;
  const rows = Object.keys({ ...before, ...after }).map((field) => [
    field,
    ...[before, after].filter((data) => data !== null).map((data) => cell(data, field)),
    ...(isDirect ? [supplied.includes(field) ? 'proposer' : ''] : []),
  ]);
  const headings = [
    'FIELD',
    ...(before ? ['BEFORE'] : []),
    ...(after ? ['AFTER'] : []),
    ...(isDirect ? ['CHOSEN BY'] : []),
  ];
  return [
    `  ${operation} ${entity} ${id}`,
    ...indentedTable(headings, rows),
    ...(partial ? ['    Its other fields are sensitive, or not yours to read.'] : []),
  ];
}

function indentedTable(headings: string[], rows: (string | null)[][]): string[] {
  if (rows.length === 0) return [];
  return table(headings, rows)
    .split('\n')
    .map((line) => `    ${line}`);
}

async function run(
  verdict: Verdict | undefined,
  id: string | undefined,
  options: ApprovalsOptions,
): Promise<void> {
  if (verdict === undefined) return list(await connect(options), options);
  if (!id) throw new CountersignError('usage', `Name the proposal: countersign approvals ${verdict} ID`);
  const client = await connect(options);
  const path = `/v1/proposals/${encodeURIComponent(id)}/${verdict}`;
  const decision = (await client.request('POST', path, undefined, parseJson)) as PresentedDecision;
  const tookEffect =
    verdict === 'approve'
      ? decision.outcome !== 'denied'
      : decision.findings.some(({ rule }) => rule === 'rejected');
  if (options.json) process.stdout.write(`${visibleExactJson(decision)}\n`);
  if (!tookEffect) throw new CountersignError('not_done', showDecision(decision));
  if (!options.json) process.stdout.write(`${showDecision(decision)}\n`);
}

async function list(client: ServiceClient, { json }: ApprovalsOptions): Promise<void> {
  const items = (await client.everyItem('/v1/approvals')) as ApprovalRequest[];
  const text = json
    ? visibleExactJson({ items })
    : items.map((item) => showApprovalRequest(item).join('\n')).join('\n\n') ||
      'Nothing waits for your approval.';
  process.stdout.write(`${text}\n`);
}
