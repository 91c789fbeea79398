import { join } from 'node:path';
import { quotes } from '../cases.js';
import { urlOfSchema } from '../database.js';
import { probeRule } from '../measure.js';
import { startServerProcess } from '../server-process.js';

const tablesIn = (schema) => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.quotes (
    id text PRIMARY KEY, customer text NOT NULL, cap numeric NOT NULL, drawn numeric NOT NULL DEFAULT 0);
  CREATE TABLE ${schema}.payments (
    id uuid PRIMARY KEY, recipient text NOT NULL, quote text NOT NULL, amount numeric NOT NULL);
  CREATE TABLE ${schema}.log (
    id uuid PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(), actor text NOT NULL,
    outcome text NOT NULL, rule text, payment uuid)`;

/** The application's tables with their quotes, in a new schema. Resolves to its name. */
export async function createTables(rig) {
  const { database } = rig;
  const schema = rig.newSchemaName();
  await database.query(tablesIn(schema));
  await database.query(
    `INSERT INTO ${schema}.quotes (id, customer, cap)
     SELECT id, customer, cap FROM json_populate_recordset(NULL::${schema}.quotes, $1)`,
    [JSON.stringify(quotes)],
  );
  return schema;
}

/**
 * The hand-written application, plain or `tuned`. `peer` is a running policy server for the plain one to ask,
 * and `tables` a schema to use.
 */
export async function startBaseline(rig, name, { tuned, peer, tables, databaseUrl = rig.database.url } = {}) {
  const { provider } = rig;
  const schema = tables ?? (await createTables(rig));
  const { port, child } = await startServerProcess({
    ...rig.processNamed(name),
    args: [join(import.meta.dirname, tuned ? 'tuned-server.js' : 'baseline-server.js')],
    env: {
      DATABASE_URL: urlOfSchema(databaseUrl, schema),
      ISSUER: provider.issuer,
      AUDIENCE: provider.audience,
      JWKS_URL: provider.jwksUrl,
      ...peer?.env,
    },
  });
  const rowCounts = `
    SELECT (SELECT count(*) FROM ${schema}.payments)::int AS payments,
           (SELECT count(*) FROM ${schema}.log)::int AS logged`;
  const server = { name, port, pids: peer ? [child.pid, peer.pid] : [child.pid], rowCounts, schema };
  await probeRule(rig, server);
  return server;
}
