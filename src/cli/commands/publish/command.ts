import { createInterface } from 'node:readline/promises';
import { Command } from 'commander';
import type { Contract } from '../../../core/contract/contract.js';
import { describeMigration } from '../../../core/contract/evolution/summary.js';
import { describeRefusedRestarts, type Restart } from '../../../core/contract/ledger/restart.js';
import { CountersignError } from '../../../core/error.js';
import type { Unfit } from '../../../store/records/stored-fit.js';
import { restartOption, withServiceOptions, type ServiceOptions } from '../../options.js';
import { connect } from '../../connect.js';
import { visible, visibleJson } from '../../terminal.js';
import { RequestError } from '../../../client/api-client.js';
import type { Publication, ContractVersion } from '../../../server/api/contracts/contracts.schemas.js';
import { describeReplay, replayGrants, replayWithProgress } from '../replay/show-replay.js';
import type { Preview } from './preview.js';

/** The answer waits until every record has been migrated. `fetch` itself gives up after this long. */
const migrationTimeoutMs = 300_000;

interface PublishOptions extends ServiceOptions {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
  readonly restart?: string[];
  readonly replay?: string;
}

export function publishCommand(): Command {
  const command = new Command('publish')
    .description('Show how a contract differs from the active one, and activate it on every replica')
    .argument('<dir>', "the contract's folder")
    .option('-y, --yes', 'do not ask for confirmation on a terminal')
    .option('--dry-run', 'show the difference and check the stored records, but change nothing')
    .option('--replay <time>', 'also show what it would have done to the traffic since then, such as 7d')
    .addOption(restartOption())
    .option('--json', 'print the result as JSON');
  return withServiceOptions(command, 'operator', ['contract.publish']).action(
    async (dir: string, options: PublishOptions) => {
      await publish(dir, options).catch((error: unknown) => {
        if (!(error instanceof CountersignError)) throw error;
        const { examples, diagnostics, restarts, tenant } = evidenceOf(error);
        const { code, message } = error;
        if (options.json)
          process.stdout.write(
            `${visibleJson({ error: { code, message, examples, diagnostics, restarts, tenant } })}\n`,
          );
        const lines = (examples ?? []).map(({ entity, id, reason }) =>
          visible(`  ${entity} "${id}": ${reason}`),
        );
        if (tenant !== undefined) lines.unshift(visible(`In the tenant ${tenant}:`));
        lines.push(...(diagnostics ?? []).map(describeDiagnostic));
        if (restarts) lines.push(...describeRefusedRestarts(restarts).map(visible));
        throw new CountersignError(code, [message, ...lines].join('\n'));
      });
    },
  );
}

type Notice = NonNullable<Publication['warnings']>[number];

function describeDiagnostic({ file, line, message, hint }: Notice): string {
  return visible(`  ${file}:${line}: ${message} ${hint}`);
}

function evidenceOf(error: unknown): {
  examples?: Unfit[];
  diagnostics?: Notice[];
  restarts?: Restart[];
  tenant?: string;
} {
  return (error instanceof RequestError && error.problem) || {};
}

async function publish(dir: string, options: PublishOptions): Promise<void> {
  const { yes = false, dryRun = false, json = false, restart } = options;
  const { loadContract } = await import('../../contract-folder.js');
  const { previewOf, describePreview } = await import('./preview.js');
  const contract = await loadContract(dir);
  const { role, replay: since } = options;
  const wanted = since === undefined || typeof role === 'string' ? role : { ...role, grants: replayGrants };
  const client = await connect({ ...options, role: wanted }, migrationTimeoutMs);
  const active = await client.request<ContractVersion>('GET', '/v1/contracts/active');
  const send = (trial: boolean): Promise<Publication> => {
    const body = { files: contract.files, replaces: active.id, dry_run: trial, restart };
    return client.request('POST', '/v1/contracts', { body });
  };

  const replay =
    since === undefined ? undefined : await replayWithProgress(client, contract.files, { since });

  const asks = !yes && !dryRun && process.stdin.isTTY && process.stderr.isTTY;
  const show = (restarts: readonly Restart[] | undefined): Preview => {
    const preview = previewOf(active, contract, restarts);
    const text = [describePreview(preview), ...(replay ? [describeReplay(replay)] : []), ''].join('\n\n');
    // Whoever is asked must see the difference, even if the output goes elsewhere.
    if (asks && (json || !process.stdout.isTTY)) process.stderr.write(text);
    if (!json) process.stdout.write(text);
    return preview;
  };

  // The preview waits for the service, which alone can tell what would restart.
  let publication = await send(asks || dryRun).catch((error: unknown) => {
    show(evidenceOf(error).restarts);
    throw error;
  });
  const preview = show(publication.restarted ?? []);
  if (publication.migration && (asks || !json))
    (asks ? process.stderr : process.stdout).write(
      `${describeMigration(publication.migration).map(visible).join('\n')}\n\n`,
    );
  for (const warning of json ? [] : (publication.warnings ?? []))
    process.stderr.write(`Warning:\n${describeDiagnostic(warning)}\n`);
  if (asks) {
    await confirm();
    publication = await send(false);
  }
  for (const tenant of publication.tenants_behind ?? []) {
    process.stderr.write(
      `${visible(`The tenant ${tenant} still decides by its earlier contract. Publish again to see why.`)}\n`,
    );
    process.exitCode = 1;
  }
  process.stdout.write(
    `${json ? visibleJson({ ...publication, ...preview, replay }) : describe(publication, contract)}\n`,
  );
}

async function confirm(): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) =>
    terminal.once('close', () => {
      resolve('');
    }),
  );
  // Ctrl-C and Ctrl-D mean no.
  const answer = await Promise.race([terminal.question('Publish? [y/N] ').catch(() => ''), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CountersignError('not_confirmed', 'Nothing was published.');
}

function describe({ changed, dry_run: dryRun }: Publication, { id }: Contract): string {
  if (dryRun) return `Dry run: ${id} can be published. Nothing was changed.`;
  return changed
    ? `Published ${id}. Every replica now decides by it.`
    : `Published ${id}, which was already active.`;
}
