/** Where in a database Countersign's tables are, and how those that 0.1.0 left in `public` get a schema of their own. */
import pg from 'pg';
import { CountersignError } from '../../core/error.js';

export const defaultSchema = 'countersign';

/**
 * All that 0.1.0 made. Later versions never install into `public`, so this list does not grow. The head is
 * first because a running writer locks it before any other.
 */
export const releasedTables = [
  'log_head',
  'activations',
  'calls',
  'changes',
  'contracts',
  'conversation_entries',
  'conversation_messages',
  'conversations',
  'denial_tallies',
  'denials',
  'document_chunks',
  'freezes',
  'held',
  'idempotency_keys',
  'keys',
  'log_entries',
  'meter_readings',
  'record_terms',
  'records',
  'schema_versions',
  'tally_cursor',
  'totals',
  'webhook_cursors',
];

/** What the role in `DATABASE_URL` would find by itself. */
export interface SearchPath {
  readonly schemas: readonly string[];
  /** It comes from the URL, and not from a default of the role or database that an application may share. */
  readonly isChosen: boolean;
}

export interface Location {
  readonly schema: string;
  /** Where the tables are now: `schema`, another from which they must be moved, or nowhere yet. */
  readonly foundIn: string | undefined;
}

/** The schema is the setting, else one that the URL chooses, else that of an installation on the path, else the default. */
export async function locate(
  client: pg.ClientBase,
  setting: string | undefined,
  { schemas, isChosen }: SearchPath,
): Promise<Location> {
  const installed = await installedSchemas(client);
  if (setting === undefined && isChosen && schemas.length === 0)
    throw refusal(
      'The search_path in DATABASE_URL names no schema that its role may use. Set COUNTERSIGN_SCHEMA.',
    );
  const chosen = isChosen && schemas[0] !== 'public' ? schemas[0] : undefined;
  const onPath = (chosen === undefined ? schemas : [chosen]).filter((name) => installed.includes(name));
  const schema = setting ?? chosen ?? (onPath[0] === 'public' ? undefined : onPath[0]) ?? defaultSchema;
  if (!installed.includes(schema)) return { schema, foundIn: onPath[0] === 'public' ? 'public' : undefined };
  if (setting === undefined && schema === defaultSchema && onPath.includes('public')) {
    throw refusal(
      `This database has two installations, in the schemas public and ${schema}. Set COUNTERSIGN_SCHEMA: to ${schema} for that one, or to a new name for the one in public.`,
    );
  }
  return { schema, foundIn: schema };
}

/** An application may have any one of our names, but not the log's head under our trigger. */
export async function installedSchemas(client: pg.ClientBase): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    `SELECT nspname AS name FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE relname = 'log_head' AND relkind = 'r' AND relpersistence = 'p'
       AND EXISTS (SELECT FROM pg_proc WHERE pronamespace = relnamespace AND proname = 'refuse_rewrite')`,
  );
  return rows.map(({ name }) => name);
}

/** Makes the schema, and moves an installation into it, within the caller's transaction. */
export async function prepareSchema(client: pg.ClientBase, { schema, foundIn }: Location): Promise<void> {
  if (foundIn !== schema) await claimSchema(client, schema);
  if (foundIn === 'public') await moveFromPublic(client, schema);
  // To a role that may not use the schema it would look empty. This fails, and says why.
  await client.query('SELECT to_regclass($1)', [`${pg.escapeIdentifier(schema)}.log_head`]);
}

/** A schema's owner can replace what is in it, and rights that an application has on one cannot be taken away. */
async function claimSchema(client: pg.ClientBase, schema: string): Promise<void> {
  const { rows } = await client.query<{ owner: string; trusted: boolean; empty: boolean }>(
    `SELECT rolname AS owner, rolname = current_user OR rolsuper OR nspowner = datdba AS trusted,
       NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_namespace.oid
                   AND deptype = 'n') AS empty
     FROM pg_namespace JOIN pg_roles ON pg_roles.oid = nspowner, pg_database
     WHERE nspname = $1 AND datname = current_database()`,
    [schema],
  );
  const [found] = rows;
  const way = 'Countersign needs a schema to itself: name another in COUNTERSIGN_SCHEMA.';
  if (!found) await client.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
  else if (!found.trusted)
    throw refusal(
      `The schema ${schema} belongs to the role ${found.owner}, which could replace the log. ${way}`,
    );
  else if (!found.empty) throw refusal(`The schema ${schema} is not empty. ${way}`);
}

async function moveFromPublic(client: pg.ClientBase, schema: string): Promise<void> {
  const target = pg.escapeIdentifier(schema);
  const note = `Countersign has moved to the schema ${schema}. This view keeps version 0.1.0 from installing itself here afresh.`;
  await client.query(`
    ${releasedTables.map((table) => `ALTER TABLE public.${table} SET SCHEMA ${target};`).join('\n')}
    ALTER FUNCTION public.refuse_rewrite() SET SCHEMA ${target};
    DROP FUNCTION IF EXISTS public.queue_calls(json);
    DROP SCHEMA IF EXISTS public_jobs CASCADE;
    CREATE VIEW public.schema_versions AS SELECT 2::bigint AS version;
    COMMENT ON VIEW public.schema_versions IS ${pg.escapeLiteral(note)}`);
}

function refusal(message: string): CountersignError {
  return new CountersignError('unsupported_database', message);
}
