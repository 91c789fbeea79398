/**
 * The statements behind `readCatalog`. Their JSON has the members of the types in catalog.ts. They call nothing
 * that locks a table, as `pg_get_expr` does, so an application's migration never holds them up.
 */

const tableName = (oid: string): string => `(
  SELECT json_build_object('schema', nspname, 'name', relname)
  FROM pg_class named JOIN pg_namespace ON pg_namespace.oid = named.relnamespace WHERE named.oid = ${oid})`;

const columnNames = (relation: string, numbers: string): string => `(
  SELECT json_agg(attname ORDER BY place) FROM unnest(${numbers}) WITH ORDINALITY AS listed (number, place)
  LEFT JOIN pg_attribute ON attrelid = ${relation} AND attnum = number)`;

const list = (item: string, from: string, order: string): string =>
  `(SELECT coalesce(json_agg(${item} ORDER BY ${order}), '[]') FROM ${from})`;

const action = (code: string): string => `CASE ${code} WHEN 'a' THEN 'no action' WHEN 'r' THEN 'restrict'
  WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' ELSE 'set default' END`;

// A partition's copy of a constraint has triggers of its own.
const foreignKey = `json_build_object(
  'name', k.conname, 'table', ${tableName('k.conrelid')}, 'columns', ${columnNames('k.conrelid', 'k.conkey')},
  'target', ${tableName('k.confrelid')}, 'targetColumns', ${columnNames('k.confrelid', 'k.confkey')},
  'onDelete', ${action('k.confdeltype')}, 'onUpdate', ${action('k.confupdtype')},
  'isDeferrable', k.condeferrable, 'isValid', k.convalidated,
  'isEnabled', (
    WITH RECURSIVE copies (oid) AS (
      SELECT k.oid UNION SELECT copy.oid FROM pg_constraint copy JOIN copies ON copy.conparentid = copies.oid)
    SELECT coalesce(bool_and(tgenabled IN ('O', 'A')), false) FROM pg_trigger JOIN copies ON tgconstraint = copies.oid))`;

const column = `json_build_object(
  'name', a.attname, 'comment', col_description(c.oid, a.attnum), 'type', a.atttypid::bigint, 'modifier', a.atttypmod,
  'declared', format_type(a.atttypid, a.atttypmod), 'notNull', a.attnotnull,
  'hasDefault', a.atthasdef OR a.attidentity <> '',
  'identity', CASE a.attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'default' END,
  'isGenerated', a.attgenerated <> '',
  'generatedFrom', ${list(
    'operand.attname',
    `pg_depend JOIN pg_attribute operand ON operand.attrelid = refobjid AND operand.attnum = refobjsubid
     WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid AND refobjid = c.oid AND refobjsubid <> a.attnum`,
    'operand.attnum',
  )},
  'isDeterministic', coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = a.attcollation), true),
  'may', json_build_object('select', has_column_privilege(c.oid, a.attnum, 'SELECT'),
    'insert', has_column_privilege(c.oid, a.attnum, 'INSERT'), 'update', has_column_privilege(c.oid, a.attnum, 'UPDATE')),
  'deniedSequences', ${list(
    `format('%s.%I', s.relnamespace::regnamespace, s.relname)`,
    `pg_depend JOIN pg_class s ON refclassid = 'pg_class'::regclass AND s.oid = refobjid
     WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid
       AND CASE WHEN s.relkind = 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END`,
    's.relname',
  )})`;

const index = `json_build_object(
  'name', ic.relname, 'method', (SELECT amname FROM pg_am WHERE oid = ic.relam),
  'columns', ${columnNames('c.oid', '(i.indkey::int2[])[0:i.indnkeyatts - 1]')},
  'isUnique', i.indisunique, 'isPartial', i.indpred IS NOT NULL, 'isDeferrable', NOT i.indimmediate)`;

const trigger = `json_build_object(
  'name', tgname, 'isEnabled', tgenabled IN ('O', 'A'), 'isDeferrable', tgdeferrable,
  'timing', CASE WHEN tgtype & 2 > 0 THEN 'before' WHEN tgtype & 64 > 0 THEN 'instead' ELSE 'after' END,
  'on', array_remove(ARRAY[CASE WHEN tgtype & 4 > 0 THEN 'insert' END, CASE WHEN tgtype & 16 > 0 THEN 'update' END,
    CASE WHEN tgtype & 8 > 0 THEN 'delete' END], NULL))`;

