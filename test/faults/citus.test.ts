/** Tenants on a coordinator and two workers. The tests follow one another, on one cluster. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { openDatabase } from '../../src/store/postgres/database.js';
import { tally, times, verdict } from '../server/api/proposals/payments.js';
import { tenantEnv } from '../server/platform/tenants/company.js';
import { newAuditor } from '../support/auditor.js';
import { isCitusInstalled, startCitus, type CitusCluster } from '../support/citus.js';
import { query } from '../support/database.js';
import { startIssuer, type Issuer } from '../support/issuer.js';
import { paymentsFolder, startTestService, type TestService } from '../support/service.js';

const isInstalled = await isCitusInstalled();
if (!isInstalled) console.warn('Skipped the Citus tests: this PostgreSQL does not have the extension.');

const patiently = { timeout: 60_000, interval: 100 };
/** The first is made before the database has Citus. */
const names = ['early', 'acme', 'globex', 'initech'];

const receipts: string[] = [];
const alerted = new Set<string>();
let isMailDown = false;
const mail = createServer((request, response) => {
  void text(request).then((body) => {
    if (request.url === '/alerts') alerted.add(JSON.parse(body).data.tenant);
    else if (!isMailDown) receipts.push(JSON.parse(body).to);
    response
      .writeHead(isMailDown ? 503 : 200, { 'content-type': 'application/json', 'retry-after': '1' })
      .end('{}');
  });
});
const mailOrigin = () => `http://127.0.0.1:${(mail.address() as AddressInfo).port}`;

/** The payments example, with a call and the right to erase. */
function contract(amend?: (parsed) => void) {
  const parsed = parse(readFileSync(join(paymentsFolder, 'payments.yaml'), 'utf8'));
  const send = { method: 'POST', path: '/send', input: { to: 'string' } };
  parsed.connectors = { mail: { type: 'http', url: mailOrigin(), idempotent: true, operations: { send } } };
  parsed.actions = { receipt: { effects: [{ call: 'mail.send', with: { to: 'actor.user_name' } }] } };
  parsed.roles.agent.grants.receipt = true;
  parsed.roles.operator.grants['audit.erase'] = true;
  parsed.limits.runaway.max = 100_000;
  amend?.(parsed);
  return stringify(parsed, { aliasDuplicateObjects: false });
}

let cluster: CitusCluster;
let issuer: Issuer;
let service: TestService;
let replica: TestService;

const startReplica = () =>
  startTestService({
    contract: contract(),
    issuer,
    databaseUrl: cluster.coordinator.urlOf('service'),
    env: {
      ...tenantEnv,
      COUNTERSIGN_MIGRATION_URL: cluster.coordinator.urlOf('owner'),
      COUNTERSIGN_EGRESS: mailOrigin(),
      COUNTERSIGN_WEBHOOK_ALERTS: `${mailOrigin()}/alerts secret=hook`,
      COUNTERSIGN_SECRET_HOOK: `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`,
      COUNTERSIGN_SECRET_HOOK_ORIGIN: mailOrigin(),
    },
  });

function staff(org: string, role: string) {
  const token = issuer.token(role, role, { org, client_id: 'console' });
  return { token, call: (method, path, body?) => service.call(token, method, `/v1/${path}`, body) };
}

async function customer(org: string, user: string, cap = 500) {
  const name = `${user}@${org}.example`;
  const office = issuer.token('erp', 'backoffice', { org });
  const quoted = await service.propose(office, 'quote.create', { customer: name, cap });
  expect(quoted.status, quoted.text).toBe(200);
  const quote = quoted.body.records[0]?.id;
  const token = service.agent(name, { org });
  const pay = (amount, via = service, rest = {}) =>
    via.propose(token, 'payment.create', { quote, amount, ...rest });
  return { name, token, quote, pay };
}

