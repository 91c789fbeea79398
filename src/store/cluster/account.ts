import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { CountersignError } from '../../core/error.js';

/** Whom PostgreSQL runs as, when that is not the invoking user. */
export interface Account {
  readonly uid: number;
  readonly gid: number;
}

/** PostgreSQL refuses to run as root, so root lends the cluster to its present owner or an unprivileged user. */
export function accountFor(clusterDir: string): Account | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const existing = statSync(clusterDir, { throwIfNoEntry: false });
  if (existing && existing.uid !== 0) return { uid: existing.uid, gid: existing.gid };

  const account = lookUp('postgres') ?? lookUp('nobody');
  if (account) return account;
  throw new CountersignError(
    'cluster_unavailable',
    'PostgreSQL does not run as root, and there is no user "postgres" or "nobody". Run as an ordinary user, or set DATABASE_URL.',
  );
}

function lookUp(name: string): Account | undefined {
  const uid = spawnSync('id', ['-u', name], { encoding: 'utf8' });
  if (uid.status !== 0) return undefined;
  const gid = spawnSync('id', ['-g', name], { encoding: 'utf8' });
  return { uid: Number(uid.stdout), gid: Number(gid.stdout) };
}
