import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cases, claimsOf, users, visitor } from './cases.js';
import { startDatabase } from './database.js';
import { startIdentityProvider } from './identity-provider.js';
import { proposalRequest } from './load.js';
import { measure } from './measure.js';
import { runRounds } from './rounds.js';

/** What the servers of one suite share: a scratch folder, a fresh database, tokens and ready-made loads. */
export async function startRig(context) {
  const { options, cleanUp, versions } = context;
  const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
  cleanUp(() => rm(folder, { recursive: true, force: true }));
  const database = await startDatabase(join(folder, 'database'), cleanUp);
  versions.PostgreSQL = database.version;
  const provider = await startIdentityProvider();
  cleanUp(provider.stop);
  const tokens = new Map([...users, visitor].map((sub) => [sub, provider.sign(claimsOf(sub))]));
  const requestFor = ({ user, input }) =>
    proposalRequest(tokens.get(user), { action: 'payment.create', input });
  let schemas = 0;
  return {
    ...context,
    folder,
    database,
    provider,
    tokens,
    requestFor,
    processNamed: (name) => ({ logFile: join(folder, `${name}.log`), cleanUp }),
    newSchemaName: () => `contender_${++schemas}`,
    loadOf(caseName, name = caseName) {
      const { status, payments, connections = options.connections } = cases[caseName];
      return { name, status, connections, requests: payments.map(requestFor) };
    },
    compare: (servers, loads) =>
      runRounds(context, servers, loads, (server, load, seconds) =>
        measure(database, server, { ...load, seconds }),
      ),
  };
}
