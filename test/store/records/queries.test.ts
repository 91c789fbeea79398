import { afterAll, describe, expect, it, vi } from 'vitest';
import pg from 'pg';
import { scansOf } from '../../../bench/query-plan.js';
import { termsOf } from '../../../src/core/decision/state/term.js';
import { compile } from '../../support/sandbox.js';
import { startBeside } from '../tables/application.js';

const contractOf = (table) => `
roles:
  bot:
    kind: agent
    grants: { flight.read: '!record.secret', departure.read: true, find: true, priced: true, latest: true, cheapest: true, by_name: true }
entities:
  flight:
    ${table('flights')}
    fields: { origin: string, secret: boolean }
  departure:
    ${table('departures')}
    fields: { flight: { type: reference, entity: flight }, day: date, price: decimal }
queries:
  find:
    input: { origins: { type: list, items: string }, day: date }
    from: departure
    where: record.flight.origin in origins && record.day == day
    order: [price desc, id]
    fields: [price, flight.origin]
  priced:
    input: { least: decimal, most: decimal }
    from: departure
    where: record.price > least && record.price <= most
    order: [flight.origin desc, id]
    limit: 500
  latest: { from: departure, order: [day desc, price, id], limit: 5 }
  cheapest:
    input: { origins: { type: list, items: string } }
    from: departure
    where: record.flight.origin in origins
    order: price
    limit: 5
  by_name:
    input: { least: decimal }
    from: departure
    where: record.price >= least
    order: id desc
    limit: 3
`;
const schema = `CREATE TABLE flights (id text PRIMARY KEY, origin text NOT NULL, secret boolean NOT NULL);
  CREATE TABLE departures (id text PRIMARY KEY, flight text NOT NULL REFERENCES flights, day date NOT NULL, price numeric NOT NULL);
  CREATE INDEX ON flights (origin); CREATE INDEX ON departures (flight); CREATE INDEX ON departures (day);`;
const [ownText, tablesText] = [contractOf(() => ''), contractOf((name) => `table: ${name}`)];

const flights = Array.from({ length: 300 }, (_, n) => ({
  id: `f${n}`,
  origin: `A${n % 20}`,
  secret: n % 7 === 0,
}));
// Every price differs. They run from below zero to four digits, with none, one or two decimal places.
const departures = Array.from({ length: 9000 }, (_, n) => ({
  id: `d${n}`,
  flight: `f${n % 300}`,
  day: `2030-05-${String(1 + Math.floor(n / 300)).padStart(2, '0')}`,
  price: String(((n * 7919) % 9000) / 4 - 200),
}));

const [own, tables] = [
  await startBeside('', ownText),
  await startBeside(`${schema} CREATE INDEX ON departures (price)`, tablesText),
];
afterAll(() => Promise.all([own.close(), tables.close()]));
const insert = (app, table, rows) =>
  app.sql(`INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`, [
    JSON.stringify(rows),
  ]);
for (const [entity, rows] of [
  ['flight', flights],
  ['departure', departures],
]) {
  const declared = compile(ownText).entities.get(entity);
  await insert(tables, `${entity}s`, rows);
  await own.sql(
    `INSERT INTO countersign.records (entity, id, version, data) SELECT $1, item ->> 'id', 1, item - 'id' FROM jsonb_array_elements($2) item`,
    [entity, JSON.stringify(rows)],
  );
  await insert(
    own,
    'countersign.record_terms',
    rows.flatMap((row) => termsOf(declared, row).map((term) => ({ term, id: row.id }))),
  );
}
for (const app of [own, tables]) await app.sql('ANALYZE');

const originOf = ({ flight }) => flights.find(({ id, secret }) => id === flight && !secret)?.origin;
const byText = (a, b) => (a < b ? -1 : Number(a > b));
const byPrice = (a, b) => a.price - b.price;
const idsOf = (rows) => rows.map(({ id }) => id);

