import { Command, InvalidArgumentError, Option } from 'commander';
import { CountersignError } from '../../../core/error.js';
import { connect } from '../../connect.js';
import { withServiceOptions, type ServiceOptions, collect } from '../../options.js';
import { keepHeapSmall } from '../../process.js';
import type { FileOptions } from './open-file.js';
import { ImportReport } from './report.js';

interface ImportOptions extends ServiceOptions, FileOptions {
  readonly dryRun?: true;
  readonly overwrite?: true;
  readonly json?: true;
}

export function importCommand(): Command {
  const command = new Command('import')
    .description('Load or refresh records by their own ids, from CSV, JSON or JSON Lines')
    .argument('<entity>', 'what the rows are')
    .argument('<file>', 'CSV with a header, JSON Lines, a JSON array, or a JSON object keyed by id')
    .argument('[more...]', 'further entities and files, for records that refer to each other')
    .option('--dry-run', 'check the file and write nothing')
    .option('--overwrite', 'let the file win over what has changed or been deleted since the last import')
    .addOption(new Option('--format <format>', 'if the name does not tell').choices(['csv', 'json', 'jsonl']))
    .option('--id <column>', 'the column that holds the ids', 'id')
    .option('--ignore <column>', 'skip a column; may be repeated', collect)
    .addOption(new Option('--decimal <mark>', 'settles 1,234 and 1.234').choices(['point', 'comma']))
    .addOption(new Option('--dates <order>', 'settles 03/04/2026').choices(['dmy', 'mdy']))
    .option('--utc-offset <offset>', 'for times that state none, such as +01:00 or Z', readOffset)
    .option('--encoding <name>', 'if it is not UTF-8, such as windows-1252')
    .option('--json', 'print { problems, ok, created, updated, unchanged, ... }');
  return withServiceOptions(command, 'backoffice', []).action(run);
}

function readOffset(text: string): string {
  if (/^(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)$/.test(text)) return text;
  throw new InvalidArgumentError('Write it as +01:00, -05:00 or Z.');
}

async function run(entity: string, path: string, more: string[], options: ImportOptions): Promise<void> {
  if (more.length % 2 > 0)
    throw new CountersignError('usage', 'Give each file after its entity: ENTITY FILE ENTITY FILE.');
  const sources = [{ entity, path }];
  for (let at = 0; at < more.length; at += 2)
    sources.push({ entity: more[at] ?? '', path: more[at + 1] ?? '' });
  const grants = sources.flatMap((source) =>
    ['create', 'update', 'read'].map((verb) => `${source.entity}.${verb}`),
  );
  const role = typeof options.role === 'string' ? options.role : { ...options.role, grants };
  keepHeapSmall();
  const { ImportClient } = await import('./import-client.js');
  const { FileImport } = await import('./import-file.js');
  const client = new ImportClient(
    await connect({ ...options, role, isImpersonal: true }),
    options.overwrite ?? false,
  );
  const report = new ImportReport({ ...options, hasSeveralFiles: more.length > 0 });
  const job = new FileImport(client, report);
  let failure: CountersignError | undefined;
  try {
    await job.run(sources, options);
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    failure = error;
  }
  const message = report.end(job, failure);
  if (message !== undefined) throw new CountersignError(failure?.code ?? 'bad_rows', message);
}
