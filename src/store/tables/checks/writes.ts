/** Whether each write can be made, and changes nothing but the row that was decided on. */
import { quoted } from '../../../core/contract/wording.js';
import { isSameTable, isView, type ForeignKey } from '../catalog.js';
import { showName, showTable } from '../problem.js';
import { isExact } from '../row-key.js';
import { isSettable } from './access.js';
import { actionsOf, isKeyOfReference, type TableProblem, type TableUse } from './table-use.js';

const commands = { create: 'insert', update: 'update', delete: 'delete' } as const;

export function* checkWrites(use: TableUse): Generator<TableProblem> {
  const { relation } = use.table;
  if (isView(relation)) {
    const actions = actionsOf(use.writes);
    yield {
      code: 'write_to_view',
      message: `${use.name} is a view, which is read-only, but ${actions.map(quoted).join(' and ')} would write it.`,
      hint: 'Remove the grant or the effect, or name the table behind the view.',
      actions,
    };
    return;
  }
  yield {
    code: 'rewritten_write',
    message: `A rule (CREATE RULE) on ${use.name} turns a write into other statements, which no decision would cover.`,
    hint: 'Drop the rule, or remove the grant or the effect.',
    actions: actionsOf(
      use.writes.filter(({ operation }) => relation.rewritten.includes(commands[operation])),
    ),
  };
  yield* checkInserts(use);
  yield* checkCascades(use);
  yield* checkGeneratedAnchors(use);
}

function* checkInserts(use: TableUse): Generator<TableProblem> {
  const { relation, key, fields, tenant } = use.table;
  const actions = actionsOf(use.writing('create'));
  const named = new Set([...key, ...[...fields.values()].flatMap(({ columns }) => columns)]);
  const mayBeFilled = relation.triggers.some(
    ({ timing, on, isEnabled }) => isEnabled && timing === 'before' && on.includes('insert'),
  );
  for (const column of relation.columns) {
    if (mayBeFilled || !column.notNull || column.hasDefault || named.has(column) || column === tenant?.column)
      continue;
    yield {
      code: 'unfilled_column',
      message: `${use.name}.${showName(column.name)} is NOT NULL and has no default, and no field fills it, so no row could be created.`,
      hint: `Add a field for it, or run: ALTER TABLE ${use.name} ALTER ${showName(column.name)} SET DEFAULT …;`,
      actions,
    };
  }
  for (const { field, columns } of fields.values()) {
    if (columns.every(isSettable) || (field.optional && !field.bind)) continue;
    yield {
      code: 'generated_column',
      field: field.name,
      message: `The database generates ${quoted(field.name)}, so it refuses a new row that has a value for it.`,
      hint: 'Give the field `optional: true` and no `bind`, so that a create can leave it out.',
      actions,
      isWarning: true,
    };
  }
}

function* checkCascades(use: TableUse): Generator<TableProblem> {
  for (const key of use.table.relation.referencedBy) {
    const changing = use
      .writing('update')
      .filter(({ columns }) => use.changedWith(columns).some((name) => key.targetColumns.includes(name)));
    for (const [event, action, writes] of [
      ['DELETE', key.onDelete, isGuardedByReference(use, key) ? [] : use.writing('delete')],
      ['UPDATE', key.onUpdate, changing],
    ] as const) {
      if (action === 'no action' || action === 'restrict') continue;
      const [table, name] = [showTable(key.table), showName(key.name)];
      const definition = `FOREIGN KEY (${key.columns.map(showName).join(', ')}) REFERENCES ${showTable(key.target)} (${key.targetColumns.map(showName).join(', ')})`;
      yield {
        code: 'uncounted_cascade',
        message: `The foreign key ${name} has ON ${event} ${action.toUpperCase()}, so ${actionsOf(writes).map(quoted).join(' and ')} would also write rows of ${table} that no rule or limit sees.`,
        hint: `${event === 'DELETE' ? `Give ${table} an entity with a reference to ${quoted(use.table.entity.name)}, so that only rows which nothing refers to are deleted. Or remove the grant or the effect` : "Leave that column out of the grant's `fields`"}, or run: ALTER TABLE ${table} DROP CONSTRAINT ${name}, ADD CONSTRAINT ${name} ${definition};`,
        actions: actionsOf(writes),
      };
    }
  }
}

/** A reference keeps its target from being deleted, so the key's `ON DELETE` never finds a row to act on. */
function isGuardedByReference({ table, around }: TableUse, key: ForeignKey): boolean {
  return table.entity.referredBy.some(({ entity, field }) => {
    const referrer = around.tables.get(entity);
    const mapped = referrer?.fields.get(field);
    if (!referrer || mapped?.field.shape.type !== 'reference') return false;
    // Referrers are counted by their own columns' equality, and the cascade goes by the key's.
    const comparesAlike = table.key.every((part, place) => {
      const column = mapped.columns[place];
      return isExact(part) && column?.type.kind === part.type.kind;
    });
    return (
      comparesAlike &&
      isSameTable(key.table, referrer.relation) &&
      isKeyOfReference(key, mapped.columns, table)
    );
  });
}

/** The compiler's anchor check cannot know what a column is generated from. */
function* checkGeneratedAnchors(use: TableUse): Generator<TableProblem> {
  const { entity, fields } = use.table;
  for (const { field, columns } of fields.values()) {
    const [column] = columns;
    const isRelied = use.around.usages.some(
      ({ isByAgents, readFields }) => isByAgents && readFields.has(`${entity.name}.${field.name}`),
    );
    if (isSettable(column) || field.agentWritable || !isRelied) continue;
    const moving = use.writes.filter(
      (write) => write.isByAgents && write.columns.some(({ name }) => column.generatedFrom.includes(name)),
    );
    yield {
      code: 'writable_anchor',
      field: field.name,
      message: `A rule relies on ${quoted(field.name)}, which is generated from ${column.generatedFrom.map(showName).join(', ')}, and an agent can write there with ${actionsOf(moving).map(quoted).join(' and ')}.`,
      hint: "Leave those columns out of the grant's `fields`, or say why that is safe with `agent_writable`.",
      actions: actionsOf(moving),
    };
  }
}
