import fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { among, inScope } from '../../../src/core/decision/state/scope.js';
import { readCatalog } from '../../../src/store/tables/catalog.js';
import { resolveMapping } from '../../../src/store/tables/mapping.js';
import { listQuery, listRows } from '../../../src/store/tables/table-list.js';
import { createMigratedDatabase } from '../../support/database.js';

const text = `
entities:
  person: { table: people, fields: {} }
  wide: { table: wide, fields: { owner: string } }
  item:
    table: items
    fields:
      name: { type: string, max_length: 4, optional: true }
      code: { type: string, optional: true }
      person: { type: reference, entity: person, optional: true }
      mood: { type: enum, values: [calm, cross], optional: true }
      count: { type: integer, max: 5 }
      price: { type: currency, optional: true }
      cash: { type: currency, optional: true }
      at: { type: datetime, optional: true }
      done: { type: boolean, optional: true }
      extra: { type: decimal, optional: true }`;

const times = [
  '2026-01-01T00:00:00.000000000Z',
  '2026-01-01T00:00:00.000000400Z',
  '2026-01-02T00:00:00.000000000Z',
];
const numbers = ['0', '1', '1.5', '2', '7', '99999999999'];
const probes = {
  id: ['text', ['Ann:1', 'ann:1', 'Ann:01', 'b:c:2', 'nobody']],
  name: ['text', ['ann', 'Ann', 'longer', 'a\0']],
  code: ['text', ['a', 'a ', 'b']],
  person: ['text', ['Ann', 'ANN', 'bob']],
  mood: ['text', ['calm', 'new', 'other']],
  count: ['number', numbers],
  price: ['number', numbers],
  cash: ['number', numbers],
  extra: ['number', numbers],
  at: ['datetime', times],
  done: ['boolean', ['true', 'false']],
};

let database, tables, all;

beforeAll(async () => {
  const pool = new pg.Pool({ connectionString: (await createMigratedDatabase()).url, max: 1 });
  database = { pool, schema: 'countersign' };
  await pool.query(`
    SET search_path = public;
    CREATE EXTENSION citext;
    CREATE TYPE mood AS ENUM ('calm', 'cross', 'new');
    CREATE TABLE people (name citext PRIMARY KEY);
    CREATE TABLE items (shop citext, n int, name citext, code char(3), person citext REFERENCES people, mood mood, count int,
      price numeric, cash money, at timestamp, done boolean, extra jsonb, PRIMARY KEY (shop, n)) PARTITION BY HASH (n);
    CREATE TABLE items_0 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE items_1 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO people VALUES ('Ann'), ('bob'), (''), (repeat('b', 300)), (E'a\\n');
    INSERT INTO items SELECT (ARRAY['Ann', 'b:c', 'Zed'])[1 + n % 3], n / 3, (ARRAY['ann', 'Ann', 'longer'])[n % 4],
      (ARRAY['a', 'b'])[n % 5], (ARRAY['ANN', 'Ann', 'bob'])[n % 7], (enum_range(NULL::mood))[n % 5], nullif(n % 8, 3),
      (ARRAY[1.50, 2, 'NaN'])[n % 4], (ARRAY[1.5, 7])[n % 3], ('{2026-01-01,2026-01-02,infinity}'::timestamp[])[n % 5],
      (ARRAY[true, false])[n % 7], ('{1.50,null,true}'::jsonb[])[n % 4]
    FROM generate_series(0, 41) AS n;
    CREATE TABLE wide (id serial PRIMARY KEY, owner text);
    INSERT INTO wide (owner) SELECT 'u' || n % 500 FROM generate_series(1, 20000) AS n;
    CREATE INDEX by_owner ON wide (owner, id);
    ANALYZE wide;
    SET search_path = countersign`);
  const { contract } = compileContract([{ path: 'contract.yaml', text }]);
  ({ tables } = resolveMapping(contract, await readCatalog(pool, { schemas: ['public'] })));
  const items = tables.get('item');
  const { rows } = await pool.query(
    `SELECT ${items.rowSql('t')} AS texts FROM public.items t ORDER BY shop, n`,
  );
  all = rows.map(({ texts }) => items.decode(texts));
});
afterAll(() => database.pool.end());

async function everyPage(entity, scope, limit) {
  const found = [];
  for (let hasMore = true; hasMore;) {
    const page = await listRows(database, tables.get(entity), scope, { after: found.at(-1)?.id, limit });
    found.push(...page.records);
    ({ hasMore } = page);
  }
  return found;
}

const leaf = fc.constantFrom(...Object.entries(probes)).chain(([field, [domain, values]]) => {
  const column = { field, domain };
  const operator = fc.constantFrom('<', '<=', '>', '>=');
  return fc.oneof(
    fc.boolean().map((negated) => ({ kind: 'present', field, negated })),
    fc.tuple(fc.subarray(values, { minLength: 1 }), fc.boolean()).map((chosen) => among(column, ...chosen)),
    ...(domain === 'number' || domain === 'datetime'
      ? [
          fc
            .tuple(operator, fc.constantFrom(...values))
            .map(([operator, bound]) => ({ kind: 'order', column, operator, bound })),
        ]
      : []),
  );
});
const scopes = fc.oneof(
  leaf,
  fc.record({ kind: fc.constantFrom('all', 'any'), parts: fc.tuple(leaf, leaf) }),
);

it('lists, page by page, exactly the rows that `inScope` admits', async () => {
  expect(all).toHaveLength(42);
  await fc.assert(
    fc.asyncProperty(scopes, fc.constantFrom(7, 50), async (scope, limit) => {
      expect(await everyPage('item', scope, limit)).toEqual(all.filter((record) => inScope(scope, record)));
    }),
    { seed: 14, numRuns: 300 },
  );
});

it('spells a reference as the row that it refers to', () => {
  expect(new Set(all.map(({ data }) => data.person))).toEqual(new Set([undefined, 'Ann', 'bob']));
});

it('passes over rows whose key can be no id', async () => {
  expect((await everyPage('person', true, 1)).map(({ id }) => id)).toEqual(['Ann', 'bob']);
});

it.each([
  ['by_owner', among({ field: 'owner', domain: 'text' }, ['u7'])],
  ['wide_pkey', among({ field: 'id', domain: 'text' }, ['7', '9'])],
  ['wide_pkey', true],
])('reads by the index %s', async (index, scope) => {
  const query = listQuery('countersign', tables.get('wide'), scope, ['5'], 20);
  const plan = JSON.stringify((await database.pool.query(`EXPLAIN ${query.text}`, query.values)).rows);
  expect(plan).toContain(index);
  expect(plan).not.toContain('Seq Scan on wide');
});
