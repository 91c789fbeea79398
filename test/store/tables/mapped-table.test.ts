import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { unfitValue } from '../../../src/core/values/value.js';
import { readCatalog } from '../../../src/store/tables/catalog.js';
import { castSql } from '../../../src/store/tables/column-values.js';
import { resolveMapping } from '../../../src/store/tables/mapping.js';
import { createTestDatabase } from '../../support/database.js';

let client;
let made = 0;

beforeAll(async () => {
  client = new pg.Client({ connectionString: (await createTestDatabase()).url });
  await client.connect();
  await client.query(`
    CREATE EXTENSION citext;
    CREATE TYPE mood AS ENUM ('calm', 'cross', 'new');
    CREATE DOMAIN feeling AS mood;
    CREATE DOMAIN cents AS numeric(12, 2) NOT NULL DEFAULT 0;
    CREATE DOMAIN price AS cents CHECK (VALUE >= 0);
    SET timezone = 'Asia/Kolkata'; SET datestyle = 'German'; SET search_path = pg_catalog`);
});
afterAll(() => client.end());

const rows = async (text, values?) => (await client.query(text, values)).rows;

/** A new table, mapped as the entity `thing`. */
async function mapped(columns, fields = '{}') {
  const name = `Thing ${++made}`;
  await client.query(`CREATE TABLE public."${name}" (${columns})`);
  const text = `entities: { thing: { table: 'public."${name}"', fields: ${fields} } }`;
  const { contract } = compileContract([{ path: 'contract.yaml', text }]);
  const catalog = await readCatalog(client, { tables: [{ schema: 'public', name }] });
  const { tables, problems } = resolveMapping(contract, catalog);
  expect(problems).toEqual([]);
  return tables.get('thing');
}

describe('the catalog', () => {
  it('sees through domains and arrays, and reads keys, triggers and views', async () => {
    await client.query(`
      CREATE SCHEMA shop;
      CREATE TABLE shop.orders (n int GENERATED ALWAYS AS IDENTITY, day date, total public.price, tags varchar(9)[],
        twice numeric(5, -2) GENERATED ALWAYS AS (total * 2) STORED, PRIMARY KEY (n, day)) PARTITION BY RANGE (day);
      CREATE TABLE shop.orders_rest PARTITION OF shop.orders DEFAULT;
      CREATE TABLE shop.lines (id serial PRIMARY KEY, day date, n int,
        CONSTRAINT of_order FOREIGN KEY (day, n) REFERENCES shop.orders (day, n) ON DELETE SET NULL DEFERRABLE);
      CREATE TRIGGER quiet BEFORE UPDATE ON shop.lines FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
      CREATE VIEW shop.totals AS SELECT total FROM shop.orders;
      COMMENT ON COLUMN shop.orders.total IS 'With tax'`);
    const [lines, orders, partition, view] = (await readCatalog(client, { schemas: ['shop'] })).relations;
    expect(orders).toMatchObject({ kind: 'partitioned', primaryKey: ['n', 'day'], hasChildren: false });
    expect(orders.columns).toMatchObject([
      { name: 'n', identity: 'always', hasDefault: true },
      { name: 'day', hasDefault: false },
      {
        comment: 'With tax',
        notNull: true,
        hasDefault: true,
        type: { kind: 'numeric', precision: 12, scale: 2 },
      },
      { notNull: false, type: { kind: 'array', element: { kind: 'text', length: 9 } } },
      { isGenerated: true, type: { precision: 5, scale: -2 } },
    ]);
    expect(orders.indexes).toMatchObject([{ columns: ['n', 'day'], isUnique: true, method: 'btree' }]);
    expect(lines.foreignKeys).toMatchObject([
      {
        columns: ['day', 'n'],
        target: { name: 'orders' },
        onDelete: 'set null',
        isDeferrable: true,
        isEnabled: true,
      },
    ]);
    expect(orders.referencedBy).toEqual(lines.foreignKeys);
    expect(lines.triggers).toMatchObject([{ name: 'quiet', timing: 'before', on: ['update'] }]);
    expect(partition).toMatchObject({ isPartition: true, ancestors: [orders.oid] });
    expect(view).toMatchObject({ kind: 'view', sources: [{ name: 'orders', columns: ['total'] }] });
  });
});

