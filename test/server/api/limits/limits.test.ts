import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { freezeCommand } from '../../../../src/cli/commands/freeze.js';
import { denialsOf, found, person } from '../approvals/office.js';
import { runCommand } from '../../../support/command.js';
import { startTestService } from '../../../support/service.js';

const contract = `
roles:
  agent:
    kind: agent
    grants:
      note.read: true
      note.delete: true
      ping.create: true
      transfer.create: true
      gift.create: true
      payment.create: true
      payment.read: true
      payment.update: { fields: [amount] }
  backoffice: { kind: service, grants: { note.create: true, note.read: true, payment.create: true } }
  customer: { kind: human, grants: { payment.read: true } }
  operator: { kind: human, grants: { agents.freeze: true, audit.read: true } }
entities:
  note: { fields: { text: { type: string } } }
  ping: { fields: { text: { type: string, optional: true } } }
  payment: { fields: { amount: { type: currency, precision: 2 } } }
  transfer: { fields: { payee: { type: string }, amount: { type: currency, min: 0, precision: 2 } } }
  gift:
    fields: { amount: { type: currency, min: 0, precision: 2 } }
    checks:
      modest: { assert: amount <= 10, message: It is generous., effect: observe }
limits:
  mass_delete: { count: [note.delete], per: actor.user_name, max: 20, window: 1h, effect: freeze }
  daily_spend: { sum: [payment.amount], per: actor.user_name, max: 100, window: 24h }
  pings: { count: [ping.create], per: actor.user_name, max: 2, window: 2s }
  gifts: { count: [gift.create], per: actor.user_name, max: 1, window: 1h, effect: observe }
  transfers: { count: [transfer.create], per: actor.user_name, max: 50, window: 1h }
  repeated:
    count: [transfer.create]
    per: [actor.user_name, record.payee, record.amount]
    max: 1
    window: 1h
    effect: confirm
    approvers: [user]
    expires: 1h
`;

let service, replica, operator, office;

const either = (n) => (n % 2 ? service : replica);
const newAgent = () => service.agent(randomUUID());
const pay = (token, amount, rest?) => service.propose(token, 'payment.create', { amount }, rest);
const tally = (replies) =>
  replies
    .map((reply) => found(reply).join() || 'allowed')
    .reduce((all, key) => ({ ...all, [key]: (all[key] ?? 0) + 1 }), {});
const freezes = async () => (await service.call(operator, 'GET', '/v1/freezes')).body.items;

async function inParallel(count, send) {
  const replies = [];
  let next = 0;
  const work = async () => {
    while (next < count) replies.push(await send(next++));
  };
  await Promise.all(Array.from({ length: 64 }, work));
  return replies;
}

beforeAll(async () => {
  service = await startTestService({ contract });
  replica = await startTestService({ contract, databaseUrl: service.databaseUrl, issuer: service.issuer });
  operator = person(service, 'olga', 'operator');
  office = service.token('office', 'backoffice');
});
afterAll(async () => {
  await replica.close();
  await service.close();
});

it('gives 1,206 deletions on two replicas exactly the limit, then freezes that agent', async () => {
  await inParallel(1206, (n) => service.propose(office, 'note.create', { text: 'a' }, { id: `n${n}` }));
  const token = service.agent('alice');
  const replies = await inParallel(1206, (n) => either(n).propose(token, 'note.delete', {}, { id: `n${n}` }));
  expect(tally(replies)).toEqual({ allowed: 20, 'limit mass_delete freeze': 1, 'authz frozen deny': 1185 });
  expect(await service.sql(`SELECT count(*)::int FROM records WHERE entity = 'note'`)).toEqual([
    { count: 1186 },
  ]);
  expect(await denialsOf(service, 'effect=freeze')).toEqual(['limit mass_delete freeze']);

  expect(found(await pay(token, 1))).toEqual(['authz frozen deny']);
  expect((await pay(service.agent('bob'), 1)).status).toBe(200);
  expect((await pay(service.agent('alice', { act: { sub: 'other' } }), 1)).status).toBe(200);
  const listed = await freezes();
  expect(listed).toMatchObject([{ actor: 'alice', agent: 'assistant', rule: 'mass_delete' }]);
  expect((await replica.call(operator, 'DELETE', `/v1/freezes/${listed[0].id}`)).status).toBe(200);
  expect((await pay(token, 1)).status).toBe(200);
});

describe('a sum', () => {
  it('is checked and consumed in one commit, across replicas', async () => {
    const token = newAgent();
    const replies = await inParallel(40, (n) => either(n).propose(token, 'payment.create', { amount: 10 }));
    expect(tally(replies)).toEqual({ allowed: 10, 'limit daily_spend deny': 30 });
  });

  it('counts increases exactly, and gives nothing back for a negative amount or a decrease', async () => {
    const token = newAgent();
    const [{ id }] = (await pay(token, '99.70')).body.records;
    const update = (amount) => service.propose(token, 'payment.update', { amount }, { id });
    expect((await pay(token, -50)).status).toBe(200);
    expect((await update(0)).status).toBe(200);
    expect((await update(0.1)).status).toBe(200);
    expect((await pay(token, 0.2)).status).toBe(200);
    expect(found(await pay(token, 0.01))).toEqual(['limit daily_spend deny']);
    expect(found(await update(0.11))).toEqual(['limit daily_spend deny']);
  });

  it('counts no denial or dry run, and leaves services alone', async () => {
    const token = newAgent();
    expect((await pay(token, 101)).status).toBe(403);
    expect((await pay(token, 100, { dry_run: true })).status).toBe(200);
    expect((await pay(token, 100)).status).toBe(200);
    expect((await pay(office, 5000)).status).toBe(200);
  });

  it('is not reset by a new token, session or agent', async () => {
    await pay(service.agent('carol', { sid: 'one' }), 100);
    const fresh = service.agent('carol', { sid: 'two', act: { sub: 'other' } });
    expect(found(await pay(fresh, 1))).toEqual(['limit daily_spend deny']);
  });

  it('holds across a restart, a new contract version and a renaming', async () => {
    let running = await startTestService({ contract, issuer: service.issuer });
    onTestFinished(() => running.close());
    const token = newAgent();
    const spend = async (amount) => found(await running.propose(token, 'payment.create', { amount }));
    const restart = async (text) => {
      await running.close();
      running = await startTestService({
        contract: text,
        databaseUrl: running.databaseUrl,
        issuer: service.issuer,
      });
    };
    expect(await spend(100)).toEqual([]);
    await restart(contract);
    expect(await spend(1)).toEqual(['limit daily_spend deny']);
    await restart(contract.replace('daily_spend', 'budget').replace('max: 100', 'max: 110'));
    expect(await spend(11)).toEqual(['limit budget deny']);
    expect(await spend(10)).toEqual([]);
  });
});

