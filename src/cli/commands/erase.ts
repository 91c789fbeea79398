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
  readonly liftBlocks?: true;
  readonly text?: readonly string[];
  readonly dryRun?: true;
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
    .option('--lift-blocks', 'erase it even if a rule holds agents back only while it exists')
    .option(
      '--text <text>',
      'also erase whatever holds these words; repeatable',
      (text: string, earlier: string[] | undefined) => [...(earlier ?? []), text],
    )
    .addOption(
      new Option('--user <user>', 'a subject or a user name').conflicts(['keepRow', 'liftBlocks', 'text']),
    )
    .option('--dry-run', 'only count what would go')
    .option('--json', 'print the answer');
  return withServiceOptions(command, 'operator', ['audit.erase']).action(run);
}

async function run(entity: string | undefined, id: string | undefined, options: EraseOptions): Promise<void> {
  const { user, keepRow, liftBlocks, text, dryRun, json } = options;
  if (user === undefined ? id === undefined : entity !== undefined)
    throw new CountersignError('usage', 'Give an entity and an id, or else --user.');
  const client = await connect(options);
  const answer: Erasure | PresentedDecision = await client.request('POST', '/v1/erasures', {
    body: { entity, id, user, keep_row: keepRow, lift_blocks: liftBlocks, texts: text, dry_run: dryRun },
    waitMs: erasureWaitMs,
  });
  if (json) process.stdout.write(`${visibleJson(answer)}\n`);
  if ('outcome' in answer) throw new CountersignError('not_done', showDecision(answer));
  if (!json) process.stdout.write(`${describe(answer).join('\n')}\n`);
}

function describe({ id, dry_run: isDryRun, erased, mentions, open_calls: open }: Erasure): string[] {
  const [counts, left] = [countLines(erased), countLines(mentions)];
  const done = isDryRun ? 'Nothing was changed. This would be erased:' : `Erased, and logged as ${id}.`;
  return [
    counts.length + open.length === 0
      ? `Nothing was found to erase. Check the spelling. Logged as ${id}.`
      : done,
    ...counts,
    ...open.map((call) => `The call ${call} has not ended. Its arguments and result go when it has.`),
    ...(left.length > 0
      ? [
          'These only share a text with the record, and stay. To erase them too, name it with --text:',
          ...left,
        ]
      : []),
  ];
}

function countLines(counts: Partial<Erasure['erased']>): string[] {
  return (Object.keys(labels) as (keyof typeof labels)[]).flatMap((name) =>
    counts[name] ? `  ${labels[name]}: ${counts[name]}` : [],
  );
}