/** How the catalog stores the expression `true`. */
const constantTrue = '^[{]CONST :consttype 16 .* :constisnull false .* :constvalue 1 [[][ 0]* 1[ 0]* []][}]$';
/** A permissive policy is `true`, and no restrictive one is anything else. */
const givesAllRows = 'bool_or(polpermissive AND is_true) AND bool_and(polpermissive OR is_true IS NOT false)';
const givesSomeRows = 'bool_or(polpermissive)';

/** True if row-level security applies to `role`, and its policies for this command do not pass `test`. */
const policiesFail = (test: string, relation: string, role: string, command: 'r' | 'w'): string => `(
  SELECT guarded.relrowsecurity AND NOT (reader.rolsuper OR reader.rolbypassrls)
    AND (guarded.relforcerowsecurity OR NOT pg_has_role(reader.oid, guarded.relowner, 'USAGE'))
    AND NOT (
      SELECT coalesce(${test}, false)
      FROM pg_policy, LATERAL (SELECT polqual::text ~ '${constantTrue}') AS qual (is_true)
      WHERE polrelid = guarded.oid AND polcmd IN ('*', '${command}') AND EXISTS (
        SELECT FROM unnest(polroles) AS granted WHERE CASE WHEN granted = 0 THEN true ELSE pg_has_role(reader.oid, granted, 'USAGE') END))
  FROM pg_class guarded, pg_roles reader WHERE guarded.oid = ${relation} AND reader.oid = ${role})`;

const me = '(SELECT oid FROM pg_roles WHERE rolname = current_user)';

// A view reads as its owner, unless it is `security_invoker`. Column 0 is a dependency on the whole relation.
const reads = `reads (oid, number, reader) AS (
  SELECT c.oid, 0, ${me}
  UNION
  SELECT refobjid, refobjsubid, CASE WHEN (
      SELECT option_value::boolean FROM pg_options_to_table(v.reloptions) WHERE option_name = 'security_invoker')
    THEN ${me} ELSE v.relowner END
  FROM reads JOIN pg_class v ON v.oid = reads.oid AND v.relkind IN ('v', 'm')
  JOIN pg_rewrite w ON w.ev_class = v.oid AND w.ev_type = '1'
  JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid AND refclassid = 'pg_class'::regclass AND refobjid <> v.oid)`;

