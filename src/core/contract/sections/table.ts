/** Reads `table`, `key`, `tenant_column` and `column`. Whether the database has them is for `src/store/tables` to say. */
import type { Entity, Field, TableName } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readOneOrMore, readText, type Keys } from '../yaml/read.js';
import type { Scalar, Tree } from '../yaml/tree.js';

const defaultSchema = 'public';
/** PostgreSQL cuts a longer name short, so that two spellings would name one thing. */
const maxNameBytes = 63;
const maxKeyColumns = 32;

const namePattern = String.raw`"(?:[^"]|"")+"|[^".\s](?:[^".]*[^".\s])?`;
const tablePattern = new RegExp(`^(?:(${namePattern})\\.)?(${namePattern})$`);

export function readTable(
  entity: string,
  keys: Keys<'table' | 'key' | 'tenant_column'>,
  report: Report,
): Pick<Entity, 'table' | 'key' | 'tenantColumn'> {
  if (!keys.table) {
    if (keys.key) reportNoTable(keys.key, 'key', entity, report);
    if (keys.tenant_column) reportNoTable(keys.tenant_column, 'tenant_column', entity, report);
    return {};
  }
  const text = readText(keys.table, report);
  // A faulty name still makes it a table's entity, so that its `column` keys cause no further errors.
  const table = (text && tableNamed(text, report)) ?? { schema: defaultSchema, name: entity };
  const named = readText(keys.tenant_column, report) && readColumnNames(keys.tenant_column, report);
  return { table, key: readColumnNames(keys.key, report), ...(named && { tenantColumn: named[0] }) };
}

/** A field's columns: by default, the one of its name. */
export function readColumns(
  { name, shape }: Pick<Field, 'name' | 'shape'>,
  tree: Tree | undefined,
  entity: Pick<Entity, 'name' | 'table'>,
  report: Report,
): readonly string[] | undefined {
  if (!tree) return entity.table && [name];
  if (!entity.table) {
    reportNoTable(tree, 'column', entity.name, report);
    return undefined;
  }
  const columns = readColumnNames(tree, report);
  if (columns && columns.length > 1 && shape.type !== 'reference') {
    report.add(tree.at, {
      code: 'invalid_value',
      message: 'Only a reference to a row with a composite key has several columns.',
      hint: 'Give each column a field of its own.',
    });
  }
  return columns;
}

function tableNamed({ text, at }: Scalar, report: Report): TableName | undefined {
  const [, first = defaultSchema, second = ''] = tablePattern.exec(text) ?? [];
  const [schema, name] = [unquoted(first), unquoted(second)];
  if (!isName(schema) || !isName(name)) {
    report.add(at, {
      code: 'invalid_table',
      message: `${quoted(text)} is not the name of a table.`,
      hint: `Write \`invoices\`, \`billing.invoices\` or \`billing."Invoice"\`. A name has at most ${maxNameBytes} bytes.`,
    });
    return undefined;
  }
  if (schema.startsWith('pg_') || schema === 'information_schema') {
    report.add(at, {
      code: 'invalid_table',
      message: `The schema ${quoted(schema)} belongs to PostgreSQL itself.`,
      hint: "Name one of the application's tables.",
    });
  }
  return { schema, name };
}

function readColumnNames(tree: Tree | undefined, report: Report): string[] | undefined {
  const names = tree && readOneOrMore(tree, report)?.map(({ text }) => unquoted(text));
  if (!tree || !names) return undefined;
  if (names.every(isName) && new Set(names).size === names.length && names.length <= maxKeyColumns)
    return names;
  report.add(tree.at, {
    code: 'invalid_column',
    message: 'This does not name a column, or a list of different ones.',
    hint: `Write each as the database spells it. A name has at most ${maxNameBytes} bytes, and a key ${maxKeyColumns} columns.`,
  });
  return undefined;
}

function reportNoTable({ at }: Tree, key: string, entity: string, report: Report): void {
  report.add(at, {
    code: 'misplaced_key',
    message: `\`${key}\` applies only to an entity with a \`table\`.`,
    hint: `Add \`table\` to ${quoted(entity)}, or remove \`${key}\`.`,
  });
}

function unquoted(text: string): string {
  return /^".+"$/s.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text;
}

function isName(name: string): boolean {
  return /^[^\p{Cc}\p{Cs}]+$/u.test(name) && Buffer.byteLength(name) <= maxNameBytes;
}
