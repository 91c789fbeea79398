import { Readable } from 'node:stream';
import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import type { PresentedTenant } from '../../server/api/tenants/tenants.schemas.js';
import { connect } from '../connect.js';
import { withServiceOptions, type ServiceOptions } from '../options.js';
import { table, visible, visibleJson } from '../terminal.js';
import { writeWholeFile } from './audit/files.js';

const exportTimeoutMs = 3_600_000;

interface Options extends ServiceOptions {
  readonly json?: true;
}

export function tenantsCommand(): Command {
  const asOperator = (command: Command): Command =>
    withServiceOptions(command, 'operator', ['contract.publish']);
  const named = (name: string, description: string): Command =>
    asOperator(new Command(name).description(description).argument('<name>', "the tenant's name"));
  return new Command('tenants')
    .description('List, add, export and remove tenants, as the home tenant')
    .addCommand(
      asOperator(
        new Command('list').description('Show the tenants').option('--json', 'print { items }'),
      ).action(list),
      { isDefault: true },
    )
    .addCommand(
      named('add', 'Make a tenant ahead of its first use, or afresh after its removal')
        .option('--json', 'print the tenant')
        .action((name: string, options: Options) => change('POST', name, options)),
    )
    .addCommand(
      named('export', "Write a tenant's log and records as JSON lines")
        .requiredOption('-o, --output <file>', 'where to write them')
        .action(exportTenant),
    )
    .addCommand(
      named('remove', 'Remove a tenant for good, with its log, records and keys')
        .option('--yes', 'confirm that it cannot be undone')
        .option('--json', 'print the tenant')
        .action(remove),
    );
}

const pathOf = (name: string): string => `/v1/tenants/${encodeURIComponent(name)}`;

async function list(options: Options): Promise<void> {
  const items = await (await connect(options)).allItems<PresentedTenant>('/v1/tenants');
  const rows = items.map(({ name, state, created_at, used_at }) => [name, state, created_at, used_at]);
  const text =
    rows.length > 0 ? table(['NAME', 'STATE', 'CREATED', 'USED'], rows) : 'There are no other tenants.';
  process.stdout.write(`${options.json ? visibleJson({ items }) : text}\n`);
}

async function remove(name: string, options: Options & { readonly yes?: true }): Promise<void> {
  if (options.yes) return change('DELETE', name, options);
  throw new CountersignError(
    'usage',
    "This destroys the tenant's log, records and keys. Export it first, and then add --yes.",
  );
}

async function change(method: 'POST' | 'DELETE', name: string, options: Options): Promise<void> {
  const tenant = await (await connect(options)).request<PresentedTenant>(method, pathOf(name));
  process.stdout.write(
    `${options.json ? visibleJson(tenant) : visible(`${tenant.name} is ${tenant.state}.`)}\n`,
  );
}

async function exportTenant(name: string, options: Options & { readonly output: string }): Promise<void> {
  const { body } = await (await connect(options, exportTimeoutMs)).download(`${pathOf(name)}/export`);
  await writeWholeFile(options.output, body ? Readable.fromWeb(body) : []);
  process.stderr.write(`${visible(`Exported ${name} to ${options.output}.`)}\n`);
}
