import { Command, Option } from 'commander';
import { CountersignError } from '../../core/error.js';
import type { Erasure } from '../../server/api/erasures/erasures.schemas.js';
import type { PresentedDecision } from '../../server/api/proposals/proposals.schemas.js';
import { erasureWaitMs } from '../../client/erasure.js';
import { connect } from '../connect.js';
import { withServiceOptions, type ServiceOptions } from '../options.js';
import { showDecision } from '../show.js';
import { visibleJson } from '../terminal.js';

interface EraseOptions extends ServiceOptions {
  readonly user?: string;
  readonly keepRow?: true;
  readonly json?: true;
}

const labels: Record<keyof Erasure['erased'], string> = {
  records: 'records deleted',
  versions: 'versions',
  requests: 'kept requests',
  held: 'held proposals',
  conversations: 'conversations',
  calls: 'results of calls',
  reasons: 'reasons for rejections',
};

export function eraseCommand(): Command {
  const command = new Command('erase')
    .description("Erase a record with all its versions, or a user's requests and conversations, for good")
    .argument('[entity]')
    .argument('[id]')
    .option('--keep-row', "leave the row of an application's table")
    .addOption(new Option('--user <user>', 'a subject or a user name').conflicts('keepRow'))
    .option('--json', 'print the answer');
  return withServiceOptions(command, 'operator', ['audit.erase']).action(run);
}

async function run(entity: string | undefined, id: string | undefined, options: EraseOptions): Promise<void> {
  const { user, keepRow, json } = options;
  if (user === undefined ? id === undefined : entity !== undefined)
    throw new CountersignError('usage', 'Give an entity and an id, or else --user.');
  const client = await connect(options);
  const answer: Erasure | PresentedDecision = await client.request('POST', '/v1/erasures', {
    body: { entity, id, user, keep_row: keepRow },
    waitMs: erasureWaitMs,
  });
  if (json) process.stdout.write(`${visibleJson(answer)}\n`);
  if ('outcome' in answer) throw new CountersignError('not_done', showDecision(answer));
  if (!json) process.stdout.write(`${describe(answer).join('\n')}\n`);
}

function describe({ id, erased, open_calls: open }: Erasure): string[] {
  const counts = (Object.keys(labels) as (keyof typeof labels)[])
    .filter((name) => erased[name] > 0)
    .map((name) => `  ${labels[name]}: ${erased[name]}`);
  const isEmpty = counts.length === 0 && open.length === 0;
  return [
    isEmpty
      ? `Nothing was found to erase. Check the spelling. Logged as ${id}.`
      : `Erased, and logged as ${id}.`,
    ...counts,
    ...open.map((call) => `The call ${call} has not ended. Its arguments and result go when it has.`),
  ];
}
