/**
 * A backup that needs none of PostgreSQL's client programs, and that any major version can load. It holds rows
 * alone, since the migrations make the tables. The file is gzip, and its lines are:
 *
 *   {"countersign_backup":1}
 *   {"schema":"countersign","version":16}            for each log
 *   {"table":"calls","columns":[…],"comment":null}   for each of its tables, then its rows as COPY writes them, then \.
 */
import { createReadStream } from 'node:fs';
import { pipeline as pipe } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { CountersignError } from '../../core/error.js';
import { installedSchemas, releasedTables } from '../postgres/installation.js';
import { applyMigrations } from '../postgres/migrate.js';
import { ourTables } from '../postgres/privileges.js';

const firstLine = '{"countersign_backup":1}';
const endOfRows = '\\.';
const chunkBytes = 64 * 1024;
const quoted = pg.escapeIdentifier;

interface SchemaLine {
  readonly schema: string;
  readonly version: number;
}

interface TableLine {
  readonly table: string;
  readonly columns: readonly string[];
  /** Version 1 keeps there which copy of the database it is. */
  readonly comment: string | null;
}

// public_jobs is the queue of version 1, which the next migration drops.
const tablesSql = `
  SELECT nspname AS schema, relname AS table, obj_description(c.oid, 'pg_class') AS comment,
    ARRAY(SELECT attname::text FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$|public_jobs$)' ORDER BY 1, 2`;

/** Every tenant's rows as of one moment, before compression. It blocks no writer, and migrates nothing. */
export async function* backUp(client: pg.Client): AsyncGenerator<string | Buffer> {
  await client.query('SET statement_timeout = 0; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  const schemas = new Map((await installedSchemas(client)).map((name) => [name, [] as TableLine[]]));
  for (const { schema, ...line } of (await client.query<TableLine & { schema: string }>(tablesSql)).rows) {
    const tables = schemas.get(schema);
    if (!tables || !(ourTables.includes(line.table) || releasedTables.includes(line.table))) {
      throw new CountersignError(
        'usage',
        `The table ${schema}.${line.table} is not Countersign's, so this backup would lack it. Use \`countersign database -- pg_dump\`.`,
      );
    }
    if (line.table !== 'schema_versions') tables.push(line);
  }
  yield `${firstLine}\n`;
  await client.query('SAVEPOINT unlocked');
  for (const [schema, tables] of schemas) {
    const { rows } = await client.query<{ version: number }>(
      `SELECT max(version)::int AS version FROM ${quoted(schema)}.schema_versions`,
    );
    yield `${JSON.stringify({ schema, version: rows[0]?.version })}\n`;
    for (const { table, columns, comment } of tables) {
      yield `${JSON.stringify({ table, columns, comment })}\n`;
      const source = `${quoted(schema)}.${quoted(table)} (${columns.map(quoted).join()})`;
      yield* client.query(copyTo(`COPY ${source} TO STDOUT`));
      yield `${endOfRows}\n`;
    }
    // The server has no room for locks on every tenant's tables at once. The snapshot stays.
    await client.query('ROLLBACK TO unlocked');
  }
  await client.query('COMMIT');
}

/** Fills an empty database, as its superuser. Each schema is left at the version that it had. */
export async function restore(client: pg.Client, path: string, signal: AbortSignal): Promise<void> {
  const lines = linesOf(path, signal);
  try {
    if ((await lines.next()).value !== firstLine)
      throw new Error('`countersign backup` did not make it, or a later version did');
    await client.query('SET statement_timeout = 0; BEGIN');
    for await (const text of lines) {
      const line = JSON.parse(Buffer.from(text, 'latin1').toString()) as SchemaLine | TableLine;
      if ('schema' in line) {
        await client.query(`COMMIT; BEGIN; CREATE SCHEMA IF NOT EXISTS ${quoted(line.schema)}`);
        await applyMigrations(client, line.schema, line.version);
        // This switches off the triggers that keep history from being replaced.
        await client.query('SET LOCAL session_replication_role = replica');
      } else {
        const table = quoted(line.table);
        const comment = line.comment === null ? 'NULL' : pg.escapeLiteral(line.comment);
        await client.query(`DELETE FROM ${table}; COMMENT ON TABLE ${table} IS ${comment}`);
        const copy = copyFrom(`COPY ${table} (${line.columns.map(quoted).join()}) FROM STDIN`);
        await pipeline(rowsOf(lines), client.query(copy));
        await client.query(`ANALYZE ${table}`);
      }
    }
    await client.query('COMMIT');
  } catch (error) {
    if (error instanceof CountersignError) throw error;
    throw new CountersignError('usage', `Cannot restore ${path}: ${(error as Error).message}.`);
  } finally {
    await lines.return();
  }
}

/** As Latin-1, which keeps every byte. A file that is cut short or altered fails gzip's own check. */
async function* linesOf(path: string, signal: AbortSignal): AsyncGenerator<string, void> {
  const input = pipe(createReadStream(path, { signal }), createGunzip(), () => undefined).setEncoding(
    'latin1',
  );
  let begun = '';
  for await (const chunk of input as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = begun + (lines[0] ?? '');
    begun = lines.pop() ?? '';
    yield* lines;
  }
}

async function* rowsOf(lines: AsyncGenerator<string, void>): AsyncGenerator<Buffer> {
  for (let chunk = ''; ;) {
    const line = await lines.next();
    if (line.done) throw new Error('it ends in the middle of a table');
    if (line.value !== endOfRows) chunk += `${line.value}\n`;
    if (line.value !== endOfRows && chunk.length < chunkBytes) continue;
    if (chunk !== '') yield Buffer.from(chunk, 'latin1');
    if (line.value === endOfRows) return;
    chunk = '';
  }
}
