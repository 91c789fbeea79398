import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { scansOf } from '../../../bench/query-plan.js';
import { intersect, scopeOf } from '../../../src/core/decision/state/scope.js';
import { changeQuery, horizonQuery, maxPageEntries } from '../../../src/store/records/change-store.js';
import { filterScope } from '../../../src/server/api/records/filters.js';
import { versionsSql } from '../../../src/store/records/record-history.js';
import { recordQuery } from '../../../src/store/records/record-query.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { createTestDatabase } from '../../support/database.js';
import { readerOf } from '../../server/api/records/reader.js';

const now = '2030-01-01T00:00:00.000000000Z';
const recordCount = 40_000;
const limit = 501;

let database;
beforeAll(async () => {
  database = await openDatabase(await createTestDatabase());
  // `big` owns one record in ten. Every other owner has 80, as does every folder. A third of the first versions
  // have left `records`, and the log ends with 2,000 versions of `hot`.
  await database.pool.query(`
    ALTER TABLE records SET (autovacuum_enabled = false);
    ALTER TABLE record_terms SET (autovacuum_enabled = false);
    ALTER TABLE past_changes SET (autovacuum_enabled = false);
    INSERT INTO records (position, ordinal, decision, at, entity, id, version, data)
    SELECT n, 0, gen_random_uuid(), now(), 'item', md5(n::text), 1, jsonb_build_object(
      'owner', CASE WHEN n % 10 = 0 THEN 'big' ELSE 'user' || n % 500 END, 'folder', 'f' || n % 500, 'amount', '5')
    FROM generate_series(1, ${recordCount}) n;
    INSERT INTO record_terms SELECT 'item.' || field || '=' || (data ->> field), id
    FROM records, unnest(ARRAY['owner', 'folder']) field;
    UPDATE records SET position = NULL WHERE position % 3 = 0;
    INSERT INTO past_changes (position, ordinal, decision, at, operation, entity, id, version, data)
    SELECT ${recordCount} + n, 0, gen_random_uuid(), now(), 'update', 'item', 'hot', n, '{"owner": "big"}'
    FROM generate_series(1, 2000) n`);
});
afterAll(() => database.close());

function explain(condition, user, { after, ...filters } = {}) {
  const { actor, entity } = readerOf([condition], user);
  const scope = intersect([
    scopeOf(actor, 'item', now),
    filterScope(entity, new Map(Object.entries(filters))),
  ]);
  return costOf(recordQuery(entity, scope, { after, limit }));
}

async function costOf({ text, values }) {
  const { rows } = await database.pool.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values);
  const [{ Plan: plan }] = rows[0]['QUERY PLAN'];
  return { returned: plan['Actual Rows'], read: scansOf(plan).reduce((sum, { read }) => sum + read, 0) };
}

describe.each([
  ['before the tables have statistics', 'SELECT'],
  ['with statistics', 'ANALYZE'],
  ['after a vacuum', 'VACUUM ANALYZE'],
])('%s', (_, maintenance) => {
  beforeAll(() => database.pool.query(maintenance));

  const mine = 'record.owner == actor.id';
  test.each([
    ['a small owner', mine, 'user7', {}, 80, 1],
    ['a large owner', mine, 'big', {}, limit, 1],
    ['a later page of a large owner', mine, 'big', { after: 'c' }, limit, 1],
    ['an owner of nothing', mine, 'nobody', {}, 0, 1],
    ['a scope with a further condition', `record.amount < 9 && ${mine}`, 'big', {}, limit, 1],
    ['a list of owners', "record.owner in ['big', 'user7', 'user8']", 'alice', {}, limit, 3],
    ['owners or ids', `${mine} || record.id == 'none'`, 'big', {}, limit, 2],
    ['a filter on a reference', 'true', 'alice', { folder: 'f7' }, 80, 1],
    ["a filter on a reference in a large owner's scope", mine, 'big', { folder: 'f10' }, 80, 1],
    ['a filter on the id', mine, 'big', { id: 'none' }, 0, 1],
    ['no condition', 'true', 'alice', { after: '8' }, limit, 1],
  ])(
    'a page for %s reads a term and a record for each item',
    async (_, condition, user, query, items, keys) => {
      const { returned, read } = await explain(condition, user, query);
      expect(returned).toBe(items);
      expect(read).toBeLessThanOrEqual(2 * limit * keys);
    },
  );

  test.each([
    // Merging the two tables reads one row ahead.
    ['no condition', 'true', 9, limit + 1],
    ['a scope that holds one change in ten', mine, 9, 20 * limit],
    ['a record with a long history', mine, recordCount, 3 * limit],
  ])(
    'a page of changes for %s reads no further than its last item',
    async (_, condition, start, mostRows) => {
      const scopes = new Map([['item', scopeOf(readerOf([condition], 'big').actor, 'item', now)]]);
      const { returned, read } = await costOf(
        changeQuery(scopes, {
          after: { position: String(start), ordinal: 0 },
          until: String(start + maxPageEntries),
          limit,
        }),
      );
      expect(returned).toBe(limit);
      expect(read).toBeLessThanOrEqual(mostRows);
    },
  );

  test('a page of changes for an owner of nothing reads a bounded part of the log', async () => {
    const scopes = new Map([['item', scopeOf(readerOf([mine], 'nobody').actor, 'item', now)]]);
    const after = { position: '9', ordinal: 0 };
    // Both ends of both tables.
    expect((await costOf(horizonQuery(after))).read).toBeLessThanOrEqual(4);
    const [{ until, more }] = (await database.pool.query(horizonQuery(after))).rows;
    expect(more).toBe(true);
    expect(await costOf(changeQuery(scopes, { after, until, limit }))).toEqual({
      returned: 0,
      read: maxPageEntries,
    });
  });

  test.each([
    ['DESC', 'hot', 5, 5],
    ['ASC', 'hot', 1, 1],
    ['DESC', createHash('md5').update('1').digest('hex'), 5, 1],
  ] as const)("a record's versions are found by its key: %s, %s", async (order, id, most, count) => {
    const text = `SELECT * FROM ${versionsSql({ entity: "'item'", id: '$1', order, limit: String(most) })} AS found`;
    const { returned, read } = await costOf({ text, values: [id] });
    expect(returned).toBe(count);
    expect(read).toBeLessThanOrEqual(count + 1);
  });
});

test('a scope with no equality reads through the entity', async () => {
  expect(await explain('record.amount > 9', 'alice')).toEqual({ returned: 0, read: recordCount });
});

test('where one record has all the past changes, a page reads none of them for the others', async () => {
  await database.pool.query(`
    SET LOCAL countersign.removing = 'DELETE past_changes';
    DELETE FROM past_changes WHERE id <> 'hot';
    ANALYZE`);
  const scopes = new Map([['item', scopeOf(readerOf(['record.amount < 9'], 'big').actor, 'item', now)]]);
  const { returned, read } = await costOf(changeQuery(scopes, { until: String(maxPageEntries), limit }));
  expect(returned).toBe(limit);
  expect(read).toBeLessThanOrEqual(2 * limit);
});
