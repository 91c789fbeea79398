import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { compileContract } from '../../../../core/compile.js';
import type { Contract, SourceFile } from '../../../../core/contract/contract.js';
import { compareText } from '../../../../core/contract/diagnostic.js';
import { CountersignError } from '../../../../core/error.js';
import { suggestion } from '../../../../core/expression/suggest.js';
import type { Catalog, Relation } from '../../../../store/tables/catalog.js';
import { inspectSchema } from '../../../../store/tables/inspect.js';
import { checkMapping } from '../../../../store/tables/checks/check-mapping.js';
import { showName, showTable } from '../../../../store/tables/problem.js';
import { loadContract } from '../../../contract-folder.js';
import { visible } from '../../../terminal.js';
import { applyValid } from '../contract-editor.js';
import { TableMerge, type Change, type Outlines } from './merge-tables.js';
import { readTables } from './read-tables.js';
import { tableOutlineSchema, type LeftOut } from './table-outline.js';

export interface PostgresOptions {
  readonly out: string;
  readonly schema: string;
  readonly tables?: readonly string[];
}

/** The tables as the last run saw them. It tells a field that the author removed from a column that is new. */
const lockName = 'postgres.lock.json';
const lockSchema = z.object({ format: z.literal(1), tables: z.array(tableOutlineSchema) });

export async function connectPostgres(options: PostgresOptions): Promise<void> {
  const { out, schema } = options;
  const url = process.env.DATABASE_URL?.trim();
  if (!url) throw refusal('usage', "Set DATABASE_URL to the application's database.");
  const contract = await contractIn(out);
  const before = await readLock(join(out, lockName));
  const mapped = [...(contract?.entities.values() ?? [])].flatMap(({ table }) => table ?? []);
  const catalog = await inspectSchema(url, schema, mapped);

  const isChosen = choose(options, catalog, before);
  const { tables, leftOut } = readTables(catalog.relations.filter(isChosen), catalog);
  const now = withUnread(tables, leftOut, before, isChosen);
  const merge = new TableMerge(contract, before, now);
  const { files, refused } = applyValid(contract?.files ?? [], merge.changes);

  const lines = [
    ...section(
      'In the database, and new to this folder or changed:',
      merge.changes.flatMap((change) => changeLines(change, refused.includes(change))),
    ),
    ...section('Left out:', [...leftOut, ...merge.leftOut].map(leftOutLine)),
  ];
  const compiled = compileContract(files);
  if ('diagnostics' in compiled) {
    print(lines);
    throw refusal(
      'empty_contract',
      `Nothing was written: no table of the schema ${showName(schema)} can be an entity.`,
    );
  }

  // A table whose entity could not be added is still new at the next run.
  const hasEntity = new Set(
    [...compiled.contract.entities.values()].map(({ table }) => table && showTable(table)),
  );
  const seen = [...now].filter(([table]) => before.has(table) || hasEntity.has(table));
  const lock = {
    format: 1,
    tables: seen
      .sort(([a], [b]) => compareText(a, b))
      .map(([, outline]) => tableOutlineSchema.parse(outline)),
  };
  const changed = files.filter(
    ({ path, text }) => contract?.files.find((file) => file.path === path)?.text !== text,
  );
  await writeAll(out, [...changed, { path: lockName, text: `${JSON.stringify(lock, null, 2)}\n` }]);

  const problems = checkMapping(compiled.contract, catalog).problems.filter(({ isWarning }) => !isWarning);
  print([
    ...lines,
    ...section(
      'The service will refuse this contract until you mend these:',
      problems.flatMap(({ entity, message, hint }) => [`${entity}: ${message}`, `  ${hint}`]),
    ),
    ...changed.map(({ path }) => `Wrote ${join(out, path)}`),
    ...(merge.changes.length === 0 ? ['Nothing has changed in the database.'] : []),
    ...(compiled.contract.roles.size === 0
      ? ['Nothing is granted yet. Remove the fields that agents do not need, and add `roles`.']
      : []),
  ]);
  if (problems.length > 0) process.exitCode = 1;
}

async function contractIn(dir: string): Promise<Contract | undefined> {
  if (!existsSync(dir)) return undefined;
  try {
    return await loadContract(dir);
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    if (error.code === 'empty_contract') return undefined;
    throw new CountersignError(
      error.code,
      `${error.message}\n\nNothing was written. Mend the contract first.`,
    );
  }
}

async function readLock(path: string): Promise<Outlines> {
  if (!existsSync(path)) return new Map();
  try {
    const { tables } = lockSchema.parse(JSON.parse((await readFile(path, 'utf8')).trim()));
    return new Map(tables.map((outline) => [showTable(outline), outline]));
  } catch {
    throw refusal(
      'invalid_lock',
      `${path} is damaged, or from a later version. Restore it, or delete it to compare with the database as it is now.`,
    );
  }
}

type Choice = (table: Pick<Relation, 'schema' | 'name'>) => boolean;

function choose({ schema, tables }: PostgresOptions, { relations }: Catalog, before: Outlines): Choice {
  const known = [...relations, ...before.values()].filter((table) => table.schema === schema);
  if (known.length === 0)
    throw refusal(
      'usage',
      `The database has no tables in a schema ${showName(schema)}. Check DATABASE_URL and --schema.`,
    );
  const names = tables?.map((text) => {
    const found = known.find((table) =>
      [table.name, `"${table.name}"`, showTable(table), `${schema}.${table.name}`].includes(text),
    );
    if (found) return found.name;
    throw refusal(
      'usage',
      `The schema ${showName(schema)} has no table or view ${text}. ${suggestion(text, new Set(known.map(({ name }) => name)))}`,
    );
  });
  return (table) => table.schema === schema && (names?.includes(table.name) ?? true);
}

/** What this run did not choose, or left out, has not been dropped: it stays as it was last seen. */
function withUnread(
  tables: Outlines,
  leftOut: readonly LeftOut[],
  before: Outlines,
  isChosen: Choice,
): Outlines {
  const now = new Map(tables);
  for (const [table, old] of before) {
    const unread = leftOut.filter((each) => each.table === table).map(({ column }) => column);
    const outline = now.get(table);
    if (!isChosen(old) || unread.includes(undefined)) now.set(table, old);
    else if (outline)
      now.set(table, {
        ...outline,
        columns: [...outline.columns, ...old.columns.filter(({ name }) => unread.includes(name))],
      });
  }
  return now;
}

function changeLines({ lines, kept }: Change, isRefused: boolean): string[] {
  const note = isRefused ? 'Not changed, since the rest of the contract would no longer be valid.' : kept;
  return note === undefined ? [...lines] : [...lines, `    ${note}`];
}

function leftOutLine({ table, column, why }: LeftOut): string {
  return `${table}${column === undefined ? '' : `.${showName(column)}`}: ${why}`;
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line}`), ''];
}

function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${visible(line)}\n`).join(''));
}

async function writeAll(dir: string, files: readonly SourceFile[]): Promise<void> {
  try {
    await mkdir(dir, { recursive: true });
    for (const { path, text } of files) await writeFile(join(dir, path), text);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw refusal('unwritable', `Cannot write in ${dir}: ${error.message}`);
  }
}

function refusal(code: string, message: string): CountersignError {
  return new CountersignError(code, visible(message));
}
