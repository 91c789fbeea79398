/** Making, upgrading and dropping the schemas of tenants. Each takes a connection of the role that owns the tables. */
import pg from 'pg';
import { hasCitus } from './citus.js';
import { migrateSchema, schemaVersion, type Roles } from './migrate.js';
import { copyRetention } from './retention-ages.js';

/** A tenant's name is never part of it. With a home schema of 50 characters it has 63, which is PostgreSQL's limit. */
export function tenantSchema(homeSchema: string, id: string): string {
  return `${homeSchema}_${id}`;
}

export const tenantIdCharacters = 12;

/** Of a tenant's schema, or of the home tenant's own. */
export function homeSchemaOf(schema: string): string {
  return schema.replace(new RegExp(`_[\\da-f]{${tenantIdCharacters}}$`), '');
}

/**
 * What the list says of a schema that needs no work. A new role for the service needs its privileges in each, and
 * once Citus is added, each is moved to a worker.
 */
async function preparedMark(client: pg.Client, { serviceRole }: Roles): Promise<string> {
  return `${await schemaVersion()}/${serviceRole}${(await hasCitus(client)) ? '/citus' : ''}`;
}

/** Brings a listed tenant's schema into being, or up to date. Replicas may do so at once, and after a crash. */
export function prepareTenant(
  client: pg.Client,
  homeSchema: string,
  id: string,
  roles: Roles,
): Promise<void> {
  return alone(client, homeSchema, id, async (list, schema) => {
    const mark = await preparedMark(client, roles);
    const { rowCount } = await client.query(
      `SELECT FROM ${list} WHERE id = $1 AND removed_at IS NULL AND prepared IS DISTINCT FROM $2`,
      [id, mark],
    );
    if (rowCount === 0) return;
    await migrateSchema(client, schema, roles);
    await copyRetention(client, homeSchema, schema);
    await client.query(`UPDATE ${list} SET prepared = $2 WHERE id = $1`, [id, mark]);
  });
}

/** Of the tenants that are ready for use. */
export async function tenantSchemas(client: pg.Client, homeSchema: string): Promise<string[]> {
  const { rows } = await client.query<{ id: string }>(
    `SELECT id FROM ${pg.escapeIdentifier(homeSchema)}.tenants WHERE prepared IS NOT NULL AND removed_at IS NULL`,
  );
  return rows.map(({ id }) => tenantSchema(homeSchema, id));
}

/** Also finishes a removal that was cut short. */
export async function upgradeTenants(client: pg.Client, homeSchema: string, roles: Roles): Promise<void> {
  const { rows } = await client.query<{ id: string; removed: boolean }>(
    `SELECT id, removed_at IS NOT NULL AS removed FROM ${pg.escapeIdentifier(homeSchema)}.tenants
     WHERE prepared IS NOT NULL AND (prepared <> $1 OR removed_at IS NOT NULL)`,
    [await preparedMark(client, roles)],
  );
  for (const { id, removed } of rows)
    await (removed ? dropTenant(client, homeSchema, id) : prepareTenant(client, homeSchema, id, roles));
}

/** The list must already say that it is removed. */
export function dropTenant(client: pg.Client, homeSchema: string, id: string): Promise<void> {
  return alone(client, homeSchema, id, async (list, schema) => {
    const name = pg.escapeIdentifier(schema);
    // The head goes first, as it does for a writer, so that the two cannot deadlock.
    await client.query(
      `DROP TABLE IF EXISTS ${name}.log_head CASCADE; DROP SCHEMA IF EXISTS ${name} CASCADE`,
    );
    await client.query(`UPDATE ${list} SET prepared = NULL WHERE id = $1`, [id]);
  });
}

/** The lock is the session's, since the list and the schema change in separate transactions. After a failure, the caller closes `client`. */
async function alone(
  client: pg.Client,
  homeSchema: string,
  id: string,
  work: (list: string, schema: string) => Promise<void>,
): Promise<void> {
  const schema = tenantSchema(homeSchema, id);
  const lock = "hashtext('countersign.tenant'), hashtext($1)";
  await client.query('SET statement_timeout = 0; SET lock_timeout = 0');
  await client.query(`SELECT pg_advisory_lock(${lock})`, [schema]);
  await work(`${pg.escapeIdentifier(homeSchema)}.tenants`, schema);
  await client.query(`SELECT pg_advisory_unlock(${lock})`, [schema]);
}
