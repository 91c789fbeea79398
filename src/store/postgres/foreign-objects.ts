/**
 * Objects that reach Countersign's tables with no right on them. A view, trigger or foreign key is checked when it
 * is made, follows a table to another schema, and outlives every `REVOKE`.
 */
import type pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { leafFunctions } from './privileges.js';

const foreignObjectsSql = `
  WITH ours AS (SELECT c.oid, relname, relnamespace FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE nspname = $1 AND relname = ANY ($2) AND relkind IN ('r', 'v')),
  our_function AS (SELECT oid FROM pg_proc
                   WHERE proname IN ('refuse_rewrite', 'keep_first_version') AND pronargs = 0
                     AND pronamespace IN (SELECT relnamespace FROM ours)
                     OR proname = ANY ($3) AND pronamespace IN (SELECT relnamespace FROM ours WHERE relname = 'log_rows')),
  dependents AS (SELECT classid, objid, deptype FROM pg_depend
                 WHERE refclassid = 'pg_class'::regclass AND refobjid IN (SELECT oid FROM ours)),
  found (catalog, id) AS (
    SELECT classid, objid FROM dependents WHERE classid IN ('pg_policy'::regclass, 'pg_proc'::regclass)
    UNION -- Views and rules
    SELECT CASE ev_type WHEN '1' THEN 'pg_class' ELSE 'pg_rewrite' END::regclass, CASE ev_type WHEN '1' THEN ev_class ELSE oid END
    FROM pg_rewrite JOIN dependents ON classid = 'pg_rewrite'::regclass AND objid = oid
    WHERE ev_type <> '1' OR ev_class NOT IN (SELECT oid FROM ours)
    UNION
    SELECT 'pg_trigger'::regclass, t.oid FROM pg_trigger t JOIN ours ON ours.oid = tgrelid
    WHERE NOT tgisinternal AND (tgfoid NOT IN (TABLE our_function)
      OR tgqual IS NOT NULL AND (relname, tgname) NOT IN (('log_head', 'only_grows'), ('records', 'keep_first_version')))
    UNION -- Foreign keys, in either direction
    SELECT 'pg_constraint'::regclass, oid FROM pg_constraint
    WHERE contype = 'f' AND (conrelid IN (SELECT oid FROM ours)) <> (confrelid IN (SELECT oid FROM ours))
    UNION -- Children, then parents
    SELECT 'pg_class'::regclass, inhrelid FROM pg_inherits JOIN ours ON oid = inhparent
    UNION
    SELECT 'pg_class'::regclass, inhparent FROM pg_inherits JOIN ours ON oid = inhrelid
    UNION -- An index, check, default or trigger's condition that runs somebody's function
    SELECT classid, objid FROM dependents JOIN pg_depend uses USING (classid, objid)
    WHERE dependents.deptype IN ('a', 'i') AND refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
      AND refobjid NOT IN (TABLE our_function) AND refobjid IS DISTINCT FROM to_regproc('pg_catalog.citus_truncate_trigger')
    UNION
    SELECT 'pg_publication'::regclass, oid FROM pg_publication JOIN pg_publication_tables USING (pubname)
    WHERE schemaname = $1 AND tablename = ANY ($2))
  SELECT pg_describe_object(catalog, id, 0) AS name FROM found ORDER BY 1`;

/** They are somebody's work, so it names them and drops none. */
export async function refuseForeignObjects(
  client: pg.ClientBase,
  schema: string,
  tables: readonly string[],
): Promise<void> {
  const { rows } = await client.query<{ name: string }>(foreignObjectsSql, [schema, tables, leafFunctions]);
  if (rows.length === 0) return;
  throw new CountersignError(
    'unsupported_database',
    `These can read or change Countersign's tables past the contract: ${rows.map(({ name }) => name).join('; ')}. Drop each, or detach it from those tables, and start again. To follow the data, use the API's change feed or a webhook.`,
  );
}
