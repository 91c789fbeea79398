import { randomBytes, randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Frontier, leafHash } from '../../../src/core/log/merkle.js';
import { inclusionPath, rootOf, verifyInclusion } from '../../../src/core/log/proofs.js';
import { ActivityStore } from '../../../src/store/activity/activity-store.js';
import { LogStore } from '../../../src/store/log/log-store.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { LogTransaction } from '../../../src/store/transaction/log-transaction.js';
import { createMigratedDatabase } from '../../support/database.js';
import { scansOf } from '../../../bench/query-plan.js';
import { startTestService } from '../../support/service.js';

const opened = [];
async function newLog() {
  const database = await openDatabase({ url: (await createMigratedDatabase()).url });
  opened.push(database);
  const sql = async (text, values?) => (await database.pool.query(text, values)).rows;
  /** Each entry is a leaf, perhaps with no time, and its source. Returns the texts that were hashed. */
  const append = (entries) =>
    LogTransaction.run(database, async (transaction) =>
      entries.map(([given, source]) => {
        const leaf = { ...given, at: given.at ?? transaction.at };
        transaction.append(leaf, source);
        return JSON.stringify(leaf);
      }),
    );
  return { database, sql, append, log: new LogStore(database, undefined) };
}
afterAll(() => Promise.all(opened.map((database) => database.close())));

const hex = (bytes) => randomBytes(bytes).toString('hex');
const write = (id = randomUUID()) => ({ operation: 'create', entity: 'item', id, version: 1, hash: hex(32) });
const contract = {
  actions: new Map([['item.create', {}]]),
  entities: new Map([['item', { fields: new Map(), checks: [] }]]),
  limits: [{ name: 'odd', message: '100% "of" \\ %s\nu\0\ud800' }],
};

function decisionBy(id, more = {}) {
  const proposer = { id, agent: 'assistant', kind: 'agent' };
  const leaf = {
    format: 1,
    type: 'decision',
    contract: 'sha256:c',
    decision: randomUUID(),
    actor: id,
    agent: proposer.agent,
    kind: proposer.kind,
    action: 'item.create',
    records: [write()],
    trace_id: hex(16),
    ...more,
  };
  return [leaf, { contract, proposer }];
}

test('any leaf is read back as it was hashed', async () => {
  const storable = [...'%"\\\n\t\x01\x1f\x7f\u2028 {},:tdaguxhsé💶', '%s', '%1$s', '\\u0000', '\nu', 'null'];
  const textOf = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const hexOf = (length) =>
    fc.string({ unit: fc.constantFrom(...'019af'), minLength: length, maxLength: length });
  const binary = fc.oneof(fc.uuid(), ...[31, 32, 36, 64, 65].map(hexOf));
  const text = fc.oneof(
    textOf([...storable, '\0', '\ud800', '\udc00']),
    binary,
    binary.map((each) => each.toUpperCase()),
    binary.map((each) => `${each.slice(0, -1)}\n`),
    fc.constantFrom('item', 'item.create', contract.limits[0].message, '2027-02-30T00:00:00.000Z'),
  );
  const key = fc.constantFrom(...'id hash actor agent at decision key kind message entity hashes'.split(' '));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom(null, true, false, 0, 1, 2, -1, 1e21, 0.5),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, fc.option(tie('value'), { nil: undefined }), { maxKeys: 4 }),
    ),
  }));
  const entry = fc
    .record({
      at: fc.option(text, { nil: undefined, freq: 2 }),
      decision: fc.oneof(
        fc.uuid(),
        fc.uuid().map((id) => id.toUpperCase()),
      ),
      actor: textOf(storable),
      agent: fc.option(textOf(storable)),
      records: fc.array(value, { maxLength: 4 }),
      held: value,
      isTheirs: fc.boolean(),
    })
    .map(({ isTheirs, ...leaf }) => [
      { contract: 'c', ...leaf },
      { contract, proposer: isTheirs ? { id: leaf.actor, agent: leaf.agent, kind: 'agent' } : undefined },
    ]);

  const { append, log } = await newLog();
  const property = fc.asyncProperty(fc.array(entry, { minLength: 1, maxLength: 30 }), async (entries) => {
    const { size } = await log.head();
    const hashed = await append(entries);
    const read = await log.entriesFrom(size, 100);
    expect(read.map(({ leaf }) => leaf)).toEqual(hashed);
    expect(read.map(({ hash }) => hash)).toEqual(hashed.map(leafHash));
  });
  await fc.assert(property, { seed: 18, numRuns: 150 });
});

