import type { QueryConfig } from 'pg';
import { selectFirst } from '../postgres/citus.js';
import { logSizeSql } from '../postgres/log-head.js';
import { storeOnce } from './first-versions.js';
import { asArrays, asJson, asOneRow, type Row, type RowSource } from './row-sources.js';

const recordColumns = { entity: 'text', id: 'text', version: 'int', data: 'jsonb' } as const;
const versionColumns = {
  position: 'bigint',
  ordinal: 'int',
  decision: 'uuid',
  at: 'timestamptz',
  ...recordColumns,
} as const;

const busyTables: Readonly<Record<string, RowSource | undefined>> = {
  log_rows: asArrays({
    position: 'bigint',
    decision: 'uuid',
    text: 'text',
    hashes: 'bytea',
    templates: 'text',
    bytes: 'bytea',
    at: 'timestamptz',
    caller: 'bigint',
  }),
  leaf_templates: asArrays({ id: 'text', text: 'text' }),
  kept_requests: asArrays({ position: 'bigint', at: 'timestamptz', sealed: 'text', later: 'int[]' }),
  records: asArrays(recordColumns),
  past_changes: asArrays({ ...versionColumns, operation: 'text', before: 'jsonb', restores: 'uuid' }),
  idempotency_keys: asArrays({ key: 'text', payload: 'text', decision: 'uuid', expires_at: 'timestamptz' }),
};

interface PartSpec {
  readonly source: RowSource;
  /** `rows` is SQL for a `FROM` clause. */
  readonly sql: (rows: string) => string;
}

const sourceOf = (table: string): RowSource => busyTables[table] ?? asJson(table);

function insert(table: string, conflict = '', source = sourceOf(table)): PartSpec {
  const columns = source.columns ? `(${source.columns})` : '';
  return {
    source,
    sql: (rows) => `INSERT INTO ${table} ${columns} SELECT * FROM ${rows} AS given ${conflict}`,
  };
}

const remove = (table: string, keys: readonly string[]): PartSpec => ({
  source: asJson(table),
  sql: (rows) => `DELETE FROM ${table} USING ${rows} AS gone
   WHERE ${keys.map((key) => `${table}.${key} = gone.${key}`).join(' AND ')}`,
});

/** `rows` is the parameter that holds them, as JSON. */
export const updateSql = (table: string, key: string, columns: string) => (rows: string) =>
  update(table, key, columns).sql(`json_populate_recordset(NULL::${table}, ${rows})`);

/** What an attempt at a call changes. */
export const callLifeColumns =
  'state, cause, attempts, attempts_left, due_at, lease, lease_until, doubted_at';

const update = (table: string, key: string, columns: string): PartSpec => ({
  source: asJson(table),
  sql: (rows) => `UPDATE ${table} SET (${columns}) = (${columns.replace(/\w+/g, 'given.$&')})
   FROM ${rows} AS given WHERE ${table}.${key} = given.${key}`,
});

const upsert = (table: string, keys: readonly string[], columns: readonly string[]): PartSpec =>
  insert(
    table,
    `ON CONFLICT (${keys.join()}) DO UPDATE SET ${columns.map((each) => `${each} = excluded.${each}`).join()}`,
  );

const isCaller = (row: string): string =>
  `(callers.actor, callers.agent, callers.kind) IS NOT DISTINCT FROM (${row}.actor, ${row}.agent, ${row}.kind)`;

