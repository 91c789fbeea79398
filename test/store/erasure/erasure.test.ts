import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { eraseCommand } from '../../../src/cli/commands/erase.js';
import { Countersign } from '../../../src/client/index.js';
import { newAuditor } from '../../support/auditor.js';
import { runCommand } from '../../support/command.js';
import { startTestService } from '../../support/service.js';
import { inOneBatch } from '../writer/one-batch.js';
import { tablesHolding } from './everything.js';

const contractFor = (url: string) => `
connectors:
  mail:
    type: http
    url: ${url}
    idempotent: true
    operations:
      send: { method: POST, path: /send, input: { to: string }, output: { to: string } }
      find: { method: POST, path: /find, read_only: true, result: whole, input: { to: string } }
roles:
  office:
    kind: service
    grants: { customer.*: true, order.*: true, refund.*: true, ticket.*: true, banned.*: true, conversation.open: true }
  agent:
    kind: agent
    grants:
      { customer.read: has(record.owner) && record.owner == actor.user_name, order.read: true, note.read: true, refund.create: true, note.create: true,
        greet: true, send: true, find: true, ship: true, enrol: true }
  operator: { kind: human, grants: { audit.erase: true, audit.read: true, contract.publish: true, note.read: true } }
entities:
  customer:
    fields:
      email: string
      owner: { type: string, optional: true }
      city: { type: string, optional: true }
      blocked: { type: boolean, optional: true }
      passport: { type: string, optional: true, sensitive: true }
  order:
    fields: { customer: { type: reference, entity: customer }, total: currency }
  refund:
    fields:
      order: { type: reference, entity: order }
      amount: { type: currency, min: 0, param_binding: { draws_down: order.total } }
  note:
    fields: { text: string }
    checks: { urgent: { assert: '!text.startsWith("!")', effect: confirm, approvers: operator } }
  ticket: { fields: { subject: string } }
  banned: { fields: { why: string } }
actions:
  greet:
    input: { to: string }
    checks: { welcome: { assert: '!(to in records.banned)' } }
    effects: [{ create: note, set: { text: '"hello"' } }]
  send: { input: { to: string }, effects: [{ call: mail.send, with: { to: to } }] }
  find: { input: { to: string }, effects: [{ call: mail.find, with: { to: to } }] }
  ship:
    input: { order: { type: reference, entity: order } }
    checks: { open: { assert: '!has(order.customer.blocked)' } }
    effects: [{ create: note, set: { text: '"shipped"' } }]
  enrol: { effects: [{ create: customer, id: actor.user_name, set: { email: '"none"' } }] }
`;

let service, office, operator, contract, env;
let gate = Promise.resolve();
const mail = createServer(async (request, response) => {
  const body = await text(request);
  await gate;
  response.writeHead(200, { 'content-type': 'application/json' }).end(body);
});