describe('values', () => {
  it.each([
    ['bigint', 'integer', '9223372036854775807'],
    ['numeric', 'decimal', '12345678901234567890.123456789012345678'],
    ['public.price', 'currency', '10.5'],
    ['money', 'currency', '-1234567.89'],
    ['float8', 'decimal', '0.00000001'],
    ['char(5)', 'string', 'ab'],
    ['inet', 'string', '192.0.2.1'],
    ['public.feeling', '{ type: enum, values: [calm, cross] }', 'calm'],
    ['boolean', 'boolean', false],
    ['date', 'date', '2026-02-03'],
    ['timestamp', 'datetime', '2026-02-03T23:30:00.123456000Z'],
    ['timestamptz', 'datetime', '2026-02-03T23:30:00.000000000Z'],
    ['text[]', '{ type: list, items: string }', ['NULL', 'a"b\\', '{,}', '']],
    ['timestamptz[]', '{ type: list, items: datetime }', ['2026-02-03T23:30:00.000000000Z']],
    ['boolean[]', '{ type: list, items: boolean }', [true, false]],
    ['public.feeling[]', '{ type: list, items: string }', []],
    ['jsonb', '{ type: map, items: decimal }', { a: '9007199254740993.000000000000000001' }],
    ['json', '{ type: object, fields: { n: integer, s: string } }', { n: '1', s: '1' }],
  ])('come back from %s as they were written', async (type, field, value) => {
    const table = await mapped(`id serial PRIMARY KEY, v ${type}`, `{ v: ${field} }`);
    const [{ column, text }] = table.encode('v', value);
    const insert = `INSERT INTO ${table.sql} AS t (v) VALUES (${castSql(column.type, '$1::text')})`;
    const [{ row }] = await rows(`${insert} RETURNING ${table.rowSql('t')} AS row`, [text]);
    expect(table.decode(row).data).toEqual({ v: value });
  });

  it.each([
    ['numeric', 'currency', `'NaN'`],
    ['numeric', 'decimal', `'Infinity'`],
    ['numeric', 'decimal', '1e60'],
    ['numeric', '{ type: currency, max: 5 }', '6'],
    ['float8', 'decimal', `'-Infinity'`],
    ['timestamptz', 'datetime', `'infinity'`],
    ['timestamp', 'datetime', `'0044-03-15 BC'`],
    ['date', 'date', `'10000-01-01'`],
    ['text', '{ type: string, max_length: 3 }', `repeat('x', 100000)`],
    ['text', 'string', 'NULL'],
    ['public.mood', '{ type: enum, values: [calm, cross], optional: true }', `'new'`],
    ['int[]', '{ type: list, items: integer }', `'{1,NULL}'`],
    ['int[]', '{ type: list, items: integer }', `'{{1},{2}}'`],
    ['json', '{ type: map, items: integer }', `'{"a":1,"a":2}'`],
    ['jsonb', '{ type: object, fields: { a: integer } }', `'{"a":1,"b":2}'`],
  ])('do not fit: %s as %s holding %s', async (type, field, sql) => {
    const table = await mapped(`id serial PRIMARY KEY, v ${type}`, `{ v: ${field} }`);
    const [{ row }] = await rows(
      `INSERT INTO ${table.sql} AS t (v) VALUES (${sql}) RETURNING ${table.rowSql('t')} AS row`,
    );
    expect(table.decode(row).data).toEqual({ v: unfitValue });
  });
});

describe('ids', () => {
  const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
  it.each([
    ['a int', '1', '1', ['01', '+1', '1.0', ' 1', '1e0', '0x1'], ['1.5', 'one', '4294967297', '', '1\0']],
    ['a numeric(6, 2)', '1.5', '1.5', ['1.50', '01.5'], ['NaN', '1e999']],
    ['a uuid', `'${uuid}'`, uuid, [uuid.toUpperCase(), `{${uuid}}`, uuid.replaceAll('-', '')], ['a0ee']],
    ['a public.citext', `'Ann'`, 'Ann', ['ann', 'ANN'], ['Anne']],
    ['a char(5)', `'ab'`, 'ab', ['ab ', 'ab      '], [' ab']],
    ['a varchar(2)', `'ab'`, 'ab', [], ['abc', 'AB']],
    ['a public.mood', `'calm'`, 'calm', [], ['Calm']],
    ['a text, b text', `'x:y', '1:%'`, 'x:y:1%3A%25', ['x:y:1%3a%25', 'x:y:1%3A%'], ['x', 'x:y:1:%']],
    [
      'a int, b timestamptz',
      `7, '2026-01-02T03:04:05Z'`,
      '7:2026-01-02T03%3A04%3A05Z',
      ['7:2026-01-02T04%3A04%3A05+01%3A00'],
      ['7:0000-01-01T00%3A00%3A00Z', '7:today'],
    ],
  ])('of (%s) have one spelling', async (columns, values, id, aliases, strangers) => {
    const table = await mapped(`${columns}, PRIMARY KEY (${columns.includes(', b') ? 'a, b' : 'a'})`);
    await client.query(`INSERT INTO ${table.sql} VALUES (${values})`);
    const find = async (text) => {
      const key = table.keyOf(text);
      const match =
        key &&
        table.matchSql(
          't',
          key.map((_, place) => `$${place + 1}::text`),
        );
      return (
        key && (await rows(`SELECT ${table.idSql('t')} AS id FROM ${table.sql} t WHERE ${match}`, key))[0]?.id
      );
    };
    for (const text of [id, ...aliases]) expect(await find(text), text).toBe(id);
    for (const text of strangers) expect(await find(text), text).toBeUndefined();
  });
});
