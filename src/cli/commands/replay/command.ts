import { Command } from 'commander';
import { connect } from '../../connect.js';
import { withServiceOptions, type ServiceOptions } from '../../options.js';
import { visibleExactJson, visibleJson } from '../../terminal.js';
import { describeReplay, replayGrants, replayWithProgress } from './show-replay.js';

interface ReplayOptions extends ServiceOptions {
  readonly since: string;
  readonly json?: boolean;
}

export function replayCommand(): Command {
  const command = new Command('replay')
    .description('Show what a contract would have done to past traffic. Nothing is written or sent')
    .argument('<dir>', "the contract's folder")
    .option('--since <time>', 'how long ago to start, such as 12h, or a date or time', '7d')
    .option('--json', 'print the report, and every changed decision, as JSON');
  return withServiceOptions(command, 'operator', replayGrants).action(
    async (dir: string, options: ReplayOptions) => {
      const { loadContract } = await import('../../contract-folder.js');
      const { files } = await loadContract(dir);
      const client = await connect(options);
      const { since } = options;
      if (!options.json) {
        process.stdout.write(`${describeReplay(await replayWithProgress(client, files, { since }))}\n`);
        return;
      }
      // There may be a million changes, so each is printed as it comes.
      const opening = '{\n  "changed": [';
      let count = 0;
      const report = await replayWithProgress(client, files, {
        since,
        onChanged: (changed) =>
          process.stdout.write(`${count++ === 0 ? opening : ','}\n    ${visibleExactJson(changed)}`),
      });
      process.stdout.write(`${count === 0 ? opening : '\n  '}],${visibleJson(report).slice(1)}\n`);
    },
  );
}