test('so is one with thousands of writes, which need no more templates than three do', async () => {
  const { append, log, sql } = await newLog();
  const withWrites = (length) => decisionBy('ann', { records: Array.from({ length }, () => write()) });
  await append([withWrites(3)]);
  const templates = await sql('TABLE leaf_templates');
  expect(await append([withWrites(3000)])).toEqual(await log.leaves({ start: 1, end: 2 }));
  expect(await sql('TABLE leaf_templates')).toEqual(templates);
});

test('a row with one write takes 176 bytes, however long its names', async () => {
  const { append, sql } = await newLog();
  await append([decisionBy(`${'long'.repeat(20)}@example.com`)]);
  expect(await sql('SELECT pg_column_size(log_rows) AS size FROM log_rows')).toEqual([{ size: 176 }]);
});

test('an entry brings its template and caller along, after a rollback or a return to an earlier state', async () => {
  const { append, log, sql } = await newLog();
  await expect(append([decisionBy('ann'), decisionBy('no\0body')])).rejects.toMatchObject({ code: '22P05' });
  expect(await sql('TABLE leaf_templates')).toEqual([]);
  expect(await append([decisionBy('ann')])).toEqual(await log.leaves({ start: 0, end: 1 }));

  await sql(`SET LOCAL session_replication_role = replica; TRUNCATE log_rows, leaf_templates, callers;
    UPDATE log_head SET size = 0, frontier = ''`);
  expect(await append([decisionBy('ann')])).toEqual(await log.leaves({ start: 0, end: 1 }));
});

test.each([
  ['template', `UPDATE leaf_templates SET text = 'other'`, '23505'],
  ['actor', `UPDATE callers SET actor = 'other'`, '23502'],
  ['agent', 'UPDATE callers SET agent = NULL', '23502'],
])('no entry is written if its id stands for another %s', async (_, change, code) => {
  const { append, log, sql } = await newLog();
  await append([decisionBy('ann')]);
  await sql(`SET LOCAL session_replication_role = replica; ${change}`);
  await expect(append([decisionBy('ann')])).rejects.toMatchObject({ code });
  expect((await log.head()).size).toBe(1);
});

test('a caller is removed only if no entry names them, be it packed or whole', async () => {
  const { append, sql } = await newLog();
  const leaves = await append(['packed', 'whole', 'idle'].map((name) => decisionBy(name)));
  await sql(`SET LOCAL session_replication_role = replica; DELETE FROM log_rows WHERE position > 0;
    INSERT INTO log_rows VALUES (1, NULL, '${leaves[1]}', '')`);
  await sql('SELECT prune_callers(ARRAY(SELECT id FROM callers))');
  expect(await sql('SELECT actor FROM callers ORDER BY 1')).toEqual([
    { actor: 'packed' },
    { actor: 'whole' },
  ]);
});

test('proofs hold where older rows have every level of the tree and newer ones do not', async () => {
  const { append, log, sql } = await newLog();
  const leaves = await append(Array.from({ length: 140 }, () => decisionBy('ann')));
  const tree = new Frontier(0, Buffer.alloc(0));
  const levels = leaves.map((leaf) => Buffer.concat(tree.append(leaf)));
  await sql(`SET LOCAL session_replication_role = replica; UPDATE log_rows SET hashes = decode(
    ('{${levels.map((each) => each.toString('hex'))}}'::text[])[position + 1], 'hex') WHERE position < 70`);
  for (const [index, leaf] of leaves.entries()) {
    const proof = await log.hashes(inclusionPath(index, 140));
    const root = rootOf(tree.toBytes());
    expect(verifyInclusion({ index, size: 140, leafHash: leafHash(leaf), root, proof }), `${index}`).toBe(
      true,
    );
  }
});

