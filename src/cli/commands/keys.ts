import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import type { Rotated } from '../../store/keys/key-rotation.js';
import { dataOption } from '../options.js';

const newKeyVariable = 'COUNTERSIGN_NEW_MASTER_KEY';

interface RotateOptions {
  readonly newKeyFile?: string;
  readonly renew?: boolean;
  readonly data: string;
  readonly json?: boolean;
}

export function keysCommand(): Command {
  const rotate = new Command('rotate')
    .description('Replace the master key. It works on the database, with the settings of `serve`')
    .option('--new-key-file <path>', `a file with the new key in base64; or set ${newKeyVariable}`)
    .option('--renew', 'also make new hash, encryption and signing keys; every replica must be stopped')
    .addOption(dataOption())
    .option('--json', 'print { changed, version }')
    .addHelpText('after', "\nA data folder's own key needs no new key given: one is generated.")
    .action(rotateKeys);
  return new Command('keys')
    .description('Manage the master key and the keys that it wraps')
    .addCommand(rotate);
}

async function rotateKeys(options: RotateOptions): Promise<void> {
  const { readStorageSettings } = await import('../../server/platform/settings/settings.js');
  const { rotateLocalMasterKey, rotateMasterKey } = await import('../../store/keys/key-rotation.js');
  const { databaseUrl, migrationUrl, schema, masterKey } = readStorageSettings(process.env);
  const next = await readNewKey(options.newKeyFile);
  const renew = options.renew ?? false;
  const rotate = (url: string): Promise<Rotated> => {
    if (!masterKey) return rotateLocalMasterKey({ url }, options.data, { next, renew });
    if (next) return rotateMasterKey({ url, migrationUrl, schema }, masterKey, { next, renew });
    throw new CountersignError(
      'usage',
      `Give the new key in ${newKeyVariable} or by --new-key-file. Make one with \`openssl rand -base64 32\`, and store it safely first.`,
    );
  };
  const rotated = await (databaseUrl === undefined
    ? onPrivateCluster(options.data, rotate)
    : rotate(databaseUrl));
  const lines = [
    rotated.changed
      ? 'The master key is rotated.'
      : 'The database already has the new master key. Nothing was changed.',
    `The hash, encryption and signing keys are ${rotated.changed && renew ? 'now' : 'still'} at version ${rotated.version}.`,
    masterKey
      ? 'Set COUNTERSIGN_MASTER_KEY to the new key: no replica will start with the old one.'
      : `The new key is in master.key, in ${options.data}. Back it up.`,
  ];
  process.stdout.write(`${options.json ? JSON.stringify(rotated) : lines.join('\n')}\n`);
}

async function readNewKey(path: string | undefined): Promise<Buffer | undefined> {
  const { parseMasterKey } = await import('../../server/platform/settings/settings.js');
  const variable = process.env[newKeyVariable]?.trim();
  if (path === undefined) return variable ? parseMasterKey(newKeyVariable, variable) : undefined;
  if (variable)
    throw new CountersignError(
      'usage',
      `Give the new key in ${newKeyVariable} or by --new-key-file, not both.`,
    );
  // The path is not quoted, in case it is the key itself.
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new CountersignError(
      'usage',
      `Cannot read the file in --new-key-file (${String((error as NodeJS.ErrnoException).code)}).`,
    );
  });
  return parseMasterKey('The text of --new-key-file', text.trim());
}

async function onPrivateCluster(dataDir: string, use: (url: string) => Promise<Rotated>): Promise<Rotated> {
  const { startCluster } = await import('../../store/cluster/cluster.js');
  const { clusterDirOf } = await import('../../store/data-dir.js');
  if (!existsSync(clusterDirOf(dataDir))) {
    throw new CountersignError(
      'usage',
      `There is no database in ${dataDir}. Give --data, or set DATABASE_URL.`,
    );
  }
  const cluster = await startCluster(dataDir);
  try {
    return await use(cluster.url);
  } finally {
    await cluster.stop();
  }
}
