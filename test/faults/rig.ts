import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from '../../src/store/cluster/cluster.js';
import { Server } from '../../src/store/cluster/server.js';
import { query } from '../support/database.js';
import { startIssuer } from '../support/issuer.js';
import { installMovableClock } from '../support/movable-clock.js';
import { spawnServe } from '../support/serve.js';
import { testMasterKey } from '../support/service.js';
import { contractWith, windowMaxima } from './contract.js';
import { startProxy, type Proxy } from './proxy.js';

export type Rig = Awaited<ReturnType<typeof startRig>>;
export type Replica = ReturnType<typeof replicaOf>;
export type Defer = (cleanup: () => Promise<unknown>) => void;

/** Replica processes, each behind a proxy, on a cluster of their own. `schema` is SQL that runs before they start. */
export async function startRig(
  defer: Defer,
  { contract = contractWith(windowMaxima[0]), names = ['first', 'second', 'third'], schema = '' } = {},
) {
  const root = await mkdtemp(join(tmpdir(), 'countersign-faults-'));
  defer(() => rm(root, { recursive: true, force: true }));
  const cluster = await startCluster(root);
  defer(() => cluster.stop());
  const issuer = await startIssuer();
  defer(() => issuer.close());
  const server = new Server(root);
  const setClockLag = await installMovableClock(cluster.url);
  const folder = join(root, 'contract');
  await mkdir(folder);
  await writeFile(join(folder, 'contract.yaml'), contract);
  await query(cluster.url, schema);

  const replicas: Replica[] = [];
  for (const name of names) {
    const proxy = await startProxy(join(server.socketDir, '.s.PGSQL.5432'));
    defer(() => proxy.close());
    const replica = replicaOf(name, proxy, ['--contracts', folder, '--data', join(root, name)], issuer.env);
    defer(() => replica.dispose());
    replicas.push(replica);
  }
  await Promise.all(replicas.map((replica) => replica.start()));

  return {
    root,
    replicas,
    issuer,
    setClockLag,
    databaseUrl: cluster.url,
    sql: (text: string, values?: unknown[]) => query(cluster.url, text, values),
    person: (role: string) => issuer.token(role, role, { client_id: 'console' }),
    /** Every process of the cluster at once. `startCluster` launches it again a second later. */
    killDatabase() {
      const postmaster = server.lockFile()?.pid;
      if (!postmaster) throw new Error('The cluster is not running.');
      // Stopped, it can neither fork nor reap, so the list of its children stays true.
      process.kill(postmaster, 'SIGSTOP');
      try {
        const children = execFileSync('pgrep', ['-P', String(postmaster)], { encoding: 'utf8' });
        for (const pid of children.trim().split('\n')) process.kill(Number(pid), 'SIGKILL');
      } finally {
        process.kill(postmaster, 'SIGKILL');
      }
    },
  };
}

function replicaOf(name: string, proxy: Proxy, args: string[], env: Record<string, string>) {
  let child: ReturnType<typeof spawnServe> | undefined;
  let isDisposed = false;
  const replica = {
    name,
    proxy,
    /** Empty while it is dead: the port may be somebody else's by then. */
    url: '',
    async start() {
      if (isDisposed) return;
      child = spawnServe([...args, '--port', '0'], {
        ...env,
        DATABASE_URL: `postgres://countersign@127.0.0.1:${proxy.port}/postgres?application_name=${name}`,
        COUNTERSIGN_MASTER_KEY: testMasterKey,
      });
      replica.url = await child.listening();
    },
    signal: (signal: NodeJS.Signals) => void child?.kill(signal),
    async kill() {
      replica.url = '';
      await child?.kill('SIGKILL');
    },
    dispose() {
      isDisposed = true;
      return replica.kill();
    },
  };
  return replica;
}
