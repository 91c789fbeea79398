import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BundleExport } from '../../../src/cli/commands/audit/export-bundle.js';
import { ServedLog } from '../../../src/cli/commands/audit/log-source.js';
import { connect } from '../../../src/cli/connect.js';
import { readKeys } from '../../../src/core/log/bundle/trust.js';
import { verifyBundle } from '../../../src/core/log/bundle/verify.js';
import { leafHash } from '../../../src/core/log/merkle.js';
import { verifyInclusion } from '../../../src/core/log/proofs.js';
import { standInFor } from '../../../src/core/log/pruning.js';
import { readRetentionSettings } from '../../../src/server/platform/settings/retention-settings.js';
import { ContractStore } from '../../../src/store/contracts/contract-store.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { sweepMeterReadings } from '../../../src/store/retention/meter-readings.js';
import { Pruner } from '../../../src/store/retention/pruner.js';
import { newAuditor } from '../../support/auditor.js';
import { createMigratedDatabase, createTestDatabase, query } from '../../support/database.js';
import { installMovableClock } from '../../support/movable-clock.js';
import { tablesHolding } from '../erasure/everything.js';
import { startAndAwaitPruning } from './first-run.js';

const contract = `
roles:
  office: { kind: service, grants: { item.*: true } }
  agent: { kind: agent, grants: { item.create: true } }
  auditor: { kind: human, grants: { audit.read: true, audit.erase: true } }
entities:
  item: { fields: { name: string } }
limits:
  yearly: { count: item.create, per: actor.id, max: 3, window: 366d }
`;
const taskIntervalsMs = { 'denial-tallies': 50 };

async function start(url: string, env = {}, more = {}) {
  const service = await startAndAwaitPruning({ contract, databaseUrl: url, env, taskIntervalsMs, ...more });
  const database = await openDatabase({ url });
  const [office, auditor] = [
    await service.token('office', 'office'),
    await service.token('ada', 'auditor', { azp: 'console' }),
  ];
  const tallied = 'SELECT FROM tally_cursor, log_head WHERE position = size';
  return {
    ...service,
    database,
    office,
    auditor,
    write: async (operation, id, name?) =>
      (await service.propose(office, `item.${operation}`, name && { name }, { id })).body,
    read: (path) => service.call(auditor, 'GET', path),
    async prune() {
      await vi.waitFor(async () => expect(await service.sql(tallied)).toHaveLength(1), 20_000);
      await new Pruner(database, new ContractStore(database), 0).run();
    },
    close: () => Promise.all([database.close(), service.close()]),
  };
}

