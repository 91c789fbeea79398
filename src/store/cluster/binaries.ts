import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { CountersignError } from '../../core/error.js';
import type { Account } from './account.js';
import { embeddedBinDir, shareEmbedded } from './embedded.js';

const oldestMajorVersion = 15;

/** Folders with one installation in each subfolder: Debian, Red Hat, Homebrew and Postgres.app. */
const installationRoots = [
  { root: '/usr/lib/postgresql', name: /^\d+$/ },
  { root: '/usr', name: /^pgsql-\d+$/ },
  { root: '/opt/homebrew/opt', name: /^postgresql/ },
  { root: '/usr/local/opt', name: /^postgresql/ },
  { root: '/Applications/Postgres.app/Contents/Versions', name: /^\d+$/ },
];

/**
 * The `bin` folder of PostgreSQL `majorVersion`, or without one, of the newest that `account` can run.
 * The machine's own builds come before the embedded one, which is a third party's repackaging.
 */
export function findBinaries(account: Account | undefined, majorVersion?: number): string {
  const suits = (version: number): boolean =>
    majorVersion === undefined ? version >= oldestMajorVersion : version === majorVersion;
  const [newest] = installedBinDirs()
    .map((binDir) => ({ binDir, version: majorVersionOf(binDir, account) }))
    .filter(({ version }) => suits(version))
    .sort((a, b) => b.version - a.version);
  if (newest) return newest.binDir;

  const embedded = embeddedBinDir();
  if (embedded !== undefined && suits(majorVersionOf(embedded, undefined))) {
    return suits(majorVersionOf(embedded, account)) ? embedded : shareEmbedded(embedded);
  }

  throw new CountersignError(
    'postgres_not_found',
    majorVersion === undefined
      ? `PostgreSQL ${oldestMajorVersion} or later was not found. Install it (apt install postgresql, brew install postgresql), or set DATABASE_URL.`
      : `The data folder was made by PostgreSQL ${majorVersion}, and only that version can open it. Install it, or put its bin folder on PATH. To move on, run \`countersign backup\` with it, or with the Countersign that made the folder, and then \`countersign restore\`.`,
  );
}

function installedBinDirs(): string[] {
  const known = installationRoots
    .filter(({ root }) => existsSync(root))
    .flatMap(({ root, name }) =>
      readdirSync(root)
        .filter((entry) => name.test(entry))
        .map((entry) => join(root, entry, 'bin')),
    );
  const binDirs = [...(process.env.PATH ?? '').split(delimiter), ...known]
    .map((folder) => join(folder, 'initdb'))
    .filter((initdb) => existsSync(initdb))
    .map((initdb) => dirname(realpathSync(initdb)));
  return [...new Set(binDirs)];
}

/** NaN if `account` cannot run it. */
function majorVersionOf(binDir: string, account: Account | undefined): number {
  const result = spawnSync(join(binDir, 'postgres'), ['--version'], {
    ...account,
    cwd: '/',
    encoding: 'utf8',
  });
  return result.status === 0 ? Number(/\(PostgreSQL\) (\d+)/.exec(result.stdout)?.[1]) : NaN;
}
