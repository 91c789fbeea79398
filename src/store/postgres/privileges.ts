/** Who may touch Countersign's tables: their owner, the service's role, and nobody else. */
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { defaultSchema } from './installation.js';

/** What the service's own role may do. It can read history and add to it, and never change it. */
const servicePrivileges = {
  SELECT: ['schema_versions', 'retention', 'changes', 'log_entries'],
  'SELECT, INSERT': [
    'log_rows',
    'leaf_templates',
    'denials',
    'refused_values',
    'past_changes',
    'contracts',
    'activations',
    'prunings',
    'keys',
  ],
  'SELECT, UPDATE': ['log_head', 'tally_cursor', 'log_place'],
  'SELECT, INSERT, UPDATE': ['callers', 'webhook_cursors', 'document_chunks'],
  'SELECT, INSERT, DELETE': ['kept_requests'],
  'SELECT, INSERT, UPDATE, DELETE': [
    'undos',
    'records',
    'record_terms',
    'staged_records',
    'row_notes',
    'row_draws',
    'denial_tallies',
    'totals',
    'meter_readings',
    'freezes',
    'erasures',
    'calls',
    'call_subjects',
    'call_draws',
    'call_results',
    'held',
    'rejections',
    'idempotency_keys',
    'import_baselines',
    'import_rehearsals',
    'import_rehearsal_values',
    'conversations',
    'conversation_messages',
    'conversation_entries',
    'tenants',
    'tenant_wakeups',
  ],
};

/** Views too. */
export const ourTables = Object.values(servicePrivileges).flat();
/** The view and an index of the log call these. */
export const leafFunctions = ['fill_template', 'caller_in'];
/** The first four run with the owner's rights, and the first three are the service's only ways to remove history. */
const serviceFunctions = [
  'erase_versions',
  'prune_history',
  'prune_callers',
  'stay_on_node',
  ...leafFunctions,
];
const ourFunctions = ['refuse_rewrite', 'keep_first_version', ...serviceFunctions];

/**
 * Each right that a role other than the owner and the service's has on what is ours. A schema that 0.1.0 was
 * told to share with an application is not ours, though the tables in it are.
 */
const strayGrantsSql = `
  WITH home AS (SELECT * FROM pg_namespace WHERE nspname = current_schema()),
  tables AS (SELECT c.*, relname = ANY ($1) AS ours FROM pg_class c, home
             WHERE relnamespace = home.oid AND relkind IN ('r', 'p', 'v', 'm', 'f')),
  functions AS (SELECT p.*, proname = ANY ($2) AS ours FROM pg_proc p, home WHERE pronamespace = home.oid),
  objects (name, owner, acl) AS (
    SELECT format('TABLE %I', relname), relowner, relacl FROM tables WHERE ours
    UNION ALL
    SELECT format('TABLE %I', relname), relowner, attacl FROM tables JOIN pg_attribute ON attrelid = tables.oid
    WHERE ours AND NOT attisdropped
    UNION ALL
    SELECT format('FUNCTION %s', oid::regprocedure), proowner, coalesce(proacl, acldefault('f', proowner))
    FROM functions WHERE ours
    UNION ALL
    SELECT format('SCHEMA %I', nspname), nspowner, nspacl FROM home
    WHERE nspname = '${defaultSchema}' OR true = ALL (SELECT ours FROM tables UNION ALL SELECT ours FROM functions))
  SELECT DISTINCT name AS object, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
    pg_has_role(owner, 'USAGE') AS revocable
  FROM objects, aclexplode(acl)
  WHERE grantee NOT IN (owner, (SELECT relowner FROM tables WHERE relname = 'log_head'))
    AND (grantee = 0 OR pg_get_userbyid(grantee) <> $3)
  ORDER BY 1, 2`;

interface StrayGrant {
  /** Both are quoted as `REVOKE` needs them. */
  readonly object: string;
  readonly role: string;
  readonly revocable: boolean;
}

/**
 * Takes away what default privileges, or a later `GRANT`, gave to other roles. Throws if this role cannot.
 * The search path is our schema.
 */
export async function shutOthersOut(client: pg.Client, serviceRole: string): Promise<void> {
  const strayGrants = async (): Promise<StrayGrant[]> =>
    (await client.query<StrayGrant>(strayGrantsSql, [ourTables, ourFunctions, serviceRole])).rows;
  const found = await strayGrants();
  if (found.length === 0) return;
  const revocable = found.filter((grant) => grant.revocable);
  await client.query(
    revocable.map(({ object, role }) => `REVOKE ALL ON ${object} FROM ${role} CASCADE;`).join(''),
  );
  const [left] = await strayGrants();
  if (!left) return;
  throw new CountersignError(
    'unsupported_database',
    `${left.role} has rights on Countersign's ${left.object}, and only its owner can take them away. Run \`countersign migrate\` with the owner's COUNTERSIGN_MIGRATION_URL.`,
  );
}

/** Gives a role that owns nothing exactly what the service needs. */
export async function grantServicePrivileges(client: pg.Client, schema: string, role: string): Promise<void> {
  await requireLesserRole(client, role);
  const grantee = pg.escapeIdentifier(role);
  const home = pg.escapeIdentifier(schema);
  await client.query(
    `REVOKE CREATE ON SCHEMA ${home} FROM ${grantee}; GRANT USAGE ON SCHEMA ${home} TO ${grantee}`,
  );
  await client.query(`GRANT EXECUTE ON FUNCTION ${serviceFunctions.join(', ')} TO ${grantee}`);
  for (const [privileges, tables] of Object.entries(servicePrivileges)) {
    // Default privileges may have given the role more when the tables were made.
    await client.query(`REVOKE ALL ON ${tables.join(', ')} FROM ${grantee} CASCADE`);
    await client.query(`GRANT ${privileges} ON ${tables.join(', ')} TO ${grantee}`);
  }
}

/** Whoever owns the log's table, schema or database can drop it, whatever was granted. */
async function requireLesserRole(client: pg.Client, role: string): Promise<void> {
  const { rowCount } = await client.query(
    `SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace, pg_database, pg_roles
     WHERE pg_class.oid = 'log_rows'::regclass AND datname = current_database()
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
