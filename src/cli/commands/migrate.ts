import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';

export function migrateCommand(): Command {
  return new Command('migrate')
    .description("Bring the database up to date and exit, so that `serve` needs no owner's password")
    .action(migrate);
}

async function migrate(): Promise<void> {
  const { readStorageSettings } = await import('../../server/platform/settings/settings.js');
  const { databaseUrl: url, migrationUrl, schema, retention } = readStorageSettings(process.env);
  if (url === undefined)
    throw new CountersignError('usage', 'Set DATABASE_URL. The private database is migrated by `serve`.');
  const { openDatabase } = await import('../../store/postgres/database.js');
  await (await openDatabase({ url, migrationUrl, schema, retention: retention.history })).close();
  process.stdout.write('The database is up to date.\n');
}