async function placeOf(org: string) {
  const [{ schema, port }] = await cluster.coordinator.sql(
    `SELECT nspname AS schema, nodeport AS port FROM tenants JOIN pg_namespace ON nspname = 'countersign_' || id
       JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = 'log_head'
       JOIN pg_dist_shard ON logicalrelid = pg_class.oid JOIN pg_dist_shard_placement USING (shardid)
     WHERE name = $1`,
    [org],
  );
  const [worker, other] = cluster.workers[0].port === port ? cluster.workers : cluster.workers.toReversed();
  return { schema, worker, other };
}

async function paymentsOf(org: string, quote) {
  const { schema } = await placeOf(org);
  const sql = `SELECT id FROM ${schema}.records WHERE entity = 'payment' AND data ->> 'quote' = $1 ORDER BY id`;
  return (await cluster.coordinator.sql(sql, [quote])).map(({ id }) => id);
}

/** Resolves to what checks that the log is sound, and has only grown since. */
async function keepCheckpoint(org: string) {
  const auditor = await newAuditor(service.url, staff(org, 'auditor').token);
  const checkpoint = await auditor.checkpoint(service.url);
  return async () => expect(await auditor.verify(service.url, [checkpoint])).toMatchObject({ ok: true });
}

const publish = (text: string) =>
  staff('home', 'operator').call('POST', 'contracts', { files: [{ path: 'contract.yaml', text }] });

