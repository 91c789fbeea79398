import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import { dataOption } from '../options.js';
import { stopSignal } from '../process.js';

interface BackupOptions {
  readonly data: string;
}

export function backupCommand(): Command {
  return new Command('backup')
    .description('Save the private database to a file, whether or not a service is running')
    .argument('<file>')
    .addOption(dataOption())
    .action(backUp);
}

export function restoreCommand(): Command {
  return new Command('restore')
    .description('Make a private database from a backup, on the PostgreSQL that a new one would get')
    .argument('<file>')
    .addOption(dataOption())
    .action(restore);
}

async function backUp(file: string, { data }: BackupOptions): Promise<void> {
  const { saveBackup } = await import('../../store/cluster/backup-file.js');
  if (!(await hasPrivateDatabase(data)))
    throw new CountersignError('usage', `There is no database in ${data}. Give --data.`);
  await saveBackup(data, file, stopSignal());
  process.stdout.write(`Saved ${file}. Restoring it takes the present master key: keep that too, apart.\n`);
}

async function restore(file: string, { data }: BackupOptions): Promise<void> {
  const { restoreBackup } = await import('../../store/cluster/backup-file.js');
  const { masterKeyPath, readKeyFile } = await import('../../store/keys/master-key.js');
  const { readStorageSettings } = await import('../../server/platform/settings/settings.js');
  if (await hasPrivateDatabase(data))
    throw new CountersignError('usage', `There is already a database in ${data}. Give another --data.`);
  if (!existsSync(file)) throw new CountersignError('usage', `There is no file ${file}.`);
  const keyPath = masterKeyPath(data);
  const { masterKey } = readStorageSettings(process.env);
  if (!masterKey && !existsSync(keyPath)) {
    throw new CountersignError(
      'master_key_missing',
      `First copy the backup's master key to ${keyPath}, or set COUNTERSIGN_MASTER_KEY.`,
    );
  }
  const version = await restoreBackup(data, file, masterKey ?? (await readKeyFile(keyPath)), stopSignal());
  process.stdout.write(
    `Restored into ${data}, on PostgreSQL ${version}. Whatever was decided after the backup is not in it.\n`,
  );
}

async function hasPrivateDatabase(dataDir: string): Promise<boolean> {
  const { clusterDirOf } = await import('../../store/data-dir.js');
  if (!process.env.DATABASE_URL?.trim()) return existsSync(clusterDirOf(dataDir));
  throw new CountersignError(
    'usage',
    'DATABASE_URL is set, so the private database is not in use. Use pg_dump and pg_restore with that server.',
  );
}