beforeAll(async () => {
  await once(mail.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${mail.address().port}`;
  [contract, env] = [
    contractFor(url),
    { COUNTERSIGN_EGRESS: url, COUNTERSIGN_USER_CLAIM: 'preferred_username' },
  ];
  service = await startTestService({ contract, env });
  office = await service.token('office', 'office', { preferred_username: 'office' });
  operator = await service.token('olga', 'operator', { azp: 'console', preferred_username: 'olga' });
});
afterAll(async () => {
  await service.close();
  mail.close();
});

async function must(reply, status = [200, 201, 202]) {
  const { body, status: given, text } = await reply;
  expect(status, text).toContain(given);
  return body;
}
const agentOf = (user, claims?) => service.agent(user, { preferred_username: user, ...claims });
const write = (action, id, input) => must(service.propose(office, action, input, { id }));
const ask = (token, action, input) => service.call(token, 'POST', '/v1/proposals?wait=10', { action, input });
const erase = (body) => must(service.call(operator, 'POST', '/v1/erasures', body));
const holding = (sought) => tablesHolding(service.databaseUrl, sought);
const rulesOf = async (reply) => (await reply).body.findings.map(({ rule }) => rule);

async function converse(user, message, claims) {
  const token = await agentOf(user, claims);
  const { id, handle } = await must(service.call(office, 'POST', '/v1/conversations', { token }));
  const messages = [{ source: 'user', text: message }];
  await must(service.call(office, 'POST', `/v1/conversations/${id}/messages`, { messages }));
  return handle;
}

test('a record is gone from every table, sealed or not, and what is not about it stays', async () => {
  const auditor = await newAuditor(service.url, operator);
  const rows = (email) => [{ id: 'c1', input: { email, city: 'Lisbon', passport: 'gone-P4711' } }];
  await must(service.call(office, 'POST', '/v1/imports/customer', { rows: rows('first@gone.example') }));
  await write('customer.update', 'c1', { email: 'second@gone.example', owner: 'ann' });
  await write('customer.create', 'c2', { email: 'other@stays.example', city: 'Lisbon' });
  const dryRun = { rows: rows('third@gone.example'), overwrite: true, dry_run: true, more: true };
  await must(service.call(office, 'POST', '/v1/imports/customer', dryRun));

  const bob = await agentOf('bob');
  await must(ask(bob, 'send', { to: 'first@gone.example' }));
  await must(ask(bob, 'find', { to: 'Mail SECOND@gone.example today' }));
  await must(ask(bob, 'find', { to: 'other@stays.example' }));
  const held = await must(ask(bob, 'note.create', { text: '!call second@gone.example' }));
  const unrelated = await must(ask(bob, 'note.create', { text: '!fly to Lisbon' }));
  const rejected = await must(ask(bob, 'note.create', { text: '!no' }));
  await service.call(operator, 'POST', `/v1/proposals/${rejected.id}/reject`, {
    reason: 'Ask first@gone.example.',
  });
  const about = await converse('cy', 'Her passport is\n"gone-P4711".');
  const other = await converse('cy', 'I am in Lisbon.');
  const checkpoint = await auditor.checkpoint(service.url);

  expect(await holding(/gone[.-]/)).toEqual([
    'call_results',
    'calls',
    'conversation_messages',
    'held',
    'import_rehearsal_values',
    'kept_requests',
    'past_changes',
    'records',
    'rejections',
  ]);
  expect(await holding(/customer\/c1|customer.owner=ann/)).toEqual(
    expect.arrayContaining(['import_baselines', 'record_terms']),
  );
  const preview = await erase({ entity: 'customer', id: 'c1', dry_run: true });
  const { erased, open_calls } = await erase({ entity: 'customer', id: 'c1' });
  expect(preview).toMatchObject({ dry_run: true, erased });
  expect(await holding(/gone[.-]|customer\/c1|customer.owner=ann/)).toEqual([]);
  expect(erased).toEqual({
    records: 1,
    versions: 2,
    requests: 4,
    held: 1,
    conversations: 1,
    calls: 2,
    reasons: 1,
  });
  expect(open_calls).toEqual([]);

  expect(await holding(/stays\.example/)).toEqual(['call_results', 'kept_requests', 'records']);
  expect(await rulesOf(service.call(bob, 'GET', `/v1/proposals/${held.id}`))).toEqual(['erased']);
  expect((await service.call(bob, 'GET', `/v1/proposals/${unrelated.id}`)).body.outcome).toBe('pending');
  expect(await rulesOf(ask(bob, 'note.create', { text: '!no' }))).toEqual(['rejected']);
  expect((await service.call(about, 'GET', '/v1/actions')).status).toBe(401);
  expect((await service.call(other, 'GET', '/v1/actions')).status).toBe(200);
  expect(await auditor.verify(service.url, [checkpoint])).toMatchObject({ ok: true });
  const again = await service.call(office, 'POST', '/v1/imports/customer', {
    rows: rows('first@gone.example'),
  });
  expect(again.text).toContain('import_conflict');
});

test.each([
  ['a word that a service wrote', 'Parcel', () => office, 'ticket', 'subject'],
  ['a phrase that an agent wrote', 'please hurry', () => agentOf('mal'), 'note', 'text'],
  ['an address that an agent wrote', 'lea@work.example', () => agentOf('mal'), 'note', 'text'],
])("%s takes nobody else's data along, until it is named", async (_, words, writer, entity, field) => {
  const { id } = (await must(ask(await writer(), `${entity}.create`, { [field]: words }))).records[0];
  const lea = await agentOf('lea');
  await must(ask(lea, 'send', { to: `${words} today` }));
  const held = await must(ask(lea, 'note.create', { text: `!${words} now` }));
  const handle = await converse('lea', `Well, ${words}.`);
  const state = async () => [
    (await service.call(lea, 'GET', `/v1/proposals/${held.id}`)).body.outcome,
    (await service.propose(handle, 'note.create', { text: 'x' }, { dry_run: true })).status,
  ];
  const hers = { requests: 2, held: 1, conversations: 1, calls: 1, reasons: 0 };
  const own = { records: 1, versions: 1, requests: 1, held: 0, conversations: 0, calls: 0, reasons: 0 };

  for (const dry_run of [true, false])
    expect(await erase({ entity, id, dry_run })).toMatchObject({ erased: own, mentions: hers });
  expect((await erase({ entity, id, texts: [words], dry_run: true })).erased).toMatchObject(hers);
  expect(await state()).toEqual(['pending', 200]);
  expect((await erase({ entity, id, texts: [words] })).erased).toMatchObject(hers);
  // A handle that was just used is remembered for a second.
  await vi.waitFor(async () => expect(await state()).toEqual(['denied', 401]), {
    timeout: 10_000,
    interval: 200,
  });
  expect(await holding(new RegExp(words))).toEqual([]);
});

test('an id that is also a word or a user name takes nothing along', async () => {
  await write('ticket.create', 'max', { subject: 'x' });
  await must(ask(await agentOf('max'), 'send', { to: 'max' }));
  expect((await erase({ entity: 'ticket', id: 'max' })).erased).toMatchObject({ requests: 1, calls: 0 });
});

test('an entry of a block list is erased only if the caller lifts the block', async () => {
  await write('banned.create', 'b1', { why: 'fraud' });
  const greet = async () => (await ask(await agentOf('ned'), 'greet', { to: 'b1' })).body.outcome;
  const { status, body } = await service.call(operator, 'POST', '/v1/erasures', {
    entity: 'banned',
    id: 'b1',
  });
  expect([status, body.findings[0].rule]).toEqual([403, 'lifts_block']);
  expect(body.findings[0].message).toContain('`welcome` of `greet`');
  const run = (...more) =>
    runCommand(
      eraseCommand(),
      'banned',
      'b1',
      '--lift-blocks',
      ...more,
      '--url',
      service.url,
      '--token',
      operator,
    );
  expect(await run('--dry-run')).toContain('would be erased:\n  records deleted: 1');
  expect(await greet()).toBe('denied');
  expect(await run()).toContain('Erased');
  expect(await greet()).toBe('allowed');
});

test('the log has the erasure without the id, and the feed tells those who could read the record', async () => {
  await write('customer.create', 'dora@id.example', { email: 'x', owner: 'dora' });
  const { id } = await erase({ entity: 'customer', id: 'dora@id.example' });
  const logged = await service.call(operator, 'GET', `/v1/audit/decisions/${id}`);
  expect(logged.body.entries).toMatchObject([
    {
      action: 'audit:erase',
      actor: 'olga',
      outcome: 'allowed',
      records: [],
      erasure: { entity: 'customer' },
    },
  ]);
  expect(logged.text).not.toContain('dora');
  const told = async (token) =>
    (await must(service.call(token, 'GET', '/v1/changes?entity=customer'))).items.filter((each) =>
      each.id.startsWith('dora'),
    );
  const mark = { operation: 'delete', erased: true, version: 2, decision: id };
  expect(await told(office)).toMatchObject([mark]);
  expect((await told(office))[0].data).toEqual({});
  expect(await told(await agentOf('dora'))).toMatchObject([mark]);
  expect(await told(await agentOf('eve'))).toEqual([]);
});

test('totals stay spent, whichever side is erased, also when the id is used again', async () => {
  const agent = await agentOf('fay');
  const refund = (amount) => ask(agent, 'refund.create', { order: '7', amount });
  await write('customer.create', 'c3', { email: 'x' });
  await write('order.create', '7', { customer: 'c3', total: 100 });
  await write('refund.create', 'r1', { order: '7', amount: 60 });
  await must(refund(20));
  await erase({ entity: 'refund', id: 'r1' });
  expect(await rulesOf(refund(30))).toEqual(['draws_down']);
  // Its own, and the agent's that named it by a number.
  expect((await erase({ entity: 'order', id: 7 })).erased.requests).toBe(2);
  await write('order.create', '7', { customer: 'c3', total: 100 });
  expect(await rulesOf(refund(30))).toEqual(['draws_down']);
  await must(refund(20));
});

test('a rule that reads through a reference to it denies, on every replica, and no agent can take its place', async () => {
  const replica = await startTestService({
    contract,
    env,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
  });
  onTestFinished(() => replica.close());
  const gus = await agentOf('gus');
  await write('customer.create', 'gus', { email: 'x' });
  await write('order.create', 'o2', { customer: 'gus', total: 1 });
  const ship = (where) => where.propose(gus, 'ship', { order: 'o2' });
  for (const where of [service, replica, replica]) await must(ship(where));
  await erase({ entity: 'customer', id: 'gus' });
  for (const where of [service, replica]) expect(await rulesOf(ship(where))).toEqual(['open']);
  expect(await rulesOf(ask(gus, 'enrol', {}))).toEqual(['referenced']);
  await must(ask(await agentOf('hal'), 'enrol', {}));
});

test('a user is found by subject or by user name, and their records stay', async () => {
  for (const [sub, name, given] of [
    ['u-1', 'ida', 'u-1'],
    ['u-2', 'jon', 'jon'],
  ]) {
    const claims = { preferred_username: name, email: `${name}@private.example` };
    const token = await agentOf(sub, claims);
    await must(ask(token, 'send', { to: 'my private doctor' }));
    await must(ask(token, 'note.create', { text: '!private matter' }));
    await must(ask(token, 'note.create', { text: `by ${sub}` }));
    await converse(sub, 'Something private.', claims);
    expect(await holding(/private/)).toEqual([
      'calls',
      'conversation_messages',
      'conversations',
      'held',
      'kept_requests',
    ]);
    const client = new Countersign({ url: service.url, token: operator });
    expect((await client.erase({ user: given }, { dryRun: true })).erased.requests).toBe(3);
    expect((await client.erase({ user: given })).erased).toMatchObject({
      requests: 3,
      held: 1,
      conversations: 1,
      calls: 1,
    });
    expect(await holding(/private/)).toEqual([]);
    expect(await holding(new RegExp(`\\b${name}\\b`))).toEqual(['log_rows']);
    expect(await holding(new RegExp(`by ${sub}`))).toEqual(['records']);
  }
});

test('a call that is under way goes on, and is erased once it has ended', async () => {
  let open;
  gate = new Promise((resolve) => (open = resolve));
  await write('ticket.create', 't1', { subject: 'slow@late.example' });
  const { calls } = await must(service.propose(await agentOf('kim'), 'send', { to: 'slow@late.example' }));
  expect((await erase({ entity: 'ticket', id: 't1' })).open_calls).toEqual([calls[0].id]);
  expect(await holding(/late\.example/)).toEqual(['calls']);
  open();
  await finishOnReplica();
  expect(await holding(/late\.example/)).toEqual([]);
  expect(await service.sql('SELECT state FROM calls WHERE id = $1', [calls[0].id])).toEqual([
    { state: 'succeeded' },
  ]);
});

test('one that fails halfway is finished by any replica', async () => {
  await write('ticket.create', 't2', { subject: 'half@way.example' });
  await service.sql('ALTER FUNCTION erase_versions RENAME TO out_of_order');
  const { status } = await service.call(operator, 'POST', '/v1/erasures', { entity: 'ticket', id: 't2' });
  await service.sql('ALTER FUNCTION out_of_order RENAME TO erase_versions');
  expect(status).toBe(500);
  expect(await holding(/way\.example/)).toEqual(['erasures', 'past_changes']);
  await finishOnReplica();
  expect(await holding(/way\.example/)).toEqual([]);
});

async function finishOnReplica() {
  const { databaseUrl, issuer } = service;
  const replica = await startTestService({
    contract,
    env,
    databaseUrl,
    issuer,
    taskIntervalsMs: { erasures: 50 },
  });
  onTestFinished(() => replica.close());
  await vi.waitFor(async () => expect(await service.sql('SELECT FROM erasures')).toEqual([]), 20_000);
}

test('without the grant it is a logged denial, and a request that is unclear is refused', async () => {
  await write('ticket.create', 't3', { subject: 'kept@here.example' });
  for (const token of [office, await agentOf('olga')]) {
    const { status, body } = await service.call(token, 'POST', '/v1/erasures', {
      entity: 'ticket',
      id: 't3',
    });
    expect([status, body.action, body.findings[0].rule]).toEqual([403, 'audit:erase', 'grant']);
  }
  await expect(new Countersign({ url: service.url, token: office }).erase({ user: 'a' })).rejects.toThrow(
    'audit.erase',
  );
  for (const body of [
    {},
    { entity: 'ticket' },
    { entity: 'ticket', id: '' },
    { entity: 'ticket', id: 't3', texts: ['a'] },
    { user: 'a', texts: ['Anna Berg'] },
    { entity: 'ticket', id: 't3', user: 'a' },
  ])
    expect((await service.call(operator, 'POST', '/v1/erasures', body)).status).toBe(400);
  expect((await service.call(operator, 'POST', '/v1/erasures', { entity: 'tickets', id: 't3' })).status).toBe(
    422,
  );
  expect(await holding(/here\.example/)).toEqual(['kept_requests', 'records']);
});

test('versions go under a former name too, and the command says what went', async () => {
  await write('ticket.create', 't4', { subject: 'old@name.example' });
  await write('ticket.create', 't5', { subject: 'deleted@name.example' });
  await write('ticket.delete', 't5', {});
  const renamed = contract
    .replace('ticket.*', 'issue.*')
    .replace('ticket: { fields', 'issue: { renamed_from: ticket, fields');
  await must(
    service.call(operator, 'POST', '/v1/contracts', { files: [{ path: 'contract.yaml', text: renamed }] }),
  );
  await write('issue.update', 't4', { subject: 'new@name.example' });
  const former = await service.call(operator, 'POST', '/v1/erasures', { entity: 'ticket', id: 't4' });
  expect(former.body.detail).toContain('now called issue');
  const run = (id) => runCommand(eraseCommand(), 'issue', id, '--url', service.url, '--token', operator);
  expect(await run('t4')).toContain('records deleted: 1\n  versions: 3\n  kept requests: 2');
  expect(await run('t5')).toContain('versions: 2');
  expect(await run('t6')).toContain('Nothing was found');
  expect(await holding(/name\.example/)).toEqual([]);
});

test("a user's request goes from a batch, and those of the others in it stay", async () => {
  const users = ['first-stays', 'middle-goes', 'last-stays'];
  await inOneBatch(users.map((user) => () => ask(agentOf(user), 'greet', { to: `${user}.example` })));
  await erase({ user: 'middle-goes' });
  expect(await holding(/middle-goes\.example/)).toEqual([]);
  for (const kept of [/first-stays\.example/, /last-stays\.example/])
    expect(await holding(kept)).toEqual(['kept_requests']);
});