describe.each([
  ['own records', own],
  ["an application's tables", tables],
])('among 9,000 of %s', (_, { service }) => {
  /** The answer, and how many rows PostgreSQL read for it. */
  async function run(name, input) {
    const spy = vi.spyOn(pg.Pool.prototype, 'query');
    const { body } = await service.call(service.token('ann', 'bot'), 'POST', `/v1/queries/${name}`, {
      input,
    });
    const sent = spy.mock.calls.map(([statement], at) => ({ statement, pool: spy.mock.contexts[at] }));
    spy.mockRestore();
    let read = 0;
    for (const { statement, pool } of sent.filter(({ statement }) => / page /.test(statement.text))) {
      const { rows } = await pool.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${statement.text}`, statement.values);
      for (const scan of scansOf(rows[0]['QUERY PLAN'][0].Plan)) read += scan.read;
    }
    expect(read).toBeGreaterThan(0);
    return { ...body, read };
  }

  it("finds a departure by its flight's origin and its date, on an index", async () => {
    const { items, has_more, read } = await run('find', { origins: ['A3'], day: '2030-05-20' });
    const expected = departures
      .filter((each) => each.day === '2030-05-20' && originOf(each) === 'A3')
      .sort((a, b) => byPrice(b, a));
    expect(expected).toHaveLength(13);
    expect(items).toEqual(
      expected.map(({ id, price }) =>
        expect.objectContaining({ id, data: { price, 'flight.origin': 'A3' } }),
      ),
    );
    expect(has_more).toBe(false);
    expect(read).toBeLessThan(1200);
  });

  it.each([
    ['-10.25', '10'],
    ['99', '100.5'],
    ['-100.5', '-99'],
  ])('finds the prices above %s and up to %s', async (least, most) => {
    const { items, read } = await run('priced', { least, most });
    const expected = departures
      .filter(({ price }) => Number(price) > Number(least) && Number(price) <= Number(most))
      .sort((a, b) => byText(originOf(b) ?? '', originOf(a) ?? '') || byText(a.id, b.id));
    expect(idsOf(items)).toEqual(idsOf(expected));
    expect(read).toBeLessThan(600);
  });

  it('walks an index for the first few, and as far as they tie', async () => {
    const { items, has_more, read } = await run('latest', {});
    expect(idsOf(items)).toEqual(idsOf(departures.slice(-300).sort(byPrice).slice(0, 5)));
    expect(has_more).toBe(true);
    expect(read).toBeLessThan(3000);
  });

  it('gives the true first page of thousands of matches', async () => {
    const origins = ['A1', 'A2', 'A3', 'A4', 'A5'];
    const cheapest = departures.filter((each) => origins.includes(originOf(each))).sort(byPrice);
    expect(idsOf((await run('cheapest', { origins })).items)).toEqual(idsOf(cheapest.slice(0, 5)));
    const dear = idsOf(departures.filter(({ price }) => price >= 1500))
      .sort()
      .reverse();
    expect(idsOf((await run('by_name', { least: 1500 })).items)).toEqual(dear.slice(0, 3));
  });
});

it('refuses tables that lack an index for a query, and asks for just that one', async () => {
  const error = await startBeside(schema, tablesText).catch((thrown) => thrown);
  expect(error.message.match(/CREATE INDEX.*/g)).toEqual(
    Array(2).fill('CREATE INDEX CONCURRENTLY ON public.departures (price);'),
  );
});

it('refuses to run a query whose index has been dropped', async () => {
  const { service, sql } = tables;
  await sql('DROP INDEX departures_price_idx');
  const run = (name, input) =>
    service.call(service.token('ann', 'bot'), 'POST', `/v1/queries/${name}`, { input });
  await vi.waitFor(
    async () => expect((await run('by_name', { least: 1 })).body.code).toBe('table_drifted'),
    10_000,
  );
  expect((await run('latest', {})).status).toBe(200);
});
