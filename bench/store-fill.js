import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { DenialStore } from '../dist/store/denials/denial-store.js';
import { Frontier } from '../dist/core/log/merkle.js';
import { storedHashes } from '../dist/store/transaction/stored-hashes.js';
import { endOfLog, fillLog } from './audit-queries-fill.js';
import { users } from './cases.js';
import { urlOfSchema, withClient } from './database.js';

const leavesPerStep = 20_000;

/**
 * Payments as the service stores them: time-ordered ids, both index terms, and the quotes' totals.
 * Each is the second write of an entry that `fillLog` is about to make.
 */
function fillPayments(client, count) {
  return client.query(`
    CREATE TEMPORARY TABLE payments AS
    SELECT (lpad(to_hex(${Date.parse(endOfLog)} - ${count} + n), 12, '0') || '7000' || right(md5(n::text), 16))::uuid::text AS id,
      'user' || n % ${users.length} || '@example.com' AS recipient, 'quote-' || n % ${users.length} AS quote, 1.25 + n % 90 AS amount, n
    FROM generate_series(1, ${count}) n;

    INSERT INTO records (entity, id, version, data, position, ordinal, at, decision)
    SELECT 'payment', id, 1, jsonb_build_object('recipient', recipient, 'quote', quote, 'amount', amount::text),
      (SELECT size FROM log_head) + n - 1, 1, '${endOfLog}', md5((n - 1)::text)::uuid
    FROM payments;

    INSERT INTO record_terms (term, id)
    SELECT unnest(ARRAY['payment.recipient=' || recipient, 'payment.quote=' || quote]), id FROM payments;

    INSERT INTO totals (key, amount) SELECT '>quote.cap/' || quote, sum(amount) FROM payments GROUP BY quote;
    DROP TABLE payments`);
}

/**
 * `fillLog` makes up its tree hashes, and stored entries cannot be changed. So it writes to temporary
 * tables that shadow the real ones, and its leaves are copied from there with their true hashes and head.
 */
async function fillHashedLog(client, schema, count) {
  await client.query(`
    CREATE TEMPORARY TABLE log_head AS TABLE ${schema}.log_head;
    CREATE TEMPORARY TABLE log_rows (LIKE ${schema}.log_rows)`);
  const [head] = (await client.query('TABLE log_head')).rows;
  const tree = new Frontier(Number(head.size), head.frontier);
  await fillLog((sql) => client.query(sql), count);
  await client.query(
    'DECLARE leaves CURSOR FOR SELECT position, decision, text FROM log_rows ORDER BY position',
  );
  for (let copied = 0; copied < count; copied += leavesPerStep) {
    const { rows } = await client.query(`FETCH ${leavesPerStep} FROM leaves`);
    const entries = rows.map((row) => ({
      ...row,
      hashes: `\\x${storedHashes(tree.append(row.text)).toString('hex')}`,
    }));
    await client.query(
      `INSERT INTO ${schema}.log_rows SELECT * FROM json_populate_recordset(NULL::${schema}.log_rows, $1)`,
      [JSON.stringify(entries)],
    );
  }
  await client.query(`UPDATE ${schema}.log_head SET size = $1, frontier = $2`, [tree.size, tree.toBytes()]);
  await client.query('CLOSE leaves; DROP TABLE pg_temp.log_head, pg_temp.log_rows');
}

/** Adds `count` payments and `count` log entries under an idle service, and leaves no upkeep pending. */
export async function fillStore(databaseUrl, schema, count) {
  const url = urlOfSchema(databaseUrl, schema);
  await withClient(url, async (client) => {
    await client.query('BEGIN');
    await fillPayments(client, count);
    await fillHashedLog(client, schema, count);
    await client.query('COMMIT');
  });
  const pool = new pg.Pool({ connectionString: url, max: 1 });
  try {
    await pool.query('ANALYZE denials');
    const isTallied = async () =>
      (await pool.query('SELECT 1 FROM tally_cursor, log_head WHERE position = size')).rowCount > 0;
    while (!(await isTallied())) if (!(await new DenialStore({ pool }).tallyNext())) await sleep(10);
    await pool.query('VACUUM ANALYZE');
    await pool.query('CHECKPOINT');
  } finally {
    await pool.end();
  }
}
