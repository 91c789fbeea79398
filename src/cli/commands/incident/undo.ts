import { createInterface } from 'node:readline/promises';
import { Command, Option } from 'commander';
import { hasEffect, undoInParts, type UndoResult, type UndoTarget } from '../../../client/activity.js';
import { CountersignError } from '../../../core/error.js';
import { connect } from '../../connect.js';
import { withServiceOptions, type ServiceOptions } from '../../options.js';
import { visibleJson } from '../../terminal.js';
import { undoLines } from './report-text.js';
import { spanOf, withSpanOptions, type SpanOptions } from './span-options.js';

interface UndoOptions extends ServiceOptions, SpanOptions {
  readonly decision?: string;
  readonly dryRun?: true;
  readonly yes?: true;
  readonly json?: true;
}

export function undoCommand(): Command {
  const command = withSpanOptions(
    new Command('undo').description('Take back what an agent did, after a preview'),
  )
    .addOption(
      new Option('--decision <id>', 'only this decision, which may be an undo').conflicts([
        'actor',
        'agent',
        'from',
        'to',
        'last',
      ]),
    )
    .addOption(new Option('--dry-run', 'only show the preview').conflicts('yes'))
    .option('--yes', 'undo without asking')
    .option('--json', 'print the last answer as JSON');
  return withServiceOptions(command, 'operator', ['agents.undo']).action(run);
}

async function run(options: UndoOptions): Promise<void> {
  const { decision, actor, agent, dryRun, yes, json } = options;
  if ((decision ?? actor ?? agent) === undefined)
    throw new CountersignError(
      'usage',
      'Say what to undo with --actor, --agent or both, or with --decision.',
    );
  const target: UndoTarget = decision === undefined ? spanOf(options) : { decision: decision.trim() };
  const client = await connect(options);
  const send = async (isPreview: boolean): Promise<UndoResult> => {
    const result = await undoInParts((body) => client.request('POST', '/v1/undo', { body }), {
      ...target,
      dry_run: isPreview,
    });
    if (result.agents.length === 0)
      throw new CountersignError(
        'not_found',
        'No agent of that name has proposed for that user. `countersign activity` shows who has.',
      );
    if (!json) process.stdout.write(`${undoLines(result).join('\n')}\n`);
    return result;
  };

  let result = await send(!yes);
  const isWanted = result.dry_run && !dryRun && hasEffect(result);
  if (isWanted && !json && (await isConfirmed())) result = await send(false);
  if (json) process.stdout.write(`${visibleJson(result)}\n`);
  else if (!hasEffect(result)) process.stdout.write('There is nothing that can be undone.\n');
  if (isWanted && result.dry_run)
    throw new CountersignError('not_done', 'Nothing was changed. To undo this, run it again with --yes.');
  if (!dryRun && result.counts.conflicts > 0)
    throw new CountersignError('not_done', 'Not all is undone: see the conflicts.');
}

async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question('Undo this? [y/N] ').catch(() => '');
  prompt.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
