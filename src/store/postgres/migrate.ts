import { fileURLToPath } from 'node:url';
import type pg from 'pg';
import Postgrator from 'postgrator';
import { CountersignError } from '../../core/error.js';
import { refuseForeignObjects } from './foreign-objects.js';
import { locate, prepareSchema, releasedTables, type SearchPath } from './installation.js';
import { grantServicePrivileges, ourTables, shutOthersOut } from './privileges.js';

const migrationsDir = fileURLToPath(new URL('../../../prisma/migrations/', import.meta.url));
const migrationLock = "hashtext('countersign.migrate')";

export interface MigrationTarget {
  /** `COUNTERSIGN_SCHEMA`, if it is set. */
  readonly schema: string | undefined;
  readonly searchPath: SearchPath;
  readonly serviceRole: string;
  /** The role of the connection. If it is not the service's, that one is given its privileges. */
  readonly migratingRole: string;
}

/**
 * Brings the schema up to date in one transaction, with one replica at work at a time, and resolves to its name.
 * The caller closes `client`, which also rolls back a migration that failed.
 */
export async function migrate(client: pg.Client, target: MigrationTarget): Promise<string> {
  const { serviceRole, migratingRole } = target;
  // Until ours is known, no schema that others can write to is searched.
  await client.query(
    "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET search_path = ''",
  );
  await client.query(`SELECT pg_advisory_xact_lock(${migrationLock})`);
  const location = await locate(client, target.schema, target.searchPath);
  const { schema, foundIn } = location;
  // Before any migration, which would run a foreign trigger with the owner's rights.
  if (foundIn) await refuseForeignObjects(client, foundIn, foundIn === 'public' ? releasedTables : ourTables);
  await prepareSchema(client, location);
  await applyMigrations(client, schema);
  // First, since taking a role's rights away also takes those that it passed on.
  await shutOthersOut(client, serviceRole);
  if (serviceRole !== migratingRole) await grantServicePrivileges(client, schema, serviceRole);
  await refuseForeignObjects(client, schema, ourTables);
  await client.query('COMMIT');
  return schema;
}

/** Leaves `schema` as the search path. */
async function applyMigrations(client: pg.Client, schema: string): Promise<void> {
  const postgrator = new Postgrator({
    driver: 'pg',
    migrationPattern: `${migrationsDir.replace(/[\\*?[\]{}()!+@]/g, '\\$&')}*.sql`,
    schemaTable: 'schema_versions',
    currentSchema: schema,
    newline: 'LF',
    execQuery: (sql) => client.query(sql),
    execSqlScript: async (sql) => {
      await client.query(sql);
    },
  });
  const stored = await postgrator.getDatabaseVersion();
  const known = await postgrator.getMaxVersion();
  if (stored > known) {
    throw new CountersignError(
      'database_too_new',
      `The database has schema version ${stored}, and this Countersign knows versions up to ${known}. Upgrade Countersign.`,
    );
  }
  await postgrator.migrate();
}
