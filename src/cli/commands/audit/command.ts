import { Command } from 'commander';
import { withServiceOptions, collect } from '../../options.js';
import { keepHeapSmall } from '../../process.js';
import type { ExportOptions } from './export.js';
import type { VerifyOptions } from './verify.js';

export function auditCommand(): Command {
  const exporting = new Command('export')
    .description('Write a range of the log as a bundle that can be verified offline')
    .option('-o, --output <file>', 'the file to write; default: standard output')
    .option('--from <index|time>', 'the first entry: an index, a UTC date or an RFC 3339 time')
    .option('--to <index|time>', 'the last entry, included')
    .option('--since <file>', 'a checkpoint that the bundle will be verified against; repeatable', collect)
    .option('--earlier <bundle>', 'a bundle that this one will be verified against')
    .option('--json', 'with --output, print what was exported as JSON');
  withServiceOptions(exporting, 'auditor', ['audit.read']).action(async (options: ExportOptions) => {
    await (await import('./export.js')).runExport(options);
  });

  const verifying = new Command('verify')
    .description("Verify a bundle offline, or without one a live service's log and denial rows")
    .argument('[bundle]', 'a file from `audit export`, or - for standard input')
    .requiredOption('--key <file|key>', 'the verifier keys that you trust; repeatable', collect)
    .option('--since <file>', 'a checkpoint that you kept, which the log must extend; repeatable', collect)
    .option('--earlier <bundle>', 'a bundle that you kept, which shows exactly what was rewritten')
    .option('--whole', 'fail unless the bundle has every entry of the log')
    .option('--save <file>', 'if all is well, keep the checkpoint for the next --since')
    .option('--json', 'print the verdict as JSON');
  withServiceOptions(verifying, 'auditor', ['audit.read']).action(
    async (bundle: string | undefined, options: VerifyOptions) => {
      if (bundle !== undefined && verifying.getOptionValueSource('url') === 'cli') {
        verifying.error('Give a bundle or --url, not both.');
      }
      await (await import('./verify.js')).runVerify(bundle, options);
    },
  );

  return new Command('audit')
    .description('Export and verify the log')
    .hook('preAction', keepHeapSmall)
    .addCommand(exporting)
    .addCommand(verifying);
}
