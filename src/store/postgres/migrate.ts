import { fileURLToPath } from 'node:url';
import pg from 'pg';
import Postgrator from 'postgrator';
import { CountersignError } from '../../core/error.js';
import { distribute, hasCitus, isDistributed, migrationSettingsSql } from './citus.js';
import { refuseForeignObjects } from './foreign-objects.js';
import { locate, prepareSchema, releasedTables, type Location, type SearchPath } from './installation.js';
import { grantServicePrivileges, ourTables, shutOthersOut } from './privileges.js';

const migrationsDir = fileURLToPath(new URL('../../../prisma/migrations/', import.meta.url));
const migrationPattern = `${migrationsDir.replace(/[\\*?[\]{}()!+@]/g, '\\$&')}*.sql`;
const migrationLock = "hashtext('countersign.migrate')";

export interface Roles {
  readonly serviceRole: string;
  /** The role of the connection. If it is not the service's, that one is given its privileges. */
  readonly migratingRole: string;
}

export interface MigrationTarget extends Roles {
  /** `COUNTERSIGN_SCHEMA`, if it is set. */
  readonly schema: string | undefined;
  readonly searchPath: SearchPath;
}

// Until ours is known, no schema that others can write to is searched.
const beginSql = "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET search_path = ''";

/**
 * Brings the schema up to date in one transaction, with one replica at work at a time, and resolves to its name.
 * The caller closes `client`, which also rolls back a migration that failed.
 */
export async function migrate(client: pg.Client, target: MigrationTarget): Promise<string> {
  await client.query(`${beginSql}; ${migrationSettingsSql(false)}`);
  await client.query(`SELECT pg_advisory_xact_lock(${migrationLock})`);
  const location = await locate(client, target.schema, target.searchPath);
  await install(client, location, target);
  await client.query('COMMIT');
  return location.schema;
}

/** The same for a tenant's schema, which the caller has to itself. On Citus, it ends up on a worker. */
export async function migrateSchema(client: pg.Client, schema: string, roles: Roles): Promise<void> {
  await client.query(beginSql);
  const onCitus = await hasCitus(client);
  const wasDistributed = onCitus && (await isDistributed(client, schema));
  await client.query(migrationSettingsSql(wasDistributed));
  const head = `${pg.escapeIdentifier(schema)}.log_head`;
  const { rowCount } = await client.query('SELECT WHERE to_regclass($1) IS NOT NULL', [head]);
  await install(client, { schema, foundIn: rowCount === 1 ? schema : undefined }, roles);
  if (onCitus && !wasDistributed) await distribute(client, schema);
  await client.query('COMMIT');
}

/** The newest that this Countersign knows. */
export function schemaVersion(): Promise<number> {
  return new Postgrator({ driver: 'pg', migrationPattern }).getMaxVersion();
}

async function install(
  client: pg.Client,
  location: Location,
  { serviceRole, migratingRole }: Roles,
): Promise<void> {
  const { schema, foundIn } = location;
  // Before any migration, which would run a foreign trigger with the owner's rights.
  if (foundIn) await refuseForeignObjects(client, foundIn, foundIn === 'public' ? releasedTables : ourTables);
  await prepareSchema(client, location);
  await applyMigrations(client, schema);
  // First, since taking a role's rights away also takes those that it passed on.
  await shutOthersOut(client, serviceRole);
  if (serviceRole !== migratingRole) await grantServicePrivileges(client, schema, serviceRole);
  await refuseForeignObjects(client, schema, ourTables);
}

/** Up to `version`, or else all. Leaves `schema` as the search path. */
export async function applyMigrations(client: pg.Client, schema: string, version?: number): Promise<void> {
  const postgrator = new Postgrator({
    driver: 'pg',
    migrationPattern,
    schemaTable: 'schema_versions',
    currentSchema: schema,
    newline: 'LF',
    execQuery: (sql) => client.query(sql),
    execSqlScript: async (sql) => {
      await client.query(sql);
    },
  });
  const stored = version ?? (await postgrator.getDatabaseVersion());
  const known = await postgrator.getMaxVersion();
  if (stored > known) {
    throw new CountersignError(
      'database_too_new',
      `The database has schema version ${stored}, and this Countersign knows versions up to ${known}. Upgrade Countersign.`,
    );
  }
  await postgrator.migrate(version?.toString());
}