// Rows are objects keyed by column. They run as one statement, so no two may touch the same row.
const parts = {
  head: {
    source: asOneRow({
      size: 'bigint',
      frontier: 'bytea',
      at: 'timestamptz',
      contract_id: 'text',
      stamps: 'jsonb',
    }),
    sql: (
      rows: string,
    ) => `UPDATE log_head SET (size, frontier, at, contract_id, stamps) = (SELECT * FROM ${rows} AS given)
      WHERE size = ${logSizeSql}`,
  },
  entries: insert('log_rows'),
  // If another text has its id, the entries would not read back as they were hashed, so the insert fails.
  templates: insert(
    'leaf_templates',
    `WHERE (SELECT text = given.text FROM leaf_templates WHERE id = given.id) IS NOT true AND ${selectFirst}`,
  ),
  denials: insert('denials'),
  refusedValues: insert('refused_values'),
  changes: insert('past_changes'),
  // Most are known already, and an update that changed nothing would still lock the row.
  // If another caller has its id, `kind` becomes null, which fails the insert.
  callers: insert(
    'callers',
    `WHERE (SELECT ${isCaller('given')} AND (given.user_name IS NULL OR user_name = given.user_name)
       FROM callers WHERE id = given.id) IS NOT true AND ${selectFirst}
     ON CONFLICT (id) DO UPDATE SET user_name = excluded.user_name, kind = CASE WHEN ${isCaller('excluded')} THEN excluded.kind END`,
  ),
  undos: upsert('undos', ['decision'], ['last', 'is_undone']),
  requests: insert('kept_requests'),
  goneRequests: {
    source: asJson('log_rows'),
    sql: (rows: string) => `DELETE FROM kept_requests USING ${rows} AS gone JOIN log_rows USING (decision)
      WHERE kept_requests.position = log_rows.position`,
  },
  newRecords: insert('records', '', asArrays(versionColumns)),
  changedRecords: upsert('records', ['entity', 'id'], ['version', 'data']),
  goneRecords: remove('records', ['entity', 'id']),
  newTerms: insert('record_terms'),
  goneTerms: remove('record_terms', ['term', 'id']),
  totals: upsert('totals', ['key'], ['amount']),
  rowNotes: upsert('row_notes', ['key'], ['version', 'origins']),
  goneRowNotes: remove('row_notes', ['key']),
  // A new row's `kept` is the amount before the write. Of that, only what was not yet counted is added.
  rowDraws: insert(
    'row_draws',
    `ON CONFLICT (total, source, id) DO UPDATE
     SET counted = excluded.counted, kept = row_draws.kept + greatest(excluded.kept - row_draws.counted, 0)`,
  ),
  newReadings: insert('meter_readings'),
  changedReadings: upsert('meter_readings', ['meter', 'at'], ['total']),
  freezes: upsert('freezes', ['id'], ['at', 'decision', 'rule', 'by']),
  goneFreezes: remove('freezes', ['id']),
  held: upsert('held', ['id'], ['approvers', 'sealed']),
  goneHeld: remove('held', ['id']),
  baselines: upsert('import_baselines', ['key'], ['sealed']),
  goneBaselines: remove('import_baselines', ['key']),
  rejections: insert('rejections'),
  erasures: insert('erasures'),
  prunings: insert('prunings'),
  newIdempotency: insert('idempotency_keys'),
  idempotency: upsert('idempotency_keys', ['key'], ['payload', 'decision', 'expires_at']),
  conversationEntries: insert('conversation_entries'),
  contracts: insert('contracts', 'ON CONFLICT DO NOTHING'),
  newCalls: insert('calls'),
  changedCalls: update('calls', 'id', `${callLifeColumns}, args, response`),
  newSubjects: insert('call_subjects'),
  endedSubjects: update('call_subjects', 'call', 'ended, ended_at'),
  goneSubjects: remove('call_subjects', ['call']),
  newDraws: insert('call_draws'),
  goneDraws: remove('call_draws', ['decision']),
};

type Part = keyof typeof parts;

const partNames = Object.keys(parts) as Part[];
const texts = new Map<string, string>();

/** Everything that one transaction writes. */
export class Commit {
  readonly #rows = new Map<Part, object[]>();

  add(part: Part, row: object): void {
    const rows = this.#rows.get(part);
    if (rows) rows.push(row);
    else this.#rows.set(part, [row]);
  }

  get isEmpty(): boolean {
    return this.#rows.size === 0;
  }

  has(part: Part): boolean {
    return this.#rows.has(part);
  }

  /** Takes out the rows so far. It names only their tables, since PostgreSQL opens every table and index that a statement names. */
  statement(): QueryConfig {
    this.#storeOnce();
    const used = partNames.filter((part) => this.#rows.has(part));
    const name = `write ${used.reduce((bits, part) => bits + 2 ** partNames.indexOf(part), 0)}`;
    const text = texts.get(name) ?? textOf(used);
    texts.set(name, text);
    const values = used.flatMap((part) => parts[part].source.values(this.#rows.get(part) as Row[]));
    this.#rows.clear();
    return { name, text, values };
  }

  #storeOnce(): void {
    const [created, changes] = [this.#rows.get('newRecords'), this.#rows.get('changes')];
    if (!created || !changes) return;
    const [records, past] = storeOnce(created as Row[], changes as Row[]);
    this.#rows.set('newRecords', records);
    if (past.length > 0) this.#rows.set('changes', past);
    else this.#rows.delete('changes');
  }
}

function textOf(used: readonly Part[]): string {
  let first = 1;
  const writes = used.map((part) => {
    const { source, sql } = parts[part];
    const rows = source.sql(first);
    first += source.parameterCount;
    return `"write ${part}" AS (${sql(rows)})`;
  });
  return `WITH ${writes.join(', ')} SELECT`;
}
