import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { logSizeSql, selectHeadSql } from '../../../src/store/postgres/log-head.js';
import { connectionTo, createMigratedDatabase } from '../../support/database.js';

test('the head is found in a few pages, however many old versions a snapshot keeps', async () => {
  const { url } = await createMigratedDatabase();
  const [dump, writer] = [new pg.Client(connectionTo(url)), new pg.Client(connectionTo(url))];
  for (const client of [dump, writer]) {
    await client.connect();
    onTestFinished(() => client.end());
  }
  await dump.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
  const grow = `UPDATE log_head SET size = size + 1, frontier = repeat('x', 512)::bytea WHERE size = ${logSizeSql}`;
  await writer.query(`DO $$ BEGIN FOR n IN 1..2000 LOOP ${grow}; COMMIT; END LOOP; END $$`);
  await writer.query('ANALYZE log_head');

  async function planOf(sql) {
    const { rows } = await writer.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${sql}`);
    const [{ Plan }] = rows[0]['QUERY PLAN'];
    return Plan;
  }
  const pagesRead = (plan) => plan['Shared Hit Blocks'] + plan['Shared Read Blocks'];
  expect(pagesRead(await planOf('TABLE log_head'))).toBeGreaterThan(100);
  for (const sql of [selectHeadSql, `${selectHeadSql} FOR UPDATE`, `SELECT ${logSizeSql}`, grow]) {
    const plan = await planOf(sql);
    expect.soft(pagesRead(plan), `${sql}: ${JSON.stringify(plan)}`).toBeLessThan(30);
  }
  expect((await writer.query(selectHeadSql)).rows).toMatchObject([{ size: '2001' }]);
  expect((await dump.query(selectHeadSql)).rows).toMatchObject([{ size: '0' }]);
});