describe('with the log kept for 30 days', () => {
  const env = { COUNTERSIGN_RETAIN_LOG: '30d' };
  let service, auditor, keys, old, recent, checkpoints, cursors, earlier;

  async function bundleOf(span?) {
    const source = new ServedLog(
      await connect({ url: service.url, token: service.auditor, role: '', data: '' }),
    );
    const { size } = await auditor.checkpoint(service.url);
    const bundle = new BundleExport(source, await source.checkpoint(), span ?? { start: 0, end: size });
    let text = '';
    for await (const chunk of bundle.chunks()) text += chunk;
    return text;
  }
  const chunksOf = (text) => [Buffer.from(text)];
  const verify = (text, trust = {}) => verifyBundle(chunksOf(text), { keys, ...trust });

  beforeAll(async () => {
    const { url } = await createMigratedDatabase();
    const setLag = await installMovableClock(url);
    await setLag('40 days');
    service = await start(url, env);
    auditor = await newAuditor(service.url, service.auditor);
    keys = readKeys(Buffer.from((await service.read('/v1/audit/key')).text), 'the key');
    old = await service.write('create', 'a', 'superseded');
    checkpoints = [await auditor.checkpoint(service.url)];
    await service.write('update', 'a', 'unchanged');
    await service.write('create', 'b', 'deleted');
    await service.propose(await service.agent('mallory'), 'item.delete', { name: 'x' }, { id: 'a' });
    await service.write('delete', 'b');
    cursors = (await service.call(service.office, 'GET', '/v1/changes')).body.items.map(
      ({ cursor }) => cursor,
    );
    await setLag('0');
    await service.propose(await service.agent('nina'), 'item.delete', { name: 'x' }, { id: 'a' });
    recent = await service.write('create', 'c', 'new');
    checkpoints.push(await auditor.checkpoint(service.url));
    earlier = await bundleOf();
  });
  afterAll(() => service.close());

  test('the log says what will go before anything does', async () => {
    await service.prune();
    await new Pruner(service.database, new ContractStore(service.database)).run();
    expect((await service.read(`/v1/proposals/${old.id}/receipt`)).status).toBe(200);
    expect(await auditor.verify(service.url, checkpoints)).toMatchObject({
      ok: true,
      denials: 2,
      pruned: { index: 8, before: { entries: 6, denials: 6, changes: 6 } },
    });
  });

  test('then it goes, but for the version that each record stands at', async () => {
    await service.prune();
    await service.prune();
    expect(await tablesHolding(service.databaseUrl, /superseded|deleted|mallory/)).toEqual([]);
    expect(await tablesHolding(service.databaseUrl, /unchanged/)).toEqual(['past_changes', 'records']);
    expect(await service.sql('SELECT DISTINCT position::int FROM refused_values')).toEqual([{ position: 6 }]);
    expect(
      await service.sql(
        'SELECT DISTINCT decision, text, templates, bytes, at, caller FROM log_rows WHERE position BETWEEN 1 AND 5',
      ),
    ).toEqual([
      { decision: null, text: '{"type":"pruned"}', templates: null, bytes: null, at: null, caller: null },
    ]);
    expect(await service.sql('SELECT position::int FROM prunings')).toEqual([{ position: 8 }]);
    expect((await service.read('/v1/denials/counts?by=actor')).body.totals).toEqual([
      { key: 'nina', count: 1 },
    ]);
    expect((await service.read(`/v1/proposals/${old.id}/receipt`)).status).toBe(404);
    expect((await service.read('/v1/audit/records/item/a')).body.items).toEqual([]);
  });

  test('old checkpoints and bundles, parts of the log and receipts still verify', async () => {
    expect(await auditor.verify(service.url, checkpoints)).toMatchObject({ ok: true, denials: 1 });
    const trust = { since: checkpoints, earlier: () => chunksOf(earlier) };
    expect(await verify(await bundleOf(), trust)).toMatchObject({ ok: true, pruned: { index: 8 } });
    expect(await verify(await bundleOf({ start: 2, end: 4 }))).toMatchObject({
      ok: true,
      pruned: { index: 8 },
    });
    const [{ index, leaf, proof }] = (await service.read(`/v1/proposals/${recent.id}/receipt`)).body.entries;
    const { size, root } = await auditor.checkpoint(service.url);
    const hashes = proof.map((hash) => Buffer.from(hash, 'base64'));
    expect(verifyInclusion({ index, size, root, leafHash: leafHash(leaf), proof: hashes })).toBe(true);
  });

  test('a bundle cannot pass off a missing entry as pruned', async () => {
    const text = await bundleOf();
    const line = text.split('\n').find((each) => each.includes('nina'));
    const hidden = text.replace(line, standInFor(leafHash(line)));
    expect((await verify(hidden)).failure).toMatchObject({ kind: 'changed', entry: 6 });
    const widened = hidden.replace('\\"entries\\":6', '\\"entries\\":7');
    expect((await verify(widened)).failure).toMatchObject({ kind: 'bad_proof' });
    const other = text.replace(/\{"pruned":"[^"]+"\}/, standInFor(leafHash('other')));
    expect((await verify(other)).failure).toMatchObject({ kind: 'changed', entry: 1 });
  });

  test('a cursor that has missed changes is told so, and one that had caught up goes on', async () => {
    const after = (cursor) =>
      service.call(service.office, 'GET', `/v1/changes${cursor ? `?cursor=${cursor}` : ''}`);
    expect(await after(cursors.at(-2))).toMatchObject({ status: 410, body: { code: 'cursor_pruned' } });
    for (const cursor of [cursors.at(-1), undefined])
      expect((await after(cursor)).body.items).toMatchObject([{ id: 'c' }]);
  });

  test('the service starts again, and a webhook that was behind is told what it missed', async () => {
    const events = [];
    const server = createServer(async (request, response) => {
      events.push(await json(request));
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${server.address().port}`;
    await service.sql(
      `INSERT INTO webhook_cursors (endpoint, position, failures, busy_until) VALUES ('late', 0, 0, 'epoch')`,
    );
    const again = await start(service.databaseUrl, {
      ...env,
      COUNTERSIGN_EGRESS: origin,
      COUNTERSIGN_SECRET_HOOK: `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`,
      COUNTERSIGN_SECRET_HOOK_ORIGIN: origin,
      COUNTERSIGN_WEBHOOK_LATE: `${origin}/ secret=hook events=proposal.denied`,
    });
    onTestFinished(() => again.close());
    const told = [
      { type: 'log.pruned', data: { first: 1, last: 5 } },
      { type: 'proposal.denied', data: { actor: 'nina' } },
    ];
    await vi.waitFor(() => expect(events).toMatchObject(told), 20_000);
    expect((await again.write('update', 'a', 'later')).outcome).toBe('allowed');
    expect((await again.read('/v1/contracts')).body.items).toMatchObject([{ how: 'start' }]);
  });

  test('nor can the database pass off a missing row or entry as pruned', async () => {
    await service.sql(`SET countersign.removing = 'DELETE denials'; DELETE FROM denials; RESET ALL`);
    expect((await auditor.verify(service.url, [])).failure).toMatchObject({
      kind: 'denial_missing',
      entry: 6,
    });
    await service.sql(`SET countersign.removing = 'UPDATE log_rows';
      UPDATE log_rows SET templates = NULL, text = '{"type":"pruned"}' WHERE position = 6;
      UPDATE retention SET pruned = 7; RESET ALL`);
    expect((await auditor.verify(service.url, [])).failure).toMatchObject({ kind: 'changed', entry: 6 });
  });
});

test('by default only readings past the longest window go, and windows count as before', async () => {
  const { url } = await createMigratedDatabase();
  const setLag = await installMovableClock(url);
  await setLag('800 days');
  const service = await start(url);
  onTestFinished(() => service.close());
  const create = async (user) =>
    (await service.propose(await service.agent(user), 'item.create', { name: 'x' })).body.outcome;
  for (const lag of ['800 days', '700 days', '400 days']) {
    await setLag(lag);
    for (const user of ['busy', 'idle']) await create(user);
  }
  await setLag('360 days');
  await create('busy');
  await setLag('0');
  // This leaves the idle meter in the writer's cache.
  await service.propose(await service.agent('idle'), 'item.create', { name: 'x' }, { dry_run: true });
  await service.prune();
  await sweepMeterReadings(service.database);
  expect(await service.sql('SELECT total::int FROM meter_readings ORDER BY at')).toEqual([
    { total: 3 },
    { total: 4 },
  ]);
  expect(await service.sql('SELECT count(*)::int FROM changes')).toEqual([{ count: 7 }]);
  for (const [user, room] of [
    ['idle', 3],
    ['busy', 2],
  ]) {
    for (let count = 0; count < room; count++) expect(await create(user)).toBe('allowed');
    expect(await create(user)).toBe('denied');
  }
  expect(await service.sql('SELECT max(total)::int FROM meter_readings GROUP BY meter ORDER BY 1')).toEqual([
    { max: 3 },
    { max: 6 },
  ]);
});

test("the service's own role removes only what an erasure names, or what the owner has given up", async () => {
  const owner = (await createTestDatabase()).url;
  const role = `service_${randomUUID().slice(0, 8)}`;
  await query(owner, `CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
  const url = Object.assign(new URL(owner), { username: role, password: 'secret' }).href;
  const setLag = await installMovableClock(owner);
  await setLag('40 days');
  const service = await start(url, { COUNTERSIGN_MIGRATION_URL: owner, COUNTERSIGN_RETAIN_CHANGES: '30d' });
  onTestFinished(() => service.close());
  for (const [operation, name] of [
    ['create', 'first'],
    ['update', 'second'],
  ])
    await service.write(operation, 'a', name);
  await setLag('0');
  for (const id of ['b', 'c']) await service.write('create', id, id);

  const refused = (sql, why = 'append-only') => expect(query(url, sql)).rejects.toThrow(why);
  await refused(
    `SET countersign.removing = 'DELETE past_changes'; DELETE FROM past_changes`,
    'permission denied',
  );
  await refused('UPDATE retention SET kept_ms = 0', 'permission denied');
  await refused(`SELECT erase_versions(4, 'item', 0, 9)`);
  await refused(`SELECT prune_history('changes', 3, '{}')`);
  await expect(openDatabase({ url, retention: { changes: 1 } })).rejects.toThrow('countersign migrate');

  await service.prune();
  await service.prune();
  expect(
    (await service.call(service.auditor, 'POST', '/v1/erasures', { entity: 'item', id: 'b' })).status,
  ).toBe(200);
  const forged = JSON.stringify({
    format: 1,
    type: 'pruning',
    before: { entries: 5, denials: 5, changes: 5 },
  });
  await query(
    url,
    `INSERT INTO log_rows VALUES (99, NULL, '${forged}', ''); INSERT INTO prunings VALUES (99)`,
  );
  for (const kind of ['entries', 'denials', 'changes'])
    await refused(`SELECT prune_history('${kind}', 5, '{}')`);
  const names = await service.sql(`SELECT data ->> 'name' AS name FROM changes ORDER BY position`);
  expect(names.map(({ name }) => name)).toEqual(['second', 'c', null]);
});

test('rows are kept no longer than their entries, and nothing for less than an hour', () => {
  const read = (env) => readRetentionSettings((name) => env[name.replace('COUNTERSIGN_RETAIN_', '')]).history;
  expect(read({})).toEqual({});
  expect(read({ LOG: '2h', CHANGES: '1h' })).toEqual({
    entries: 7_200_000,
    denials: 7_200_000,
    changes: 3_600_000,
  });
  expect(() => read({ LOG: '1d', DENIALS: '2d' })).toThrow('cannot be longer');
  expect(() => read({ CHANGES: '5m' })).toThrow('from 1h');
});
