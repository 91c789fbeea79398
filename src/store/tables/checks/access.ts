/** Whether the role may do what the contract does, and sees the rows that its rules count on. */
import { isView, type Column } from '../catalog.js';
import { showName, showNames } from '../problem.js';
import { actionsOf, type TableProblem, type TableUse } from './table-use.js';

export function* checkPrivileges(use: TableUse): Generator<TableProblem> {
  const { relation, key, fields, tenant } = use.table;
  const owner = tenant ? [tenant.column] : [];
  const lacks = (what: string, grant: string, actions?: readonly string[]): TableProblem => ({
    code: 'missing_privilege',
    message: `The role ${use.role} may not ${what}.`,
    hint: `Run: GRANT ${grant} TO ${use.role};`,
    actions,
  });
  if (!relation.may.useSchema) {
    const schema = showName(relation.schema);
    yield lacks(`use the schema ${schema}`, `USAGE ON SCHEMA ${schema}`);
  }
  const named = [...key, ...owner, ...[...fields.values()].flatMap(({ columns }) => columns)];
  const unreadable = denied(named, 'select');
  if (unreadable) yield lacks(`read ${unreadable} of ${use.name}`, `SELECT (${unreadable}) ON ${use.name}`);
  if (isView(relation)) return;

  const [creates, updates, deletes] = [use.writing('create'), use.writing('update'), use.writing('delete')];
  const newKey = creates.length > 0 ? [...key.filter(({ hasDefault }) => !hasDefault), ...owner] : [];
  const uninsertable = denied(
    [...newKey, ...creates.flatMap(({ columns }) => columns)].filter(isSettable),
    'insert',
  );
  if (uninsertable)
    yield lacks(
      `insert ${uninsertable} of ${use.name}`,
      `INSERT (${uninsertable}) ON ${use.name}`,
      actionsOf(creates),
    );
  for (const sequence of new Set(relation.columns.flatMap(({ deniedSequences }) => deniedSequences)))
    yield lacks(`use the sequence ${sequence}`, `USAGE ON SEQUENCE ${sequence}`, actionsOf(creates));
  if (!relation.may.delete)
    yield lacks(`delete from ${use.name}`, `DELETE ON ${use.name}`, actionsOf(deletes));

  const unchangeable = denied(updates.flatMap(({ columns }) => columns).filter(isSettable), 'update');
  if (unchangeable) {
    const concerned = updates.filter(({ columns }) => denied(columns.filter(isSettable), 'update'));
    const actions = relation.may.lock ? actionsOf(concerned) : use.actionsThat('reads');
    yield lacks(`update ${unchangeable} of ${use.name}`, `UPDATE (${unchangeable}) ON ${use.name}`, actions);
  } else if (!relation.may.lock) {
    const what = `lock rows of ${use.name}, for which PostgreSQL asks for the right to update one column`;
    yield lacks(what, `UPDATE (${showNames(key.slice(0, 1))}) ON ${use.name}`, use.actionsThat('reads'));
  }
}

export function* checkRowSecurity(use: TableUse): Generator<TableProblem> {
  const { relation } = use.table;
  const { fromReads, fromLocks, allFromLocks } = relation.hidesRows;
  const table = isView(relation) ? 'the table behind it' : use.name;
  if (fromReads || fromLocks) {
    yield {
      code: 'hidden_rows',
      message: `Row-level security may hide rows of ${use.name} from ${use.role}, and a total, a rule that asks for a row to be absent, or a delete relies on seeing all of them.`,
      hint: `Run: CREATE POLICY countersign ON ${table} TO ${use.role} USING (true); No restrictive policy may apply to the role.`,
      actions: use.actionsThat('counted'),
    };
  }
  if (allFromLocks) {
    yield {
      code: 'hidden_rows',
      message: `No policy lets ${use.role} lock a row of ${use.name}, so no decision would find one.`,
      hint: `Run: CREATE POLICY countersign_locks ON ${table} FOR UPDATE TO ${use.role} USING (true);`,
      actions: use.actionsThat('reads'),
    };
  }
}

export function isSettable({ isGenerated, identity }: Column): boolean {
  return !isGenerated && identity !== 'always';
}

/** The names of those that the role lacks the privilege on, for a message. Empty if there are none. */
function denied(columns: readonly Column[], privilege: keyof Column['may']): string {
  return showNames([...new Set(columns)].filter(({ may }) => !may[privilege]));
}