describe.each(['before', 'after'])('in a long log, %s its statistics are gathered', (when) => {
  let database;
  beforeAll(async () => {
    const made = await newLog();
    database = made.database;
    await made.sql('ALTER TABLE log_rows SET (autovacuum_enabled = off)');
    await made.append(
      Array.from({ length: 6000 }, (_, at) => decisionBy(at < 3 ? 'quiet' : `busy${at % 2}`)),
    );
    if (when === 'after') await made.sql('ANALYZE');
  });

  test.each([
    ["a quiet caller's page", (store) => store.page({ actor: 'quiet' }, { start: 0, end: 6000 }, 10)],
    ["an agent's page", (store) => store.page({ agent: 'assistant' }, { start: 0, end: 6000 }, 10)],
    ['the list of callers', (store) => store.callers({}, 10)],
  ])('%s reads few rows', async (_, ask) => {
    let read = 0;
    async function query(text, values) {
      const { rows } = await database.pool.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values);
      for (const scan of scansOf(rows[0]['QUERY PLAN'][0].Plan))
        if (scan.table === 'log_rows') read += scan.read;
      return database.pool.query(text, values);
    }
    await ask(new ActivityStore({ auditPool: { query } }, undefined));
    expect(read).toBeGreaterThan(0);
    expect(read).toBeLessThan(60);
  });
});

test("a decision's entries are each put together once", async () => {
  const { append, database } = await newLog();
  const entry = decisionBy('ann');
  await append([entry]);
  let plan = '';
  async function query(text, values) {
    plan += JSON.stringify((await database.pool.query(`EXPLAIN VERBOSE ${text}`, values)).rows);
    return database.pool.query(text, values);
  }
  const found = await new ActivityStore({ auditPool: { query } }, undefined).entriesOf(
    [entry[0].decision],
    'first',
  );
  expect([...found.keys()]).toEqual([entry[0].decision]);
  expect(plan.match(/fill_template/g)).toHaveLength(1);
});

test('nothing that an agent sends gets into a template, or keeps adding them', async () => {
  const service = await startTestService({
    contract: `
roles:
  agent: { kind: agent, grants: { item.create: true } }
entities:
  item:
    fields: { name: string, tags: { type: list, items: integer, optional: true } }
    checks:
      short: { assert: "size(name) < 12", message: "{{ name }} is too long." }
`,
  });
  try {
    async function round(count) {
      const secret = `secret${count}`;
      const token = await service.token(`user-${secret}`, 'agent', { act: { sub: `bot-${secret}` } });
      const many = Array.from({ length: count }, (_, at) => [`${secret}_${at}`, secret + at]);
      const replies = await Promise.all([
        service.propose(token, 'item.create', { name: secret }),
        service.propose(token, 'item.create', { name: secret.repeat(2) }),
        service.propose(token, 'item.create', { name: secret, tags: [...Array(count).fill(1), secret] }),
        service.propose(token, 'item.create', { name: secret, ...Object.fromEntries(many) }),
        service.propose(token, 'item.update', { name: secret }, { id: secret }),
        service.propose(token, secret, { [secret]: secret }),
      ]);
      expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', ...Array(5).fill('denied')]);
    }
    const templates = async () =>
      (await service.sql('SELECT text FROM leaf_templates ORDER BY id')).map(({ text }) => text);
    await round(4);
    const first = await templates();
    for (let count = 5; count < 12; count++) await round(count);
    expect(await templates()).toEqual(first);
    expect(first.join()).toContain('is too long.');
    expect(first.join()).not.toMatch(/secret|\*/);
  } finally {
    await service.close();
  }
});
