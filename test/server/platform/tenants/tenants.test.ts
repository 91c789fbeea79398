import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { tmpdir } from 'node:os';
import { randomBytes, randomUUID } from 'node:crypto';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { tenantsCommand } from '../../../../src/cli/commands/tenants.js';
import { leafHash, nodeHash } from '../../../../src/core/log/merkle.js';
import { rotateMasterKey } from '../../../../src/store/keys/key-rotation.js';
import { runCommand } from '../../../support/command.js';
import { createTestDatabase, query } from '../../../support/database.js';
import {
  startTestService,
  testMasterKey,
  type TestService,
  type TestServiceOptions,
} from '../../../support/service.js';
import { company, payments, schemaOf, tenantEnv } from './company.js';

async function start(options: TestServiceOptions = {}) {
  const started = await startTestService({
    contract: payments,
    ...options,
    env: { ...tenantEnv, ...options.env },
  });
  onTestFinished(() => started.close());
  return started;
}

describe('two replicas', () => {
  let service: TestService;
  let replica: TestService;
  beforeAll(async () => {
    service = await startTestService({ contract: payments, env: tenantEnv });
    const { databaseUrl, issuer } = service;
    replica = await startTestService({ contract: payments, env: tenantEnv, databaseUrl, issuer });
  });
  afterAll(async () => {
    await replica.close();
    await service.close();
  });

  test('that race to make a tenant end up with one log, and one limit', async () => {
    const replies = await Promise.all(
      [service, replica, service, replica].map((via) => company(via, 'raced').pay(100)),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 403]);
    expect(await company(service, 'raced').items('contracts')).toHaveLength(1);
  });

  test('names that look alike, or like SQL, are different tenants', async () => {
    const names = ['acme', 'ACME', 'acme ', 'аcme', '"; DROP SCHEMA countersign; --', 'home '];
    await Promise.all(names.map((name, at) => company(service, name).pay(at + 1)));
    const seen = await Promise.all(names.map((name) => company(replica, name).items('records/payment')));
    expect(seen).toMatchObject(names.map((org, at) => [{ data: { org, amount: `${at + 1}.00` } }]));
    expect(await company(service, 'home').items('records/payment')).toEqual([]);
  });

  test('a token must name its tenant, as text or a whole number', async () => {
    for (const org of [
      undefined,
      null,
      '',
      '..',
      ['acme'],
      { id: 'acme' },
      true,
      1.5,
      'a\u0000',
      'a'.repeat(257),
    ])
      expect((await company(service, org).pay(1)).body.code, JSON.stringify(org)).toBe('invalid_token');
    expect((await company(service, 42).call('GET', '/v1/me')).body.tenant).toEqual({
      name: '42',
      is_home: false,
    });
  });

  test('reads that arrive together are each answered from their own tenant', async () => {
    const names = ['acme', 'ACME', 'home'];
    const key = async (name: string) =>
      (await company(service, name).call('GET', '/v1/audit/checkpoint')).text;
    const alone: string[] = [];
    for (const name of names) alone.push(await key(name));
    expect(new Set(alone.map((text) => text.split('\n')[0])).size).toBe(3);
    const mixed = await Promise.all(Array.from({ length: 30 }, (_, at) => key(names[at % 3] ?? '')));
    expect(mixed).toEqual(mixed.map((_, at) => alone[at % 3]));
  });

  test("a handle acts in its own tenant, on any replica, and not with another's id", async () => {
    const open = (org: string, token: string) =>
      service.call(service.token('chat', 'chat', { org }), 'POST', '/v1/conversations', { token });
    const handle = (await open('acme', company(service, 'acme').agent)).body.handle as string;
    const paid = await replica.propose(handle, 'payment.create', { amount: 7 });
    expect(paid.body.records).toMatchObject([{ data: { org: 'acme' } }]);

    const [own = '', other = ''] = (
      await Promise.all(['acme', 'ACME'].map((name) => schemaOf(service, name)))
    ).map((schema) => schema.slice(-13, -1));
    for (const forged of [handle.replace(own, other), handle.replace(own, '')])
      expect((await service.propose(forged, 'payment.create', { amount: 7 })).status).toBe(401);
    expect((await open('ACME', company(service, 'acme').agent)).body.code).toBe('invalid_user_token');
  });

  test("the home tenant's freeze of all reaches every tenant, and only it lifts that", async () => {
    const [home, acme] = [company(service, 'home'), company(replica, 'only on the replica')];
    await acme.pay(1);
    const { id } = (await home.call('POST', '/v1/freezes', { all: true })).body.freeze as { id: string };
    for (const each of [acme, company(service, 'made during the freeze')])
      expect((await each.pay(1)).body.findings).toMatchObject([{ rule: 'frozen' }]);

    const [copy] = await acme.items('freezes');
    expect((await acme.call('DELETE', `/v1/freezes/${String(copy?.id)}`)).body.code).toBe('forbidden');
    await acme.call('POST', '/v1/freezes', { all: true });
    await home.call('DELETE', `/v1/freezes/${id}`);
    expect((await company(service, 'made during the freeze').pay(1)).status).toBe(200);
    expect(await acme.items('freezes')).toMatchObject([{ id, by: 'ada' }]);
  });

  test('a tenant whose log and tables are locked holds up no other', async () => {
    const stalled = company(service, 'stalled');
    await stalled.pay(1);
    const schema = await schemaOf(service, 'stalled');
    const holder = new pg.Client(service.databaseUrl);
    await holder.connect();
    await holder.query(`BEGIN; LOCK ${schema}.log_head, ${schema}.records, ${schema}.held`);
    let ended = 0;
    const waiting = Array.from({ length: 20 }, (_, at) => [
      stalled.pay(1),
      service.call(service.agent(`user ${at}`, { org: 'stalled' }), 'GET', '/v1/records/payment'),
    ]).flat();
    for (const each of waiting) void each.then(() => ended++);
    await vi.waitFor(async () => {
      expect(
        (
          await service.sql('SELECT FROM pg_locks WHERE NOT granted AND relation = $1::regclass', [
            `${schema}.log_head`,
          ])
        ).length,
      ).toBeGreaterThan(3);
    }, 4000);
    expect((await company(service, 'acme').pay(1)).status).toBe(200);
    expect(await company(service, 'ACME').items('records/payment')).toHaveLength(1);
    expect(ended).toBe(0);
    await holder.end();
    await Promise.all(waiting);
  });

  test('only the home tenant lists, exports, removes and adds tenants', async () => {
    const name = 'a/b ü';
    const [home, leaving] = [company(service, 'home'), company(replica, name)];
    await leaving.pay(50);
    const path = `/v1/tenants/${encodeURIComponent(name)}`;
    for (const [method, to] of [
      ['GET', '/v1/tenants'],
      ['GET', `${path}/export`],
      ['DELETE', path],
      ['POST', path],
    ] as const)
      expect((await leaving.call(method, to)).body.code).toBe('forbidden');

    const command = (...args: string[]) =>
      runCommand(tenantsCommand(), ...args, '--url', service.url, '--token', home.admin);
    expect(await command('list')).toMatch(/a\/b ü +active/);
    const file = join(tmpdir(), `${randomUUID()}.jsonl`);
    onTestFinished(() => rm(file));
    await command('export', name, '--output', file);
    const [heading, ...lines] = (await readFile(file, 'utf8'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toMatchObject([
      { type: 'entry' },
      { type: 'entry' },
      { type: 'record', entity: 'payment', data: { amount: '50.00' } },
      { type: 'end', entries: 2, records: 1 },
    ]);
    const root = nodeHash(leafHash(lines[0].leaf), leafHash(lines[1].leaf));
    expect(heading.checkpoint).toContain(`\n2\n${root.toString('base64')}\n`);

    const schema = await schemaOf(service, name);
    await expect(command('remove', name)).rejects.toThrow('--yes');
    await command('remove', name, '--yes');
    expect(await service.sql('SELECT to_regnamespace($1) AS found', [schema])).toEqual([{ found: null }]);
    expect((await company(service, name).pay(1)).body.code).toBe('tenant_removed');
    await vi.waitFor(async () => expect((await leaving.pay(1)).body.code).toBe('tenant_removed'), 5000);
    await command('add', name);
    expect(await leaving.items('records/payment')).toEqual([]);
    expect((await home.call('DELETE', '/v1/tenants/home')).status).toBe(404);
  });
});

test('no more tenants are made than the maximum, however many come at once', async () => {
  const service = await start({ env: { COUNTERSIGN_MAX_TENANTS: '2' } });
  const replies = await Promise.all(['a', 'b', 'c', 'd', 'home'].map((org) => company(service, org).pay(1)));
  expect(replies.map(({ body }) => body.code ?? body.outcome).sort()).toEqual([
    ...Array(3).fill('allowed'),
    ...Array(2).fill('too_many_tenants'),
  ]);
});

test("existing data becomes the home tenant's, and no setting hands it to another", async () => {
  const contract = payments.replace(/.*actor.tenant.*\n/, '');
  const before = await start({
    contract,
    env: { COUNTERSIGN_TENANT_CLAIM: '', COUNTERSIGN_HOME_TENANT: '' },
  });
  await company(before, undefined).pay(5);
  const { databaseUrl } = before;
  const service = await start({ contract, databaseUrl });
  expect(await company(service, 'home').items('records/payment')).toHaveLength(1);
  expect(await company(service, 'acme').items('records/payment')).toEqual([]);

  await expect(startTestService({ contract, databaseUrl })).rejects.toThrow(
    'COUNTERSIGN_TENANT_CLAIM is required',
  );
  await expect(start({ contract, databaseUrl, env: { COUNTERSIGN_HOME_TENANT: 'acme' } })).rejects.toThrow(
    'the name of another tenant',
  );
});

test("the owner makes and upgrades each tenant's schema, and the service's role cannot rewrite its log", async () => {
  const { url } = await createTestDatabase();
  const startAs = async (username: string) => {
    await query(url, `CREATE ROLE ${username} LOGIN`);
    const lesser = Object.assign(new URL(url), { username }).href;
    const service = await start({
      databaseUrl: url,
      env: { DATABASE_URL: lesser, COUNTERSIGN_MIGRATION_URL: url },
    });
    expect((await company(service, 'acme').pay(1)).status).toBe(200);
    await service.close();
    return lesser;
  };
  const [first, second] = [
    await startAs(`r${randomBytes(6).toString('hex')}`),
    await startAs(`r${randomBytes(6).toString('hex')}`),
  ];
  const [{ id }] = await query(url, 'SELECT id FROM tenants');
  const log = `countersign_${id}.log_rows`;
  expect(await query(second, `SELECT FROM ${log}`)).toHaveLength(3);
  await expect(query(second, `DELETE FROM ${log}`)).rejects.toThrow('permission denied');
  await expect(query(first, `SELECT FROM ${log}`)).rejects.toThrow('permission denied');
});

test('a new master key, with renewed keys, reaches every tenant and loses nothing', async () => {
  const before = await start();
  const held = (await company(before, 'acme').pay(150)).body.id;
  await before.close();
  const next = randomBytes(32);
  await rotateMasterKey({ url: before.databaseUrl }, Buffer.from(testMasterKey, 'base64'), {
    next,
    renew: true,
  });

  const service = await start({
    databaseUrl: before.databaseUrl,
    env: { COUNTERSIGN_MASTER_KEY: next.toString('base64') },
  });
  const acme = company(service, 'acme');
  expect(await acme.items('approvals')).toMatchObject([{ id: held }]);
  expect(await acme.items('audit/keys')).toMatchObject([{ version: 2 }, { version: 1 }]);
});
