import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import pg from 'pg';

// Collations, generation, storage settings and indexes on expressions are left out: Prisma's schema cannot state them.
const catalogSql = `
  WITH tables AS (
    SELECT oid, relname FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> 'schema_versions'
  )
  SELECT concat(relname, '.', attname, ' ', format_type(atttypid, atttypmod),
                CASE WHEN attnotnull THEN ' NOT NULL' END, ' DEFAULT ' || pg_get_expr(adbin, adrelid)) AS line
  FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
  LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) AND attgenerated = ''
  UNION ALL
  SELECT regexp_replace(replace(pg_get_indexdef(indexrelid), current_schema() || '.', ''), ' WITH [(].*?[)]', '')
  FROM tables JOIN pg_index ON indrelid = tables.oid WHERE indexprs IS NULL
  UNION ALL
  SELECT concat(relname, ' ', pg_get_constraintdef(pg_constraint.oid))
  FROM tables JOIN pg_constraint ON conrelid = tables.oid AND contype IN ('p', 'u', 'f')
  ORDER BY line`;

/** Builds `schema` in the empty database, and lists how that differs from the migrated one. */
export async function findDrift({ schema, emptyUrl, migratedUrl }) {
  await query(emptyUrl, await sqlFor(schema, emptyUrl));
  const [declared, migrated] = await Promise.all([catalogOf(emptyUrl), catalogOf(migratedUrl)]);
  return [
    ...declared.filter((line) => !migrated.includes(line)).map((line) => `only in the schema: ${line}`),
    ...migrated.filter((line) => !declared.includes(line)).map((line) => `only in the migrations: ${line}`),
  ];
}

async function sqlFor(schema, url) {
  const engine = await loadSchemaEngine().new(
    { datamodels: [['schema.prisma', schema]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaPg({ connectionString: url, allowExitOnIdle: true })),
  );
  const { stdout } = await engine.diff({
    from: { tag: 'empty' },
    to: { tag: 'schemaDatamodel', files: [{ path: 'schema.prisma', content: schema }] },
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return stdout;
}

let engineLoaded = false;

/** The package's own entry point imports WebAssembly as a module, which Node 20 does not do. */
function loadSchemaEngine() {
  if (!engineLoaded) {
    const folder = dirname(createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm'));
    const module = new WebAssembly.Module(readFileSync(join(folder, 'schema_engine_bg.wasm')));
    const { exports } = new WebAssembly.Instance(module, { './schema_engine_bg.js': bindings });
    bindings.__wbg_set_wasm(exports);
    exports.__wbindgen_start();
    engineLoaded = true;
  }
  return bindings.SchemaEngine;
}

async function catalogOf(url) {
  return (await query(url, catalogSql)).rows.map(({ line }) => line);
}

async function query(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return await client.query(sql);
  } finally {
    await client.end();
  }
}
