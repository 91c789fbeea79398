import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quotes } from '../cases.js';
import { startServerProcess } from '../server-process.js';

const schema = `
  CREATE SCHEMA baseline;
  CREATE TABLE baseline.quotes (
    id text PRIMARY KEY, customer text NOT NULL, cap numeric NOT NULL, drawn numeric NOT NULL DEFAULT 0);
  CREATE TABLE baseline.payments (
    id uuid PRIMARY KEY, recipient text NOT NULL, quote text NOT NULL, amount numeric NOT NULL);
  CREATE TABLE baseline.log (
    id uuid PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(), actor text NOT NULL,
    outcome text NOT NULL, rule text, payment uuid)`;

export const baseline = {
  async start({ database, provider, folder, cleanUp }) {
    await database.query(schema);
    await database.query(
      `INSERT INTO baseline.quotes (id, customer, cap)
       SELECT id, customer, cap FROM json_populate_recordset(NULL::baseline.quotes, $1)`,
      [JSON.stringify(quotes)],
    );
    return startServerProcess({
      args: [fileURLToPath(new URL('baseline-server.js', import.meta.url))],
      env: {
        DATABASE_URL: database.url,
        ISSUER: provider.issuer,
        AUDIENCE: provider.audience,
        JWKS_URL: provider.jwksUrl,
      },
      logFile: join(folder, 'baseline.log'),
      cleanUp,
    });
  },

  rowCounts: `
    SELECT (SELECT count(*) FROM baseline.payments)::int AS payments,
           (SELECT count(*) FROM baseline.log)::int AS logged`,
};
