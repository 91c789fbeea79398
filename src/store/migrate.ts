import { fileURLToPath } from 'node:url';
import pg from 'pg';
import Postgrator from 'postgrator';
import { CountersignError } from '../error.js';

const migrationsDir = fileURLToPath(new URL('../../prisma/migrations/', import.meta.url));
const migrationLock = "hashtext('countersign.migrate')";

/** What the service's own role may do. History can be read and added to, and never changed. */
const servicePrivileges = {
  SELECT: ['schema_versions'],
  'SELECT, INSERT': [
    'log_entries',
    'denials',
    'refused_values',
    'changes',
    'contracts',
    'activations',
    'keys',
  ],
  'SELECT, UPDATE': ['log_head', 'tally_cursor', 'log_place'],
  'SELECT, INSERT, UPDATE': ['calls', 'denial_tallies', 'webhook_cursors', 'document_chunks'],
  'SELECT, INSERT, UPDATE, DELETE': [
    'records',
    'record_terms',
    'totals',
    'meter_readings',
    'freezes',
    'call_subjects',
    'call_draws',
    'held',
    'rejections',
    'idempotency_keys',
    'import_baselines',
    'import_rehearsals',
    'import_rehearsal_values',
    'conversations',
    'conversation_messages',
    'conversation_entries',
  ],
};

export interface MigrationTarget {
  readonly schema: string;
  /** A role, other than the one that migrates, which is to be given the service's privileges. */
  readonly serviceRole?: string;
}

/**
 * Brings the schema up to date in one transaction, with one replica at work at a time.
 * The caller closes `client`, which also rolls back a migration that failed.
 */
export async function migrate(client: pg.Client, { schema, serviceRole }: MigrationTarget): Promise<void> {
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

  await client.query('BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0');
  await client.query(`SELECT pg_advisory_xact_lock(${migrationLock})`);
  const stored = await postgrator.getDatabaseVersion();
  const known = await postgrator.getMaxVersion();
  if (stored > known) {
    throw new CountersignError(
      'database_too_new',
      `The database has schema version ${stored}, and this Countersign knows versions up to ${known}. Upgrade Countersign.`,
    );
  }
  await postgrator.migrate();
  if (serviceRole !== undefined) {
    await requireLesserRole(client, serviceRole);
    await grantServicePrivileges(client, serviceRole);
  }
  await client.query('COMMIT');
}

/** Whoever owns the log's table, schema or database can drop it, whatever was granted. */
async function requireLesserRole(client: pg.Client, role: string): Promise<void> {
  const { rowCount } = await client.query(
    `SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace, pg_database, pg_roles
     WHERE pg_class.oid = 'log_entries'::regclass AND datname = current_database()
       AND pg_has_role($1, pg_roles.oid, 'MEMBER')
       AND (pg_roles.oid IN (relowner, nspowner, datdba) OR rolsuper
         -- Before version 16, a role that may create roles may join any other.
         OR rolcreaterole AND current_setting('server_version_num')::int < 160000)`,
    [role],
  );
  if (rowCount === 0) return;
  throw new CountersignError(
    'unsupported_database',
    'The role in DATABASE_URL could remove the log, which COUNTERSIGN_MIGRATION_URL is there to prevent. It must not be a superuser, have CREATEROLE, own the database, the schema or the tables, or be a member of a role that does.',
  );
}

async function grantServicePrivileges(client: pg.Client, role: string): Promise<void> {
  const grantee = pg.escapeIdentifier(role);
  for (const [privileges, tables] of Object.entries(servicePrivileges)) {
    // Default privileges may have given the role more when the tables were made.
    await client.query(`REVOKE ALL ON ${tables.join(', ')} FROM ${grantee}`);
    await client.query(`GRANT ${privileges} ON ${tables.join(', ')} TO ${grantee}`);
  }
}