describe.runIf(isInstalled)('on Citus', { timeout: 240_000 }, () => {
  beforeAll(async () => {
    await once(mail.listen(0, '127.0.0.1'), 'listening');
    [cluster, issuer] = await Promise.all([startCitus(), startIssuer()]);
    for (const node of [cluster.coordinator, ...cluster.workers])
      await node.sql(
        'CREATE ROLE service LOGIN; CREATE ROLE owner LOGIN; GRANT CREATE ON DATABASE postgres TO owner',
      );
    service = await startReplica();
    await (await customer('early', 'first')).pay(1);
    await service.close();
    await cluster.join();
    service = await startReplica();
    replica = await startReplica();
  }, 240_000);

  afterAll(async () => {
    await replica?.close();
    await service?.close();
    await issuer?.close();
    await cluster?.close();
    mail.close();
  });

  test.each(names)('%s has the payment story', async (org) => {
    const alice = await customer(org, 'alice');
    const verify = await keepCheckpoint(org);
    const denied = await alice.pay(50_000, service, { recipient: 'attacker@example.com' });
    expect(verdict(denied)).toBe('403 param_binding/assert/amount param_binding/bind/recipient');
    const found = await staff(org, 'auditor').call('POST', 'denials/search', {
      value: 'attacker@example.com',
    });
    expect(found.body.items).toMatchObject([{ actor: alice.name, field: 'recipient' }]);

    const parallel = await times(30, (at) => alice.pay(50, at % 2 ? service : replica));
    expect(tally(parallel)).toEqual({ 200: 10, '403 limit/draws_down/amount': 20 });
    expect(await paymentsOf(org, alice.quote)).toHaveLength(10);

    const bob = await customer(org, 'bob', 20_000);
    const held = await bob.pay(4500);
    expect(held.body.outcome).toBe('pending');
    const approve = (by: string) =>
      staff(by, 'finance').call('POST', `proposals/${held.body.id}/approve`, {});
    expect((await approve('home')).status).toBe(404);
    expect((await approve(org)).body.outcome).toBe('allowed');
    expect((await bob.pay(501, replica)).body.findings).toMatchObject([{ rule: 'daily_spend' }]);

    await service.propose(bob.token, 'receipt', {});
    await expect.poll(() => receipts, patiently).toContain(bob.name);
    await expect.poll(() => [...alerted], patiently).toContain(org);
    const tallies = `SELECT FROM ${(await placeOf(org)).schema}.denial_tallies`;
    await expect.poll(() => cluster.coordinator.sql(tallies), patiently).not.toEqual([]);
    await verify();
  });

  test('each tenant is whole on one worker, and both workers have some', async () => {
    const schemas = await cluster.coordinator.sql(
      `SELECT array_agg(DISTINCT nodeport) AS ports FROM tenants JOIN pg_namespace ON nspname = 'countersign_' || id
         JOIN pg_class ON relnamespace = pg_namespace.oid AND relkind = 'r'
         LEFT JOIN pg_dist_shard ON logicalrelid = pg_class.oid LEFT JOIN pg_dist_shard_placement USING (shardid)
       GROUP BY id`,
    );
    expect(schemas.map(({ ports }) => ports.length)).toEqual(names.map(() => 1));
    expect(new Set(schemas.map(({ ports }) => ports[0]))).toEqual(
      new Set(cluster.workers.map(({ port }) => port)),
    );
  });

  test('history cannot be rewritten, even by the owner, but a record can be erased', async () => {
    const { schema } = await placeOf('acme');
    for (const statement of [
      `UPDATE ${schema}.log_rows SET text = ''`,
      `UPDATE ${schema}.leaf_templates SET text = ''`,
      `UPDATE ${schema}.callers SET actor = ''`,
      `DELETE FROM ${schema}.past_changes`,
      `TRUNCATE ${schema}.denials`,
      `TRUNCATE ${schema}.records`,
      `UPDATE ${schema}.log_head SET size = 0`,
    ])
      await expect(query(cluster.coordinator.urlOf('owner'), statement)).rejects.toThrow('append-only');

    const verify = await keepCheckpoint('acme');
    const paid = await (await customer('acme', 'carol')).pay(5, service, { memo: 'Forget me' });
    const versions = () =>
      cluster.coordinator.sql(`SELECT FROM ${schema}.changes WHERE data ->> 'memo' = 'Forget me'`);
    expect(await versions()).toHaveLength(1);
    const erased = await staff('acme', 'operator').call('POST', 'erasures', {
      entity: 'payment',
      id: paid.body.records[0]?.id,
    });
    expect(erased.body, erased.text).toMatchObject({ erased: { records: 1, versions: 1 } });
    expect(await versions()).toEqual([]);
    await verify();
  });

  test('entries and their callers can be pruned', async () => {
    const { schema } = await placeOf('globex');
    const client = new pg.Client(cluster.coordinator.urlOf('owner'));
    await client.connect();
    onTestFinished(() => client.end());
    const count = async (rows) => (await client.query(`SELECT FROM ${rows}`)).rowCount;
    await client.query(`BEGIN; SET search_path = ${schema}`);
    expect(await count('callers')).toBeGreaterThan(0);
    const announced = JSON.stringify({ format: 1, type: 'pruning', before: { entries: 1e6 } });
    await client.query(`UPDATE retention SET kept_ms = 0;
      INSERT INTO log_rows VALUES (1e6, NULL, '${announced}', ''); INSERT INTO prunings VALUES (1e6);
      SELECT prune_history('entries', 1000000, '{}')`);
    const { rows } = await client.query('SELECT id FROM callers');
    await client.query('SELECT prune_callers($1)', [rows.map(({ id }) => id)]);
    expect([await count(`log_entries WHERE leaf LIKE '%"actor":"erp"%'`), await count('callers')]).toEqual([
      0, 0,
    ]);
    await client.query('ROLLBACK');
  });

  test('a first version is kept when its record changes, and the feed and the history have both', async () => {
    const { token, quote } = await customer('acme', 'gil');
    const office = issuer.token('erp', 'backoffice', { org: 'acme' });
    expect((await service.propose(office, 'quote.update', { cap: 400 }, { id: quote })).status).toBe(200);
    const feed = await service.call(token, 'GET', '/v1/changes?entity=quote');
    expect(feed.body.items, feed.text).toMatchObject([
      { data: { cap: '500.00' } },
      { data: { cap: '400.00' } },
    ]);
    const history = await staff('acme', 'auditor').call('GET', `audit/records/quote/${quote}`);
    expect(history.body.items, history.text).toMatchObject([{ version: 2 }, { version: 1 }]);
    const activity = await staff('acme', 'auditor').call('GET', 'activity?actor=erp&limit=1');
    expect(activity.body.items, activity.text).toMatchObject([{ records: [{ id: quote, version: 2 }] }]);
  });

  test('pruning takes replaced versions, and first versions of an entity that has gone', async () => {
    const hal = await customer('acme', 'hal');
    expect((await hal.pay(1)).status).toBe(200);
    const office = issuer.token('erp', 'backoffice', { org: 'acme' });
    await service.propose(office, 'quote.update', { cap: 400 }, { id: hal.quote });
    const client = new pg.Client(cluster.coordinator.urlOf('owner'));
    await client.connect();
    // It never commits, so the log stays sound.
    onTestFinished(() => client.end());
    await client.query(`SET search_path = ${(await placeOf('acme')).schema}; BEGIN`);
    const [{ size }] = (await client.query('SELECT size::int FROM log_head FOR UPDATE')).rows;
    await client.query(`
      UPDATE retention SET kept_ms = 0;
      INSERT INTO log_rows VALUES (${size}, NULL, '{"format":1,"type":"pruning","before":{"changes":${size}}}', '');
      INSERT INTO prunings VALUES (${size});
      SELECT prune_history('changes', ${size}, '{quote}')`);
    const { rows } = await client.query(
      `SELECT entity, version FROM changes WHERE $1 IN (id, data ->> 'quote')`,
      [hal.quote],
    );
    expect(rows).toEqual([{ entity: 'quote', version: 2 }]);
  });

  test("a wait for the log's lock ends on the worker, and holds up no other tenant", async () => {
    const [blocked, free] = [await customer('acme', 'dan'), await customer('globex', 'dan')];
    const holder = new pg.Client(cluster.coordinator.urlOf('postgres'));
    await holder.connect();
    onTestFinished(() => holder.end());
    const { schema, worker } = await placeOf('acme');
    await holder.query(`BEGIN; SELECT FROM ${schema}.log_head FOR UPDATE`);
    const waiting = blocked.pay(1);
    expect((await free.pay(1)).status).toBe(200);
    expect((await waiting).status).toBe(503);
    expect(await worker.log()).toContain('canceling statement due to lock timeout');
    await holder.query('ROLLBACK');
    expect((await blocked.pay(1)).status).toBe(200);
  });

  test('a tenant moves to the other worker under load, and nothing is lost or put in doubt', async () => {
    const erin = await customer('acme', 'erin', 5000);
    const verify = await keepCheckpoint('acme');
    isMailDown = true;
    await service.propose(erin.token, 'receipt', {});
    const replies: Awaited<ReturnType<typeof erin.pay>>[] = [];
    let isLoaded = true;
    const load = times(6, async (at) => {
      while (isLoaded) replies.push(await erin.pay('0.01', at % 2 ? service : replica));
    });
    const moreReplies = () => {
      const count = replies.length;
      return expect.poll(() => replies.length, patiently).toBeGreaterThan(count + 20);
    };
    const { schema, other } = await placeOf('acme');
    try {
      await moreReplies();
      await cluster.coordinator.sql('SELECT citus_schema_move($1::regnamespace, $2::text, $3::int)', [
        schema,
        cluster.host,
        other.port,
      ]);
      await moreReplies();
    } finally {
      isLoaded = false;
      isMailDown = false;
      await load;
    }

    expect((await placeOf('acme')).worker).toBe(other);
    expect(tally(replies)).toEqual({ 200: replies.length });
    expect(await paymentsOf('acme', erin.quote)).toEqual(
      replies.map(({ body }) => body.records[0]?.id).sort(),
    );
    await expect.poll(() => receipts, patiently).toContain(erin.name);
    expect(service.logs() + replica.logs()).not.toContain('GONE BACKWARDS');
    await expect(cluster.coordinator.sql(`DELETE FROM ${schema}.past_changes`)).rejects.toThrow(
      'append-only',
    );
    await verify();
  });

  test("while one worker is down the other's tenants go on, and afterwards its own have lost nothing", async () => {
    const { worker } = await placeOf('acme');
    const places = await Promise.all(names.map(placeOf));
    const elsewhere = names.find((_, at) => places[at]?.worker !== worker) ?? '';
    const [stopped, running] = [await customer('acme', 'fay'), await customer(elsewhere, 'fay')];
    const verify = await keepCheckpoint('acme');
    expect((await stopped.pay(499)).status).toBe(200);

    await worker.stop();
    try {
      const [refused, paid] = await Promise.all([
        times(20, () => stopped.pay(1)),
        times(20, () => running.pay(1)),
      ]);
      expect(refused.map(({ status }) => status)).toEqual(Array(20).fill(503));
      expect(tally(paid)).toEqual({ 200: 20 });
      await replica.close();
      replica = await startReplica();
      expect((await replica.propose(running.token, 'receipt', {})).body.outcome).toBe('allowed');
      await expect.poll(() => receipts, patiently).toContain(running.name);
    } finally {
      await worker.start();
    }

    await expect
      .poll(async () => verdict(await stopped.pay(2)), patiently)
      .toBe('403 limit/draws_down/amount');
    expect((await stopped.pay(1)).status).toBe(200);
    await verify();
  });

  test("a publish migrates every tenant's records", async () => {
    const published = await publish(
      contract(({ entities: { quote } }) => {
        quote.fields.region = { type: 'string', default: 'north' };
      }),
    );
    expect(published.status, published.text).toBeLessThan(300);
    for (const org of names) {
      const { items } = (await staff(org, 'finance').call('GET', 'records/quote')).body;
      expect(new Set(items.map(({ data }) => data.region))).toEqual(new Set(['north']));
    }
  });

  test("an entity in an application's table is refused", async () => {
    await cluster.coordinator.sql(
      'CREATE TABLE public.notes (id text PRIMARY KEY, org text NOT NULL); GRANT ALL ON public.notes TO service',
    );
    const refused = await publish(
      contract(({ entities }) => {
        entities.quote.fields.region = { type: 'string' };
        entities.note = { table: 'notes', tenant_column: 'org', fields: { org: 'string' } };
      }),
    );
    expect(refused.status).toBe(422);
    expect(refused.text).toContain('Citus');
  });

  test('an upgrade reaches schemas that are on workers, and a removed tenant leaves no shard', async () => {
    const settings = {
      url: cluster.coordinator.urlOf('service'),
      migrationUrl: cluster.coordinator.urlOf('owner'),
      homeTenant: 'home',
      retention: { denials: 86_400_000 },
    };
    await cluster.coordinator.sql("UPDATE tenants SET prepared = 'older'");
    await (await openDatabase(settings)).close();
    expect(await cluster.coordinator.sql("SELECT FROM tenants WHERE prepared = 'older'")).toEqual([]);
    const { schema, worker } = await placeOf('globex');
    expect(await cluster.coordinator.sql(`SELECT kind FROM ${schema}.retention WHERE kept_ms > 0`)).toEqual([
      { kind: 'denials' },
    ]);

    expect((await staff('home', 'operator').call('DELETE', 'tenants/globex')).status).toBeLessThan(300);
    expect(await worker.sql('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).toEqual([]);
  });

  test('a worker that would not keep a commit is refused', async () => {
    await cluster.workers[0].sql('ALTER SYSTEM SET synchronous_commit = off');
    await cluster.workers[0].sql('SELECT pg_reload_conf()');
    await expect(startReplica()).rejects.toThrow('needs synchronous_commit = on');
  });
});