const relation = `
  WITH RECURSIVE ${reads},
  above (oid) AS (SELECT c.oid UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = above.oid),
  below (oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = below.oid)
  SELECT json_build_object(
    'oid', c.oid::bigint, 'schema', n.nspname, 'name', c.relname, 'comment', obj_description(c.oid, 'pg_class'),
    'kind', CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned' WHEN 'v' THEN 'view'
      WHEN 'm' THEN 'materialized' ELSE 'foreign' END,
    'isPartition', c.relispartition,
    'ancestors', ${list('oid::bigint', 'above WHERE oid <> c.oid', 'oid')},
    'hasChildren', c.relkind <> 'p' AND EXISTS (SELECT FROM below WHERE oid <> c.oid),
    'sources', ${list(
      `json_build_object('oid', s.oid::bigint, 'schema', sn.nspname, 'name', s.relname,
        'ancestors', ARRAY(WITH RECURSIVE up (oid) AS (
          SELECT inhparent FROM pg_inherits WHERE inhrelid = s.oid
          UNION SELECT inhparent FROM pg_inherits JOIN up ON inhrelid = up.oid) SELECT oid::bigint FROM up),
        'columns', CASE
        WHEN NOT 0 = ANY (numbers) THEN ${columnNames('s.oid', 'numbers')} END)`,
      `(SELECT oid, array_agg(DISTINCT number) AS numbers FROM reads WHERE oid <> c.oid GROUP BY oid) AS used
       JOIN pg_class s USING (oid) JOIN pg_namespace sn ON sn.oid = s.relnamespace`,
      's.oid',
    )},
    'columns', ${list(
      column,
      `pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
       WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped`,
      'a.attnum',
    )},
    'primaryKey', (SELECT ${columnNames('c.oid', 'conkey')} FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),
    'indexes', ${list(index, 'pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid WHERE i.indrelid = c.oid AND i.indisvalid', 'ic.relname')},
    'foreignKeys', ${list(
      foreignKey,
      `pg_constraint k WHERE k.contype = 'f' AND k.conrelid = c.oid
       AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = c.oid)`,
      'k.conname',
    )},
    'referencedBy', ${list(
      foreignKey,
      `pg_constraint k WHERE k.contype = 'f' AND k.conparentid = 0 AND k.confrelid IN (TABLE above UNION TABLE below)`,
      'k.conname, k.oid',
    )},
    'triggers', ${list(trigger, 'pg_trigger WHERE tgrelid IN (TABLE below) AND NOT tgisinternal AND (tgparentid = 0 OR tgrelid = c.oid)', 'tgname')},
    'rewritten', ${list(
      `CASE ev_type WHEN '2' THEN 'update' WHEN '3' THEN 'insert' ELSE 'delete' END`,
      `pg_rewrite WHERE ev_class = c.oid AND ev_type <> '1' AND ev_enabled IN ('O', 'A')`,
      'ev_type',
    )},
    'hidesRows', json_build_object(
      'fromReads', (SELECT bool_or(${policiesFail(givesAllRows, 'reads.oid', 'reads.reader', 'r')}) FROM reads),
      'fromLocks', ${policiesFail(givesAllRows, 'c.oid', me, 'w')},
      'allFromLocks', ${policiesFail(givesSomeRows, 'c.oid', me, 'w')}),
    'may', json_build_object('useSchema', has_schema_privilege(n.oid, 'USAGE'),
      'lock', has_any_column_privilege(c.oid, 'UPDATE'), 'delete', has_table_privilege(c.oid, 'DELETE')))`;

/** `$1` is a JSON list of tables, and `$2` an array of schemas. */
export const relationsSql = `SELECT current_user AS role, ${list(
  `(${relation})`,
  `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
   WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.oid = ANY (ARRAY(
     SELECT found.oid FROM json_to_recordset($1) AS wanted (schema name, name name)
     JOIN pg_namespace ON nspname = wanted.schema JOIN pg_class found ON relnamespace = pg_namespace.oid AND relname = wanted.name
     UNION
     SELECT found.oid FROM pg_namespace JOIN pg_class found ON relnamespace = pg_namespace.oid WHERE nspname = ANY ($2::name[])))`,
  'n.nspname, c.relname',
)} AS relations`;

/** The types in `$1`, and those that they are domains over or arrays of. */
export const typesSql = `
  WITH RECURSIVE wanted (oid) AS (
    SELECT unnest($1::oid[])
    UNION
    SELECT CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END FROM wanted JOIN pg_type USING (oid))
  SELECT t.oid, nspname AS schema, typname AS name, nullif(typbasetype, 0) AS base, typtypmod AS modifier,
    CASE WHEN typcategory = 'A' THEN nullif(typelem, 0) END AS element,
    CASE WHEN typtype = 'e' THEN ${list('enumlabel', 'pg_enum WHERE enumtypid = t.oid', 'enumsortorder')} END AS labels,
    typnotnull AS "notNull", typdefaultbin IS NOT NULL AS "hasDefault"
  FROM wanted JOIN pg_type t USING (oid) JOIN pg_namespace n ON n.oid = typnamespace`;

const versionsIn = (catalog: string, relation: string): string =>
  `(SELECT concat(count(*), '/', sum(hashtext(xmin::text))) FROM ${catalog} WHERE ${relation} = ANY ((SELECT $1::oid[])::oid[]))`;

/** Changes with the columns, privileges, constraints, indexes, triggers, rules or policies of the relations in `$1`. */
export const stampSql = `SELECT concat_ws(' ', ${[
  versionsIn('pg_class', 'oid'),
  versionsIn('pg_attribute', 'attnum > 0 AND attrelid'),
  versionsIn('pg_constraint', 'conrelid'),
  versionsIn('pg_index', 'indrelid'),
  versionsIn('pg_trigger', 'tgrelid'),
  versionsIn('pg_rewrite', 'ev_class'),
  versionsIn('pg_policy', 'polrelid'),
].join()}) AS stamp`;
