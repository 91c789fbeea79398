import { Argument, Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { ConversationOrigin } from '../../core/provenance/provenance.js';
import { connect } from '../connect.js';
import { withServiceOptions, type ServiceOptions } from '../options.js';
import { showArguments, showDecision } from '../show.js';
import { visible, visibleExactJson, indentedTable } from '../terminal.js';
import type { ApiClient } from '../../client/api-client.js';
import type { Me } from '../../server/api/console/me.controller.js';
import type { PresentedDecision } from '../../server/api/proposals/proposals.schemas.js';
import type { ApprovalRequest, ShownWrite } from '../../server/api/approvals/approvals.schemas.js';

type Verdict = 'approve' | 'reject';

const originWords: Record<ConversationOrigin, string> = {
  user: "the user's own words",
  untrusted: 'a tool result or a document',
  unknown: 'neither the user, a tool result nor a document',
};

interface ApprovalsOptions extends ServiceOptions {
  readonly json?: boolean;
  readonly reason?: string;
}

export function approvalsCommand(): Command {
  const command = new Command('approvals')
    .description('List the proposals that wait for you, or approve or reject one')
    .addArgument(new Argument('[verdict]').choices(['approve', 'reject']))
    .argument('[id]', 'the held proposal')
    .option('--reason <text>', 'why you reject it, which the agent is told')
    .option('--json', 'print { items }, or the decision');
  return withServiceOptions(command, 'finance', 'approver').action(run);
}

export function showApprovalRequest(request: ApprovalRequest): string[] {
  const { id, action, agent, user, expires_at, awaiting, approvals, writes, description, input, supplied } =
    request;
  return [
    `${id}  ${action} by ${agent === null ? user : `${agent} for ${user}`}, until ${expires_at}`,
    ...(request.frozen
      ? ['  Warning: its agent is frozen. It cannot be approved until that is lifted.']
      : []),
    ...(description?.trim().split('\n') ?? []).map((line) => `  ${line}`),
    ...awaiting.map(
      ({ rule, approvers, when, count, message }) =>
        `  ${rule} awaits ${count ? `${count} people of ` : ''}${approvers.join(' or ')}${when ? ` where ${when}` : ''}: ${message}`,
    ),
    ...approvals.map(({ rule, by }) => `  ${rule} was approved by ${by}`),
    ...(supplied ? [...showInput(input, supplied), ...showWithheld(request.withheld)] : []),
    ...showProvenance(request),
    ...writes.flatMap((write) => showWrite(write, supplied === undefined)),
    ...(request.calls ?? []).flatMap((call) => [
      `  call ${call.operation}`,
      ...showArguments(call),
      ...showWithheld(call.withheld),
    ]),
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

function showWithheld(names: readonly string[] = []): string[] {
  return names.map((name) => `    ${name} is withheld: it comes from a record that you may not read.`);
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
  const { change = {}, running = [], cleared = [], withheld = [], sensitive = [] } = write;
  const cell = (data: JsonObject | null, field: string): string | null =>
    data && Object.hasOwn(data, field) ? stringifyJson(data[field]) : null;
  const rows = Object.keys({ ...before, ...after }).map((field) => [
    field,
    ...(before ? [sensitive.includes(field) ? '(sensitive)' : cell(before, field)] : []),
    ...(after ? [cell(after, field)] : []),
    ...(isDirect ? [supplied.includes(field) ? 'proposer' : ''] : []),
  ]);
  const headings = [
    'FIELD',
    ...(before ? ['BEFORE'] : []),
    ...(after ? ['AFTER'] : []),
    ...(isDirect ? ['CHOSEN BY'] : []),
  ];
  return [
    `  ${operation} ${entity} ${id ?? '(its id is withheld)'}`,
    ...indentedTable(headings, rows),
    ...Object.entries(change).map(([name, value]) => {
      const what = `    ${name} ${Array.isArray(value) ? 'gains' : 'changes by'} ${stringifyJson(value)}`;
      return running.includes(name) ? `${what}, from whatever it is when you approve.` : `${what}.`;
    }),
    ...cleared.map((name) => `    ${name} is cleared.`),
    ...showWithheld(withheld.filter((name) => !Object.hasOwn(change, name))),
    ...(partial ? ['    Its other fields are sensitive, or not yours to read.'] : []),
  ];
}

async function run(
  verdict: Verdict | undefined,
  id: string | undefined,
  options: ApprovalsOptions,
): Promise<void> {
  const { reason } = options;
  if (reason !== undefined && verdict !== 'reject')
    throw new CountersignError('usage', '--reason goes with: countersign approvals reject ID');
  if (verdict === undefined) return list(await connect(options), options);
  if (!id) throw new CountersignError('usage', `Name the proposal: countersign approvals ${verdict} ID`);
  const client = await connect(options);
  if (verdict === 'approve') await requireUnfrozen(client, id);
  const path = `/v1/proposals/${encodeURIComponent(id)}/${verdict}`;
  const body = reason === undefined ? undefined : { reason };
  const decision = await client.request<PresentedDecision>('POST', path, { body, parse: parseJson });
  const tookEffect =
    verdict === 'approve'
      ? decision.outcome !== 'denied'
      : decision.findings.some(({ rule }) => rule === 'rejected');
  if (options.json) process.stdout.write(`${visibleExactJson(decision)}\n`);
  const me = await client.request<Me>('GET', '/v1/me');
  const told = [showDecision(decision), ...showOthersReview(decision, me)].join('\n');
  if (!tookEffect) throw new CountersignError('not_done', told);
  if (!options.json) process.stdout.write(`${[told, ...showCommitted(decision)].join('\n')}\n`);
}

/** A token that has no inbox is left to the approval itself, which logs the attempt. */
async function requireUnfrozen(client: ApiClient, id: string): Promise<void> {
  const items = await client
    .allItems<ApprovalRequest>(`/v1/approvals?id=${encodeURIComponent(id)}`)
    .catch(() => []);
  if (!items[0]?.frozen) return;
  const advice =
    'Its agent is frozen, so approving it now would deny it for good. Lift the freeze first, or reject it.';
  throw new CountersignError('not_done', advice);
}

function showOthersReview({ review, at }: PresentedDecision, me: Me): string[] {
  if (!review?.by || review.by === me.id) return [];
  const done = review.verdict === 'approve' ? 'approved' : 'rejected';
  return [visible(`  ${review.by} had already ${done} it, at ${at}. This command changed nothing.`)];
}

/** A running balance may have moved since it was listed, so these are the true figures. */
function showCommitted({ records }: PresentedDecision): string[] {
  return records
    .flatMap(({ entity, id, data }) => {
      const rows = Object.entries(data).map(([name, value]) => [name, stringifyJson(value)]);
      return [`  ${entity} ${id}`, ...indentedTable(['FIELD', 'AS COMMITTED'], rows)];
    })
    .map(visible);
}

async function list(client: ApiClient, { json }: ApprovalsOptions): Promise<void> {
  const items = await client.allItems<ApprovalRequest>('/v1/approvals', { parse: parseJson });
  const text = json
    ? visibleExactJson({ items })
    : items.map((item) => showApprovalRequest(item).join('\n')).join('\n\n') ||
      'Nothing waits for your approval.';
  process.stdout.write(`${text}\n`);
}
