import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { quotes } from '../cases.js';
import { urlOfSchema } from '../database.js';
import { applyLoad, proposalRequest } from '../load.js';
import { probeRule } from '../measure.js';
import { profileHook, profilerOf } from '../profile.js';
import { startServerProcess } from '../server-process.js';

const pathTo = (relative) => join(import.meta.dirname, relative);

const maxSeedingConnections = 64;

export async function createQuotes(port, token, wanted = quotes) {
  const requests = wanted.map(({ id, ...input }) =>
    proposalRequest(token, { action: 'quote.create', id, input }),
  );
  const connections = Math.min(requests.length, maxSeedingConnections);
  await applyLoad({ port, requests, status: 200, connections, count: requests.length });
}

async function writeContract(folder, amend) {
  const contract = parse(await readFile(pathTo('../contract/payments.yaml'), 'utf8'));
  amend?.(contract);
  await mkdir(folder);
  await writeFile(join(folder, 'payments.yaml'), stringify(contract, { aliasDuplicateObjects: false }));
}

/**
 * `countersign serve` with default settings, in a schema of its own. `amend` edits the parsed contract.
 * `tables` is the schema of an application whose quotes and payments that contract governs.
 */
export async function startCountersign(
  rig,
  name,
  { amend, env, probes, tables, databaseUrl = rig.database.url } = {},
) {
  const { database, provider, folder, options } = rig;
  const schema = rig.newSchemaName();
  const contractFolder = join(folder, `${schema}-contract`);
  await writeContract(contractFolder, amend);
  await database.query(`CREATE SCHEMA ${schema}`);
  const serve = ['serve', '--contracts', contractFolder, '--data', join(folder, schema)];
  const masterKey = randomBytes(32).toString('base64');
  const startReplica = (replica) =>
    startServerProcess({
      ...rig.processNamed(replica),
      args: [
        ...(options.profile ? ['--import', profileHook] : []),
        pathTo('../../dist/cli/main.js'),
        ...serve,
      ],
      ipc: Boolean(options.profile),
      env: {
        DATABASE_URL: urlOfSchema(databaseUrl, schema),
        COUNTERSIGN_MASTER_KEY: masterKey,
        COUNTERSIGN_ISSUER: provider.issuer,
        COUNTERSIGN_AUDIENCE: provider.audience,
        COUNTERSIGN_JWKS_URL: provider.jwksUrl,
        ...env,
      },
    });
  const { port, child } = await startReplica(name);
  if (!tables) await createQuotes(port, provider.sign({ sub: 'seeder', roles: ['seeder'] }));
  const payments = tables ? `${tables}.payments` : `${schema}.records WHERE entity = 'payment'`;
  const rowCounts = `
    SELECT (SELECT count(*) FROM ${payments})::int AS payments,
           (SELECT count(*) FROM ${schema}.log_entries)::int AS logged`;
  const profiler = options.profile && profilerOf(child);
  const server = { name, port, pids: [child.pid], rowCounts, schema, contractFolder, profiler, startReplica };
  await probeRule(rig, server, probes);
  return server;
}
