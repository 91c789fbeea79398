/**
 * The compiler takes two entities, or two fields, for two things. Where the database makes them one, a write under
 * one name would get round the rules, the totals and the anchor check of the other.
 */
import { quoted } from '../../../core/contract/wording.js';
import { isView, type Relation } from '../catalog.js';
import type { MappedField, MappedTable } from '../mapped-table.js';
import { showName } from '../problem.js';
import { actionsOf, type TableProblem, type TableUse, type TableWrite } from './table-use.js';

export function* checkOverlaps(use: TableUse): Generator<TableProblem> {
  const { table } = use;
  for (const other of use.around.tables.values()) {
    const isTwin = other === table || sharesRows(table.relation, other.relation);
    if (isTwin) yield* checkSharedColumns(use, other);
    if (other === table) continue;
    const columns = isTwin ? namedColumns(other) : viewedColumns(use, other);
    if (columns === undefined) continue;
    const changes = ({ operation, columns: written }: TableWrite): boolean =>
      operation !== 'update' || use.changedWith(written).some((name) => columns?.includes(name) ?? true);
    const actions = actionsOf(use.writes.filter((write) => (isTwin || write.isByAgents) && changes(write)));
    const name = quoted(other.entity.name);
    yield {
      code: 'shared_table',
      message: `${actions.map(quoted).join(' and ')} would change ${name} too, which ${isTwin ? 'has the same rows' : `is a view of ${use.name} that a rule relies on`}. No rule of ${name} would see that write, and nor does the anchor check.`,
      hint: isTwin
        ? 'Use one entity for the table, and tell its uses apart by the conditions and `fields` of grants.'
        : "Let the rule read the table's own entity, or keep the write away from the columns that the view reads.",
      actions,
    };
  }
  for (const { field, columns } of table.fields.values()) {
    if (!field.sensitive || !columns.some((column) => table.key.includes(column))) continue;
    yield {
      code: 'shared_column',
      field: field.name,
      message: `${quoted(field.name)} is sensitive, but its column is part of the id, which is shown and logged.`,
      hint: 'Name other unique columns with `key`.',
    };
  }
}

function* checkSharedColumns(use: TableUse, other: MappedTable): Generator<TableProblem> {
  const { table } = use;
  for (const mine of table.fields.values()) {
    for (const theirs of other.fields.values()) {
      const column = mine.columns.find(({ name }) => theirs.columns.some((each) => each.name === name));
      if (!column || mine === theirs) continue;
      const both = `${quoted(`${table.entity.name}.${mine.field.name}`)} and ${quoted(`${other.entity.name}.${theirs.field.name}`)} share the column ${showName(column.name)}`;
      const problem = {
        code: 'shared_column',
        field: mine.field.name,
        hint: 'Keep one field for the column.',
      };
      if (theirs.field.sensitive && !mine.field.sensitive)
        yield { ...problem, message: `${both}, but only the second is sensitive.` };
      if (isAnchor(table, mine) && isAnchor(other, theirs)) {
        const message = `${both}, and each has a total of its own, so twice its value could be drawn.`;
        yield { ...problem, message, actions: use.actionsThat('reads') };
      }
      if (other !== table) continue;
      // Composite references often share a column, such as the tenant's. A create must give them one value there.
      const isComposite = mine.columns.length > 1 || theirs.columns.length > 1;
      const writes = use.writing('update', ...(isComposite ? [] : (['create'] as const)));
      yield {
        ...problem,
        message: `${both}, so a write to one would get round the rules of the other.`,
        hint: "Keep one field for the column, or leave both out of the grant's `fields`.",
        actions: actionsOf(writes.filter(({ columns }) => columns.includes(column))),
      };
    }
  }
}

function sharesRows(a: Relation, b: Relation): boolean {
  return a.oid === b.oid || a.ancestors.includes(b.oid) || b.ancestors.includes(a.oid);
}

function namedColumns({ fields, key }: MappedTable): string[] {
  return [...key, ...[...fields.values()].flatMap(({ columns }) => columns)].map(({ name }) => name);
}

/** The table's columns behind a view that an agent's rules read: `null` for all, and `undefined` if it is no such view. */
function viewedColumns({ table, around }: TableUse, view: MappedTable): readonly string[] | null | undefined {
  const isRelied = around.usages.some(({ isByAgents, reads }) => isByAgents && reads.has(view.entity.name));
  if (!isView(view.relation) || !isRelied || view.entity.agentWritable) return undefined;
  const { oid, ancestors } = table.relation;
  const sources = view.relation.sources.filter(
    (source) => source.oid === oid || ancestors.includes(source.oid) || source.ancestors.includes(oid),
  );
  if (sources.length === 0) return undefined;
  return sources.some(({ columns }) => !columns) ? null : sources.flatMap(({ columns }) => columns ?? []);
}

function isAnchor({ entity }: MappedTable, { field }: MappedField): boolean {
  return entity.drawnBy.some(({ anchorField }) => anchorField === field.name);
}