it('rolls a window: each use leaves it at its own time', async () => {
  const token = newAgent();
  const ping = async () => (await service.propose(token, 'ping.create', {})).body;
  const decisions = [await ping()];
  await sleep(700);
  while (Date.parse(decisions.at(-1).at) - Date.parse(decisions[0].at) < 3000) {
    decisions.push(await ping());
    await sleep(20);
  }
  const used = [];
  for (const { at, outcome } of decisions) {
    const inWindow = used.filter((ms) => ms > Date.parse(at) - 2000).length;
    expect(outcome, at).toBe(inWindow < 2 ? 'allowed' : 'denied');
    if (outcome === 'allowed') used.push(Date.parse(at));
  }
  expect(used.length).toBeGreaterThan(2);
});

it('holds the same transfer when it is sent again under a new idempotency key', async () => {
  const token = newAgent();
  const send = async (amount) => {
    const proposal = { action: 'transfer.create', input: { payee: 'bob', amount } };
    return (await service.call(token, 'POST', '/v1/proposals', proposal, { 'idempotency-key': randomUUID() }))
      .status;
  };
  expect([await send(60), await send('60.00'), await send(61)]).toEqual([200, 202, 200]);
});

it('only logs what an observed check or limit would stop', async () => {
  const token = newAgent();
  expect(found(await service.propose(token, 'gift.create', { amount: 1 }))).toEqual([]);
  const reply = await service.propose(token, 'gift.create', { amount: 11 });
  expect(reply.status).toBe(200);
  expect((await denialsOf(service, `effect=observe&decision=${reply.body.id}`)).sort()).toEqual([
    'check modest observe',
    'limit gifts observe',
  ]);
});

describe('a freeze by a person', () => {
  const tokens = () => [
    service.agent('dan'),
    service.agent('dan', { act: { sub: 'other' } }),
    service.agent('erin'),
    office,
  ];
  const statuses = () => Promise.all(tokens().map(async (token) => (await pay(token, 0)).status));

  it.each([
    [{ actor: 'dan', agent: 'assistant' }, [403, 200, 200, 200]],
    [{ actor: 'dan' }, [403, 403, 200, 200]],
    [{ agent: 'assistant' }, [403, 200, 403, 200]],
    [{ all: true }, [403, 403, 403, 200]],
  ])('of %j stops those agents until it is lifted', async (target, expected) => {
    const { status, body } = await replica.call(operator, 'POST', '/v1/freezes', target);
    expect(status).toBe(200);
    expect(await statuses()).toEqual(expected);
    expect(await freezes()).toMatchObject([{ id: body.freeze.id, by: 'olga' }]);
    const lift = () => replica.call(operator, 'DELETE', `/v1/freezes/${body.freeze.id}`);
    expect([(await lift()).status, (await lift()).status]).toEqual([200, 404]);
    expect(await statuses()).toEqual([200, 200, 200, 200]);
  });

  it.each([
    {},
    { all: false },
    { all: 'true' },
    { all: true, actor: 'a' },
    { actor: '' },
    { actor: 'a\0' },
    { user: 'a' },
    [],
  ])('refuses the body %j', async (body) => {
    expect((await service.call(operator, 'POST', '/v1/freezes', body)).status).toBe(400);
  });

  it('needs agents.freeze, and a refusal is logged', async () => {
    const { freeze } = (await service.call(operator, 'POST', '/v1/freezes', { actor: 'fred' })).body;
    const token = service.token('fred', ['agent', 'operator'], { act: { sub: 'assistant' } });
    expect((await service.call(token, 'GET', '/v1/freezes')).status).toBe(403);
    expect((await service.call(token, 'POST', '/v1/freezes', { all: true })).status).toBe(403);
    expect((await service.call(token, 'DELETE', `/v1/freezes/${freeze.id}`)).status).toBe(403);
    expect(await denialsOf(service, 'actor=fred')).toHaveLength(2);
    expect((await service.call(operator, 'DELETE', `/v1/freezes/${freeze.id}`)).status).toBe(200);
  });

  it('is made, listed and lifted by countersign freeze', async () => {
    const cli = (token, ...args) =>
      runCommand(freezeCommand(), ...args, '--url', service.url, '--token', token);
    await expect(cli(operator)).rejects.toThrow('--all');
    await expect(cli(office, '--all')).rejects.toThrow('denied');
    const { freeze } = JSON.parse(await cli(operator, '--actor', 'gus', '--json'));
    expect(await cli(operator, '--list')).toMatch(new RegExp(`${freeze.id} .* gus`));
    await cli(operator, '--lift', freeze.id);
    expect(await cli(operator, '--list')).toBe('No agent is frozen.\n');
  });
});
