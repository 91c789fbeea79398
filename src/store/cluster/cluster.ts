import type { ChildProcess } from 'node:child_process';
import { rmdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { localMasterKey } from '../keys/master-key.js';
import { prepareDataDir } from '../data-dir.js';
import { Server } from './server.js';

const pollIntervalMs = 25;
const relaunchIntervalMs = 500;
const connectTimeoutMs = 5_000;
/** How long launches may keep failing: a server that is on its way out holds the folder for a while. */
const launchTimeoutMs = 15_000;
/** Covers recovery after a crash, and the checkpoint at shutdown. */
const transitionTimeoutMs = 300_000;
const rejoinDelayMs = 1_000;
const damageCheckMs = 500;

/** Each service holds this lock shared, on a connection that ends with its process however that ends. */
const usersLock = "hashtext('countersign.cluster')";

export interface Cluster {
  readonly url: string;
  /** Leaves the cluster, and shuts it down unless another service is using it. */
  stop(): Promise<void>;
}

/**
 * Creates, starts or adopts the PostgreSQL cluster in `dataDir`, and restarts it if it dies or loses its socket or
 * postmaster.pid. A `throwaway` one never waits for the disk, so a power cut may destroy it.
 */
export async function startCluster(dataDir: string, { throwaway = false } = {}): Promise<Cluster> {
  await prepareDataDir(dataDir);
  const server = new Server(dataDir, throwaway);
  if (!server.exists) {
    // The key comes first, so that a cluster without one always means that it was lost.
    await localMasterKey(dataDir);
    await server.create();
  }
  await server.claim();

  const leaving = new AbortController();
  let membership: Promise<pg.Client | undefined>;
  const watch = (client: pg.Client): pg.Client => client.once('end', rejoin);
  const rejoin = (): void => {
    if (leaving.signal.aborted) return;
    membership = sleep(rejoinDelayMs, undefined, { signal: leaving.signal })
      .then(() => join(server))
      .then(watch, () => {
        rejoin();
        return undefined;
      });
  };
  membership = Promise.resolve(watch(await join(server)));
  // Connections that are open outlive the socket, so nothing else would show that no new one can be made.
  const damageCheck = setInterval(() => {
    try {
      server.stopIfDamaged();
    } catch {
      // The server has just ended, or its folder is gone. Either ends the connection that `watch` has.
    }
  }, damageCheckMs).unref();

  let stopped: Promise<void> | undefined;
  return {
    url: server.url,
    stop: () => {
      leaving.abort();
      clearInterval(damageCheck);
      return (stopped ??= membership.then((client) => leave(server, client)));
    },
  };
}

async function join(server: Server): Promise<pg.Client> {
  const startedAt = performance.now();
  let launchedAt = -Infinity;
  let launched: ChildProcess | undefined;
  for (;;) {
    server.prepareSocketDir();
    const client = await tryToJoin(server);
    if (client instanceof pg.Client) return client;
    server.stopIfDamaged();

    const now = performance.now();
    const underWay = client === 'busy' || (launched?.exitCode === null && launched.signalCode === null);
    if (now - startedAt > (underWay ? transitionTimeoutMs : launchTimeoutMs)) {
      throw server.failure('did not start');
    }
    if (!underWay && now - launchedAt > relaunchIntervalMs) {
      launched = server.launch();
      launchedAt = now;
    }
    await sleep(pollIntervalMs);
  }
}

/** `busy` is a server that is starting or stopping. */
async function tryToJoin(server: Server): Promise<pg.Client | 'busy' | 'absent'> {
  const client = new pg.Client({ connectionString: server.url, connectionTimeoutMillis: connectTimeoutMs });
  client.on('error', () => void client.end());
  try {
    await client.connect();
    // A server marks its lock file before it ends the connection of the service that is stopping it.
    if ((await ask(client, 'pg_try_advisory_lock_shared')) && server.lockFile()?.status === 'ready') {
      return client;
    }
    await client.end();
    return 'busy';
  } catch (error) {
    await client.end();
    return error instanceof pg.DatabaseError && error.code === '57P03' ? 'busy' : 'absent';
  }
}

async function leave(server: Server, joined: pg.Client | undefined): Promise<void> {
  const client = joined ?? (await tryToJoin(server));
  if (!(client instanceof pg.Client)) return;
  try {
    const isLast = await ask(client, 'pg_advisory_unlock_shared')
      .then(() => ask(client, 'pg_try_advisory_lock'))
      // The connection is lost only if the server is already going down.
      .catch(() => false);
    if (isLast) await shutDown(server);
  } finally {
    await client.end();
  }
}

async function shutDown(server: Server): Promise<void> {
  const pid = server.lockFile()?.pid;
  if (!pid) {
    server.stopIfDamaged();
    return;
  }
  const { socketDir } = server;
  process.kill(pid, 'SIGINT');
  const deadline = performance.now() + transitionTimeoutMs;
  while (server.lockFile()?.pid === pid) {
    if (performance.now() > deadline) throw server.failure('did not stop');
    await sleep(pollIntervalMs);
  }
  // It is not empty if another service has started the cluster again.
  await rmdir(socketDir).catch(() => undefined);
}

async function ask(client: pg.Client, lockFunction: string): Promise<boolean> {
  const { rows } = await client.query<{ answer: boolean }>(`SELECT ${lockFunction}(${usersLock}) AS answer`);
  return rows[0]?.answer === true;
}
