import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fillLog } from '../../../../bench/audit-queries-fill.js';
import { scansOf } from '../../../../bench/query-plan.js';
import { exportDenials } from '../../../../src/server/api/audit/denial-export.js';
import { DenialLog } from '../../../../src/server/api/audit/denial-log.js';
import { countsQuery, denialsQuery } from '../../../../src/server/api/audit/denials.schemas.js';
import { dimensions, intervals } from '../../../../src/core/log/denial-report.js';
import { Cursors } from '../../../../src/server/platform/page.js';
import { History } from '../../../../src/server/api/audit/history.js';
import { Dice } from '../../../../src/cli/commands/demo/traffic/world.js';
import { intervalMs, tallyStep } from '../../../../src/store/denials/tallies.js';
import { openDatabase } from '../../../../src/store/postgres/database.js';
import { createTestDatabase } from '../../../support/database.js';
import { DenialStore } from '../../../../src/store/denials/denial-store.js';
import { LogStore } from '../../../../src/store/log/log-store.js';
import { parseQuery } from '../../../../src/server/platform/schema.js';

const entries = 12_000;
let database;
let all;

beforeAll(async () => {
  database = await openDatabase(await createTestDatabase());
  await fillLog((text) => database.pool.query(text), entries);
  await database.pool.query('ANALYZE');
  all = (await database.pool.query('SELECT * FROM denials ORDER BY position DESC, ordinal DESC')).rows;
}, 60_000);
afterAll(() => database.close());

/** Filters that some row meets, or that mix two rows', over a span whose ends are rows' own times. */
function anyQuery(dice) {
  const [row, another] = [dice.pick(all), dice.pick(all)];
  const query = {};
  for (let filters = dice.between(0, 3); filters > 0; filters--) {
    const name = dice.pick(dimensions);
    query[name] = dice.pick([row, row, row, another])[name] ?? 'none';
  }
  const [from, to] = [row.at.toISOString(), another.at.toISOString()].sort();
  return { ...query, ...dice.pick([{}, { from }, { to }, { from, to }]) };
}

const matching = ({ from = '0', to = '9', ...equal }) =>
  all
    .filter((row) => Object.entries(equal).every(([name, value]) => row[name] === value))
    .filter(({ at }) => at.toISOString() >= from && at.toISOString() <= to);

function naiveCounts(rows, by, interval, top) {
  const sums = new Map();
  for (const row of rows) sums.set(row[by], (sums.get(row[by]) ?? 0) + 1);
  const keys = [...sums.keys()]
    .sort((a, b) => sums.get(b) - sums.get(a) || ((a ?? '~') < (b ?? '~') ? -1 : 1))
    .slice(0, top);
  const buckets = new Map();
  for (const row of rows.toReversed()) {
    const at = new Date(row.at - (row.at % intervalMs[interval])).toISOString();
    const bucket = buckets.get(at) ?? { at, total: 0, counts: {} };
    const key = keys.includes(row[by]) ? (row[by] ?? 'none') : 'other';
    bucket.total += 1;
    bucket.counts[key] = (bucket.counts[key] ?? 0) + 1;
    buckets.set(at, bucket);
  }
  const totals = keys.map((key) => ({ key: key ?? 'none', count: sums.get(key) }));
  const others = rows.filter((row) => !keys.includes(row[by])).length;
  return {
    by,
    interval,
    buckets: [...buckets.values()],
    totals: others ? [...totals, { key: 'other', count: others }] : totals,
  };
}

const dice = new Dice();

test.each([
  ['none', 0, 8],
  ['part', 1, 20],
  ['all', 2, 30],
])(
  'with %s of the log tallied, counts and pages are those of the rows themselves',
  async (part, steps, cases) => {
    // Replicas may try at once.
    for (let step = 0; step < steps; step++)
      await Promise.all(
        Array.from({ length: part === 'all' ? 2 : 1 }, () => new DenialStore(database).tallyNext()),
      );
    await database.pool.query('ANALYZE denial_tallies');
    for (let round = 0; round < cases; round++) {
      const query = anyQuery(dice);
      const [by, interval] = [dice.pick([...dimensions, 'actor', 'actor']), dice.pick(intervals)];
      const counted =
        interval === 'minute'
          ? { ...query, from: '2026-03-15T10:00:00.001Z', to: '2026-03-16T00:07:31.000Z' }
          : query;
      const counts = await new DenialLog(new DenialStore(database), new Cursors()).count(
        parseQuery(countsQuery, { ...counted, by, interval, top: '3' }),
      );
      expect(counts, JSON.stringify(counted)).toEqual(naiveCounts(matching(counted), by, interval, 3));

      const limit = dice.pick([1, 7, 100]);
      const found = [];
      for (let page = 0, paging = {}; page < 3 && paging.cursor !== null; page++) {
        const { items, next_cursor } = await new DenialLog(new DenialStore(database), new Cursors()).find(
          parseQuery(denialsQuery, { ...query, ...paging, limit: String(limit) }),
        );
        found.push(...items);
        paging = { cursor: next_cursor };
      }
      const names = (rows) => rows.map(({ decision, rule }) => `${decision} ${rule}`);
      expect(names(found), JSON.stringify(query)).toEqual(names(matching(query).slice(0, 3 * limit)));
    }
  },
  60_000,
);

