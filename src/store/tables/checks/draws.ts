/**
 * A total or a list of referrers is safe from an application's insert only if that insert must lock the anchor's row, as a foreign key
 * makes it do. The indexes that keep sums and scoped lists quick are checked here too.
 */
import type { Draw } from '../../../core/contract/contract.js';
import { matchedFields } from '../../../core/contract/read-condition.js';
import { quoted } from '../../../core/contract/wording.js';
import { isView, type ForeignKey } from '../catalog.js';
import type { MappedField } from '../mapped-table.js';
import { showName, showNames, showTable } from '../problem.js';
import { actionsOf, isKeyOfReference, type TableProblem, type TableUse } from './table-use.js';

type Flaw = Pick<TableProblem, 'code' | 'message' | 'hint'>;

export function* checkDraws(use: TableUse): Generator<TableProblem> {
  const { entity } = use.table;
  const roles = [
    ...entity.draws.map((draw) => [draw, draw.field, drawerFlaw(use, draw)] as const),
    ...entity.drawnBy.map((draw) => [draw, draw.anchorField, undefined] as const),
  ];
  for (const [{ anchorEntity, anchorField }, field, flaw] of roles) {
    const found = amountFlaw(use, field) ?? flaw;
    const relying = use.around.usages.filter(({ readFields }) =>
      readFields.has(`${anchorEntity}.${anchorField}`),
    );
    if (found) yield { ...found, field, actions: actionsOf(relying) };
  }
}

export function* checkReferrers(use: TableUse): Generator<TableProblem> {
  const { table, name, around } = use;
  for (const { field, target } of table.fields.values()) {
    const actions = actionsOf(
      around.usages.filter(({ listedBy }) => listedBy.has(`${table.entity.name}.${field.name}`)),
    );
    if (actions.length === 0 || !target) continue;
    const view = [table.relation, target.relation].find(isView);
    const flaw = view
      ? {
          code: 'referrers_in_view',
          message: `${showTable(view)} is a view, whose rows cannot be locked, so no rule can list the referrers in ${name}.`,
          hint: 'Name the table behind the view.',
        }
      : foreignKeyFlaw(use, field.name, 'referrers_need_foreign_key', 'A list of `referrers`');
    if (flaw) yield { ...flaw, field: field.name, actions };
  }
}

function amountFlaw({ table, name }: TableUse, field: string): Flaw | undefined {
  if (isView(table.relation)) {
    const message = `${name} is a view, whose rows cannot be locked, so it can have no part in a \`draws_down\`.`;
    return { code: 'draw_on_view', message, hint: 'Name the table behind the view.' };
  }
  const column = table.fields.get(field)?.columns[0];
  if (!column || ['integer', 'numeric', 'money'].includes(column.type.kind)) return undefined;
  return {
    code: 'column_type',
    message: `${name}.${showName(column.name)} is of type ${column.declared}, which cannot be summed exactly.`,
    hint: `Run: ALTER TABLE ${name} ALTER ${showName(column.name)} TYPE numeric;`,
  };
}

function drawerFlaw(use: TableUse, draw: Draw): Flaw | undefined {
  const { table, name, around } = use;
  const code = 'draw_needs_foreign_key';
  if (!table.fields.get(draw.reference)?.target) {
    if (around.contract.entities.get(draw.anchorEntity)?.table) return undefined;
    return {
      code,
      message: `${name} draws on ${quoted(draw.anchorEntity)}, which has no table, so no foreign key can hold back the application's inserts.`,
      hint: `Give ${quoted(draw.anchorEntity)} a \`table\` too.`,
    };
  }
  return foreignKeyFlaw(use, draw.reference, code, 'A `draws_down`');
}

function foreignKeyFlaw(
  { table, name }: TableUse,
  reference: string,
  code: string,
  subject: string,
): Flaw | undefined {
  const { columns = [], target } = table.fields.get(reference) ?? {};
  if (!target) return undefined;
  const keys = table.relation.foreignKeys.filter((key) => isKeyOfReference(key, columns, target));
  const mends = keys.map((key) => mendOf(key, name));
  if (mends.includes(undefined)) return undefined;
  const [state, sql] = mends[0] ?? [
    'there is none',
    `ALTER TABLE ${name} ADD FOREIGN KEY (${showNames(columns)}) REFERENCES ${showTable(target.relation)} (${showNames(target.key)})`,
  ];
  return {
    code,
    message: `${subject} needs a foreign key from ${name} (${showNames(columns)}) to ${showTable(target.relation)}, or it would miss an insert that is not yet committed, and ${state}.`,
    hint: `Run: ${sql};`,
  };
}

function mendOf(key: ForeignKey, table: string): [state: string, sql: string] | undefined {
  const name = showName(key.name);
  if (key.isDeferrable)
    return [`${name} is deferrable`, `ALTER TABLE ${table} ALTER CONSTRAINT ${name} NOT DEFERRABLE`];
  if (!key.isValid) return [`${name} is NOT VALID`, `ALTER TABLE ${table} VALIDATE CONSTRAINT ${name}`];
  if (key.isEnabled) return undefined;
  const enable = [table, showTable(key.target)].map((each) => `ALTER TABLE ${each} ENABLE TRIGGER ALL`);
  return [`the triggers of ${name} are disabled`, enable.join('; ')];
}

export function* checkIndexes({ table, name, around }: TableUse): Generator<TableProblem> {
  const { entity, relation, fields } = table;
  if (isView(relation)) return;
  const scoping = [...around.contract.roles.values()]
    .flatMap(({ grants }) => grants.get(`${entity.name}.read`)?.when ?? [])
    .flatMap(matchedFields);
  const isDeleted = ({ field: { shape } }: MappedField): boolean =>
    shape.type === 'reference' &&
    around.usages.some(({ writes }) =>
      writes.some((write) => write.operation === 'delete' && write.entity.name === shape.entity),
    );
  for (const mapped of fields.values()) {
    const { field, columns } = mapped;
    const isScoping = scoping.includes(field.name) && !['boolean', 'enum'].includes(field.shape.type);
    const isSummed = entity.draws.some(({ reference }) => reference === field.name);
    const need = isSummed
      ? 'each sum'
      : isDeleted(mapped) ||
          around.usages.some(({ listedBy }) => listedBy.has(`${entity.name}.${field.name}`))
        ? 'each check for referrers'
        : isScoping && 'a scoped list';
    const isIndexed = relation.indexes.some(
      (index) =>
        !index.isPartial &&
        ['btree', 'hash'].includes(index.method) &&
        columns.some((each) => each.name === index.columns[0]),
    );
    if (!need || isIndexed || columns[0].type.kind === 'json') continue;
    const indexed = new Set([...columns, ...(isScoping ? table.key : [])]);
    yield {
      code: 'missing_index',
      field: field.name,
      message: `${name} has no index on ${showNames(columns)}, so ${need} reads the whole table.`,
      hint: `Run: CREATE INDEX ${relation.kind === 'partitioned' ? '' : 'CONCURRENTLY '}ON ${name} (${showNames([...indexed])});`,
      isWarning: true,
    };
  }
}
