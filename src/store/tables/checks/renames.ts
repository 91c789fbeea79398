/** A publish changes none of an application's rows, so a rename is true of a table only if the rows already agree. */
import type pg from 'pg';
import type { Contract, Shape } from '../../../core/contract/contract.js';
import { renamingBetween } from '../../../core/contract/evolution/renaming-between.js';
import { earlierName, memberConversion, type Conversion } from '../../../core/contract/evolution/renaming.js';
import { quoted } from '../../../core/contract/wording.js';
import { columnSql } from '../column-values.js';
import type { MappedField, MappedTable } from '../mapped-table.js';
import type { Mapping } from '../mapping.js';
import { showName, showTable, type Problem } from '../problem.js';

/** An enum's value or an object's member that is renamed, and the SQL/JSON path that finds it under its old name. */
interface FormerName {
  readonly name: string;
  readonly path: string;
}

export async function checkRenames(
  pool: pg.Pool,
  previous: Contract,
  next: Contract,
  { tables }: Mapping,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const { from, to: entity, conversion } of renamingBetween(previous, next).entities) {
    const [old, table] = [previous.entities.get(from), tables.get(entity)];
    if (!old?.table || !table) continue;
    const shown = showTable(table.relation);
    for (const [field, mapped] of table.fields) {
      const earlier = old.fields.get(earlierName(conversion, field) ?? '');
      if (!earlier) continue;
      const problem = { code: 'rows_not_renamed', entity, field };
      const { columns = [] } = earlier;
      const isLeft =
        columns.join('\0') !== mapped.field.columns?.join('\0') &&
        columns.every((name) => table.relation.columns.some((column) => column.name === name));
      if (earlier.name !== field && isLeft) {
        problems.push({
          ...problem,
          message: `${quoted(field)} was ${quoted(earlier.name)}, whose values are still in ${columns.map(showName).join(', ')} of ${shown}.`,
          hint: 'Give it that `column`. To read another column, leave `renamed_from` out.',
        });
      }
      for (const { name, path } of formerNames(
        mapped.field.shape,
        memberConversion(conversion, field),
        '$',
      )) {
        if (!(await isInRows(pool, table, mapped, path))) continue;
        problems.push({
          ...problem,
          message: `Rows of ${shown} still have ${quoted(name)} in ${quoted(field)}, and a publish changes no row.`,
          hint: 'Declare both names, have your application rewrite the rows, and then publish the rename.',
        });
      }
    }
  }
  return problems;
}

function formerNames(shape: Shape, conversion: Conversion, path: string): FormerName[] {
  if ('items' in shape)
    return formerNames(shape.items, conversion.items ?? {}, path + (shape.type === 'list' ? '[*]' : '.*'));
  if (shape.type === 'enum') {
    return Object.keys(conversion.values ?? {}).map((name) => ({
      name,
      path: `${path} ? (@ == ${JSON.stringify(name)})`,
    }));
  }
  if (shape.type !== 'object') return [];
  return [...shape.fields.values()].flatMap((part) => {
    const name = earlierName(conversion, part.name) ?? part.name;
    return [
      ...(name === part.name ? [] : [{ name, path: `${path}.${JSON.stringify(name)}` }]),
      ...formerNames(
        part.shape,
        memberConversion(conversion, part.name),
        `${path}.${JSON.stringify(part.name)}`,
      ),
    ];
  });
}

async function isInRows(
  pool: pg.Pool,
  table: MappedTable,
  { columns: [column] }: MappedField,
  path: string,
): Promise<boolean> {
  const { kind, element } = column.type;
  const isJson = (element?.kind ?? kind) === 'json';
  const cast = isJson ? '' : kind === 'array' ? '::text[]' : '::text';
  const condition = `jsonb_path_exists(to_jsonb(${columnSql(column, 'stored')}${cast}), $1::jsonpath)`;
  const { rows } = await pool.query(`SELECT FROM ${table.rowsSql('stored', condition)} LIMIT 1`, [path]);
  return rows.length > 0;
}
