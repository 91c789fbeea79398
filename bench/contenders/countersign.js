import { randomBytes } from 'node:crypto';
import { cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { limitProbes, quotes } from '../cases.js';
import { openConnection, proposalRequest } from '../load.js';
import { startServerProcess } from '../server-process.js';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));

async function createQuotes(port, token) {
  const connection = await openConnection(port);
  try {
    for (const { id, ...input } of quotes) {
      const status = await connection.send(proposalRequest(token, { action: 'quote.create', id, input }));
      if (status !== 200) throw new Error(`Creating a quote answered ${status}.`);
    }
  } finally {
    connection.close();
  }
}

/** Each instance has a schema of its own. `addedFiles` join the contract. */
function instance(schema, addedFiles) {
  return {
    async start({ database, provider, folder, cleanUp }) {
      const contract = join(folder, `${schema}-contract`);
      await cp(pathTo('../contract'), contract, { recursive: true });
      for (const file of addedFiles) await cp(pathTo(file), join(contract, basename(file)));
      await database.query(`CREATE SCHEMA ${schema}`);
      const url = new URL(database.url);
      url.searchParams.set('options', `-csearch_path=${schema}`);
      const server = await startServerProcess({
        args: [
          pathTo('../../dist/cli/main.js'),
          'serve',
          '--contracts',
          contract,
          '--data',
          join(folder, schema),
        ],
        env: {
          DATABASE_URL: url.href,
          COUNTERSIGN_MASTER_KEY: randomBytes(32).toString('base64'),
          COUNTERSIGN_ISSUER: provider.issuer,
          COUNTERSIGN_AUDIENCE: provider.audience,
          COUNTERSIGN_JWKS_URL: provider.jwksUrl,
        },
        logFile: join(folder, `${schema}.log`),
        cleanUp,
      });
      await createQuotes(server.port, await provider.sign({ sub: 'seeder', roles: ['seeder'] }));
      return server;
    },

    rowCounts: `
      SELECT (SELECT count(*) FROM ${schema}.records WHERE entity = 'payment')::int AS payments,
             (SELECT count(*) FROM ${schema}.log_entries)::int AS logged`,
  };
}

export const countersign = instance('plain', []);

export const countersignWithLimit = {
  ...instance('limited', ['../rolling-limit.yaml']),
  variantOf: 'countersign',
  ownProbes: limitProbes,
};
