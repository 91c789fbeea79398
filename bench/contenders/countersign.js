import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quotes } from '../cases.js';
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

export const countersign = {
  async start({ database, provider, folder, cleanUp }) {
    const folders = ['--contracts', pathTo('../contract'), '--data', join(folder, 'countersign')];
    const server = await startServerProcess({
      args: [pathTo('../../dist/cli/main.js'), 'serve', ...folders],
      env: {
        DATABASE_URL: database.url,
        COUNTERSIGN_MASTER_KEY: randomBytes(32).toString('base64'),
        COUNTERSIGN_ISSUER: provider.issuer,
        COUNTERSIGN_AUDIENCE: provider.audience,
        COUNTERSIGN_JWKS_URL: provider.jwksUrl,
      },
      logFile: join(folder, 'countersign.log'),
      cleanUp,
    });
    await createQuotes(server.port, await provider.sign({ sub: 'seeder', roles: ['seeder'] }));
    return server;
  },

  rowCounts: `
    SELECT (SELECT count(*) FROM records WHERE entity = 'payment')::int AS payments,
           (SELECT count(*) FROM log_entries)::int AS logged`,
};