/** How many rows of each table the plans of a question's statements read. */
async function rowsRead(ask) {
  const read = { denials: 0, denial_tallies: 0, past_changes: 0, records: 0, log_rows: 0 };
  async function query(statement, parameters) {
    const { text = statement, values = parameters } = typeof statement === 'string' ? {} : statement;
    const { rows } = await database.pool.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values);
    for (const scan of scansOf(rows[0]['QUERY PLAN'][0].Plan))
      if (scan.table in read) read[scan.table] += scan.read;
    return database.pool.query(text, values);
  }
  await ask({ auditPool: { query }, prisma: database.prisma });
  return read;
}

test.each([
  [{}, 110],
  [{ effect: 'freeze' }, 10],
  [{ stage: 'authz', field: 'amount' }, 0],
  [{ stage: 'check', field: 'memo', agent: 'agent3' }, 300],
  [{ stage: 'shape' }, 350],
  [{ actor: 'user0@example.com', rule: 'grant' }, 100],
])('a page for %j reads few denial rows', async (query, most) => {
  const read = await rowsRead((spy) =>
    new DenialLog(new DenialStore(spy), new Cursors()).find(parseQuery(denialsQuery, query)),
  );
  expect(read.denials).toBeLessThanOrEqual(most);
});

test.each([
  [{ by: 'rule', interval: 'day' }, 2],
  [{ by: 'actor', interval: 'hour' }, 2],
  [{ by: 'stage', interval: 'day', from: '2026-03-16T00:04:30Z' }, 200],
])('counts for %j read denial rows only at the ends of their span', async (query, most) => {
  const read = await rowsRead((spy) =>
    new DenialLog(new DenialStore(spy), new Cursors()).count(parseQuery(countsQuery, query)),
  );
  expect(read.denials).toBeLessThanOrEqual(most);
  expect(read.denial_tallies).toBeGreaterThan(0);
});

test('counts by actor read fewer tallies than there are days of actors', async () => {
  const actorDays = new Set(all.map(({ actor, at }) => `${actor} ${at.toISOString().slice(0, 10)}`));
  const read = await rowsRead((spy) =>
    new DenialLog(new DenialStore(spy), new Cursors()).count(
      parseQuery(countsQuery, { by: 'actor', interval: 'day' }),
    ),
  );
  expect(read.denial_tallies).toBeLessThan(actorDays.size);
});

test("a page of a record's decisions reads one entry for each", async () => {
  const read = await rowsRead((spy) =>
    new History(new LogStore(spy), { active: () => ({ entities: new Map() }) }, new Cursors()).ofRecord(
      'payment',
      'hot',
      { limit: 10 },
    ),
  );
  expect(read.log_rows).toBe(11);
  expect(read.past_changes).toBeGreaterThanOrEqual(11);
  expect(read.past_changes + read.records).toBeLessThan(200);
});

test('an export that nobody reads holds no connection, reads no further, and is whole when read', async () => {
  const log = new DenialLog(new DenialStore(database), new Cursors());
  let pages = 0;
  async function* counted(filter) {
    for await (const page of log.pages(filter)) {
      pages += 1;
      yield page;
    }
  }
  const { body } = await exportDenials({ pages: counted }, { format: 'jsonl', equal: { effect: 'deny' } });
  await new Promise((resolve) => body.once('readable', resolve));
  await database.auditPool.query('SELECT pg_sleep(0.3)');
  expect(pages).toBeLessThanOrEqual(2);
  expect(database.auditPool.idleCount).toBe(database.auditPool.totalCount);
  const lines = Buffer.concat(await body.toArray())
    .toString()
    .trimEnd()
    .split('\n');
  expect(lines.map((line) => JSON.parse(line).decision)).toEqual(
    matching({ effect: 'deny' }).map(({ decision }) => decision),
  );
});

test('only the burst and the hour that is not over keep tallies by the minute, after the migration too', async () => {
  const rowsOf = async (text) => (await database.pool.query(text)).rows;
  const hours = await rowsOf(`SELECT series, date_trunc('hour', at) AS hour
    FROM denial_tallies WHERE series LIKE '%/minute' AND at < (SELECT date_trunc('hour', max(at)) FROM denials)
    GROUP BY 1, 2 ORDER BY 1, 2`);
  const burst = new Date('2026-03-16T00:00:00Z');
  expect(hours).toMatchObject([
    { series: 'all/minute', hour: burst },
    { series: 'kinds/minute', hour: burst },
  ]);

  const everything = 'SELECT * FROM denial_tallies ORDER BY series, at, key';
  const kept = await rowsOf(everything);
  await database.pool.query('UPDATE tally_cursor SET position = 0; DELETE FROM denial_tallies');
  while ((await tallyStep(database.pool)).behind);
  expect((await rowsOf(everything)).length).toBeGreaterThan(kept.length);
  const migration = new URL('../../../../prisma/migrations/007.do.tallies.sql', import.meta.url);
  await database.pool.query(await readFile(migration, 'utf8'));
  expect(JSON.stringify(await rowsOf(everything)) === JSON.stringify(kept)).toBe(true);
}, 60_000);
