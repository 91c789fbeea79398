import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import { dataOption } from '../options.js';
import { stopSignal } from '../process.js';

interface DatabaseOptions {
  readonly data: string;
  readonly create?: boolean;
}

export function databaseCommand(): Command {
  return new Command('database')
    .description('Run a PostgreSQL program, such as pg_dump, on the private database')
    .usage('[options] -- <program> [arguments...]')
    .argument('<program>')
    .argument('[arguments...]')
    .addOption(dataOption())
    .option('--create', 'make an empty database first, to restore into')
    .action(runOnDatabase);
}

async function runOnDatabase(
  program: string,
  args: string[],
  { data, create }: DatabaseOptions,
): Promise<void> {
  const { startCluster } = await import('../../store/cluster/cluster.js');
  const { clusterDirOf } = await import('../../store/data-dir.js');
  if (process.env.DATABASE_URL?.trim()) {
    throw new CountersignError(
      'usage',
      `DATABASE_URL is set, so the private database is not in use. Give that URL to ${program}.`,
    );
  }
  const exists = existsSync(clusterDirOf(data));
  if (!exists && !create)
    throw new CountersignError('usage', `There is no database in ${data}. Give --data.`);
  if (exists && create)
    throw new CountersignError('usage', `There is already a database in ${data}. Give another --data.`);

  const signal = stopSignal();
  const cluster = await startCluster(data);
  try {
    const url = new URL(cluster.url);
    // The shell's own PG* settings could lead the program to another server.
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PG[A-Z]/.test(name))),
      PGHOST: url.searchParams.get('host') ?? '',
      PGPORT: url.port,
      PGUSER: url.username,
      PGDATABASE: url.pathname.slice(1),
    };
    const child = spawn(program, args, { env, signal, stdio: 'inherit' });
    await once(child, 'exit').catch((error: unknown) => {
      const { code } = error as NodeJS.ErrnoException;
      throw new CountersignError(
        'usage',
        signal.aborted
          ? `${program} was interrupted.`
          : `Cannot run ${program} (${String(code)}).${/pg_(dump|restore)$/.test(program) ? ' `countersign backup` and `countersign restore` need no such program.' : ''}`,
      );
    });
    process.exitCode = child.exitCode ?? 1;
  } finally {
    await cluster.stop();
  }
}
