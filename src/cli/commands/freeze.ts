import { Command, Option } from 'commander';
import { CountersignError } from '../../core/error.js';
import { connect, personalSubject } from '../connect.js';
import { withServiceOptions, type ServiceOptions } from '../options.js';
import { showDecision } from '../show.js';
import { table, visible, visibleJson } from '../terminal.js';
import type { ApiClient } from '../../client/api-client.js';
import type { Freezing, ListedFreeze } from '../../server/api/freezes/freezes.schemas.js';

interface FreezeOptions extends ServiceOptions {
  readonly actor?: string;
  readonly agent?: string;
  readonly all?: true;
  readonly list?: true;
  readonly lift?: string;
  readonly withMasterKey?: true;
  readonly json?: true;
}

const nothingMatches =
  'Warning: no agent that has been seen matches, so none is stopped yet. Check the spelling.';
const lifted =
  'Lifted. Any other freeze still applies, and a limit whose window is still full freezes the agent again.';

export function freezeCommand(): Command {
  const command = new Command('freeze')
    .description('Stop agents at once, list the freezes, or lift one')
    .option('--actor <user>', 'the agents that act for this user, by name or by subject')
    .option('--agent <agent>', 'this agent; with --actor, only for that user')
    .addOption(new Option('--all', 'every agent').conflicts(['actor', 'agent']))
    .addOption(new Option('--list', 'show the freezes in force').conflicts(['actor', 'agent', 'all']))
    .addOption(new Option('--lift <id>', 'end a freeze').conflicts(['actor', 'agent', 'all', 'list']))
    .addOption(
      new Option(
        '--with-master-key',
        'freeze with no token, as when the identity provider is down',
      ).conflicts(['list', 'lift']),
    )
    .option('--json', 'print { items }, or the decision');
  return withServiceOptions(command, 'operator', ['agents.freeze']).action(run);
}

async function run(options: FreezeOptions): Promise<void> {
  const { actor, agent, all, list, lift, json } = options;
  if ((actor ?? agent ?? all ?? list ?? lift) === undefined) {
    throw new CountersignError(
      'usage',
      'Say whom to freeze with --actor, --agent or --all, or use --list or --lift.',
    );
  }
  const client = await connect(options.withMasterKey ? await byMasterKey(options) : options);
  if (list) return printFreezes(client, options);
  const decision: Freezing = await (lift === undefined
    ? client.request('POST', '/v1/freezes', { body: { actor, agent, all } })
    : client.request('DELETE', `/v1/freezes/${encodeURIComponent(lift)}`));
  if (json) process.stdout.write(`${visibleJson(decision)}\n`);
  if (decision.outcome !== 'allowed') throw new CountersignError('not_done', showDecision(decision));
  if (decision.matches?.length === 0) process.stderr.write(`${nothingMatches}\n`);
  const lines = lift === undefined ? describeFreezing(decision) : [lifted];
  if (!json) process.stdout.write(`${lines.map(visible).join('\n')}\n`);
}

async function byMasterKey(options: FreezeOptions): Promise<ServiceOptions> {
  const { readStorageSettings } = await import('../../server/platform/settings/settings.js');
  const { signFreezeToken } = await import('../../server/platform/identity/freeze-token.js');
  const source = { masterKey: readStorageSettings(process.env).masterKey, dataDir: options.data };
  const token = await signFreezeToken(source, personalSubject(), options.tenant).catch((error: unknown) => {
    if (error instanceof CountersignError) throw error;
    throw new CountersignError(
      'usage',
      `Set COUNTERSIGN_MASTER_KEY, or give the service's --data: ${(error as Error).message}`,
    );
  });
  return { ...options, token, tenant: undefined };
}

function describeFreezing({ freeze, matches }: Freezing): string[] {
  const undo = `To lift it: countersign freeze --lift ${freeze?.id ?? ''}`;
  if (matches?.length === 0) return [`The freeze is kept for any agent that comes to match it. ${undo}`];
  const hasSeveral = matches?.some(({ actor }) => actor !== (freeze?.actor ?? actor));
  return [
    `Frozen. ${hasSeveral ? 'Each subject has a freeze of its own: see countersign freeze --list' : undo}`,
    ...(matches ?? []).map(
      ({ agent, ...whom }) => `  ${agent ?? 'An unnamed agent'} acting for ${nameOf(whom)}`,
    ),
  ];
}

function nameOf({ actor, user }: { actor: string; user?: string | null }): string {
  return user && user !== actor ? `${user} (${actor})` : actor;
}

async function printFreezes(client: ApiClient, { json }: FreezeOptions): Promise<void> {
  const items = await client.allItems<ListedFreeze>('/v1/freezes');
  const rows = items.map(({ id, at, actor, user, agent, rule, by }) => [
    id,
    at,
    actor === null ? '(any)' : nameOf({ actor, user }),
    agent ?? '(any)',
    rule,
    by,
  ]);
  const text =
    rows.length > 0 ? table(['ID', 'SINCE', 'ACTOR', 'AGENT', 'LIMIT', 'BY'], rows) : 'No agent is frozen.';
  process.stdout.write(`${json ? visibleJson({ items }) : text}\n`);
}
