import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { showApprovalRequest } from '../../../src/cli/commands/approvals.js';
import { person, review } from '../../server/api/approvals/office.js';
import { filesOf } from '../../server/api/contracts/shop.js';
import { startTestService } from '../../support/service.js';

const contract = `
roles:
  agent:
    kind: agent
    grants: { card.read: true, card.create: true, card.update: { when: true, fields: [label] }, reset_pin: true, unlock: true, close: true }
  clerk: { kind: service, grants: { card.read: true, card.create: true, card.update: true, contract.publish: true } }
  owner: { kind: human, grants: { card.read: true } }
  guard: { kind: human }
entities:
  card:
    fields:
      label: { type: string, agent_writable: It is only a name. }
      colour: { type: string, optional: true }
      pin: { type: string, min_length: 8, sensitive: true, agent_writable: Users choose it. }
      spare: { type: string, optional: true, sensitive: true }
      recovery: { type: object, optional: true, sensitive: true, fields: { words: { type: list, items: string } } }
actions:
  unlock:
    input: { card_id: { type: reference, entity: card }, guess: { type: string, sensitive: true } }
    checks: { right: { assert: guess == card_id.pin, message: Wrong. } }
    effects: [{ update: card_id, set: { label: "'open'" } }]
  reset_pin:
    description: Gives a card a new PIN.
    input:
      card_id: { type: reference, entity: card }
      new_pin: { type: string, sensitive: true }
      fee: { type: currency, precision: 2, param_binding: { bind: '2.5' } }
    checks: { agreed: { assert: false, message: Ask., effect: confirm, approvers: [owner, guard] } }
    effects: [{ update: card_id, set: { pin: new_pin } }]
  close:
    input: { card_id: { type: reference, entity: card } }
    checks: { closing: { assert: false, message: Ask., effect: confirm, approvers: [owner, guard] } }
    effects: [{ delete: card_id }]
`;

let service;
let agent;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract });
  agent = service.agent('alice');
  clerk = service.token('carl', 'clerk');
});
afterAll(() => service?.close());

const get = (token, path) => service.call(token, 'GET', `/v1/${path}`);
const publish = (text, rest?) =>
  service.call(clerk, 'POST', '/v1/contracts', { files: filesOf(text), ...rest });
const secret = () => `hush-${randomUUID()}`;

async function newCard(more = {}) {
  const data = { label: 'mine', pin: secret(), recovery: { words: [secret()] }, ...more };
  const id = randomUUID();
  expect((await service.propose(clerk, 'card.create', data, { id })).status).toBe(200);
  return { id, data };
}

async function inboxItem(role, id) {
  const { body } = await get(person(service, 'paula', role), 'approvals');
  return body.items.find((item) => item.id === id);
}

it('shows a sensitive value to every reader but an agent, and keeps it out of tables and logs', async () => {
  const data = { label: 'a', pin: secret(), recovery: { words: [secret()] } };
  const key = { 'idempotency-key': 'once' };
  const create = () =>
    service.call(agent, 'POST', '/v1/proposals', { action: 'card.create', input: data }, key);
  const created = await create();
  const { id } = created.body.records[0];
  expect(created.body.records[0].data).toEqual({ label: 'a' });

  const replies = [
    created,
    await create(),
    await service.propose(agent, 'card.update', { label: 'b' }, { id }),
    await service.propose(agent, 'card.update', { label: 'c' }, { id, dry_run: true }),
    await service.propose(agent, 'card.create', { label: 'a', pin: 'hush-' }),
    await service.propose(agent, 'unlock', { card_id: id, guess: secret() }),
    await service.propose(agent, 'unlock', { card_id: id, guess: data.pin }),
    await service.propose(agent, 'reset_pin', { card_id: id, new_pin: secret() }),
    await get(agent, `proposals/${created.body.id}`),
    await get(agent, `records/card/${id}`),
    await get(agent, 'records/card'),
    await get(agent, 'changes'),
  ];
  expect(replies.map(({ status }) => status)).toEqual([
    200, 200, 200, 200, 403, 403, 200, 202, 200, 200, 200, 200,
  ]);
  expect(replies.map(({ text }) => text).join()).not.toContain('hush');
  expect(service.logs()).not.toContain('hush');

  const tables = await service.sql('SELECT tablename FROM pg_tables WHERE schemaname = current_schema()');
  expect(tables.length).toBeGreaterThan(10);
  for (const { tablename } of tables)
    expect(JSON.stringify(await service.sql(`SELECT t::text FROM ${tablename} t`)), tablename).not.toContain(
      'hush-',
    );
  expect(await service.sql('SELECT DISTINCT value_hash, value_masked FROM denials')).toEqual([
    { value_hash: null, value_masked: null },
  ]);

  expect((await get(clerk, `records/card/${id}`)).body.data).toEqual({ ...data, label: 'open' });
  expect((await get(clerk, `records/card?id=${id}`)).body.items[0].data.pin).toBe(data.pin);
  expect((await get(clerk, 'changes')).body.items.find((item) => item.id === id).data).toEqual(data);
  const updated = await service.propose(clerk, 'card.update', { label: 'a' }, { id });
  expect(updated.body.records[0].data).toEqual(data);
  expect((await get(clerk, `proposals/${updated.body.id}`)).body.records[0].data).toEqual(data);
});

it("logs one hash for records that differ only in what is sensitive, and hides the value's length", async () => {
  const ids = [(await newCard({ pin: '12345678' })).id, (await newCard({ pin: '1234567890123' })).id];
  const rows = await service.sql(
    `SELECT DISTINCT leaf::json #>> '{records,0,hash}' AS hash, length(data ->> '$sealed') AS length
     FROM log_entries JOIN changes USING (position) WHERE id = ANY($1)`,
    [ids],
  );
  expect(rows).toEqual([{ hash: expect.any(String), length: expect.any(Number) }]);
});

it('does not open values that were moved to another record', async () => {
  const [from, to] = [await newCard(), await newCard()];
  const [{ data }] = await service.sql('SELECT data FROM records WHERE id = $1', [to.id]);
  await service.sql('UPDATE records SET data = (SELECT data FROM records WHERE id = $1) WHERE id = $2', [
    from.id,
    to.id,
  ]);
  const { status } = await get(clerk, `records/card/${to.id}`);
  await service.sql('UPDATE records SET data = $1 WHERE id = $2', [data, to.id]);
  expect(status).toBe(500);
});

it('refuses a filter on a sensitive field', async () => {
  const { status, body } = await get(clerk, 'records/card?pin=12345678');
  expect([status, body.detail]).toEqual([400, '"pin" is sensitive, so it cannot be filtered on.']);
});

it('shows an approver what changes, and of the rest only ordinary fields that they may read', async () => {
  const [{ id, data }, pin] = [await newCard(), secret()];
  const held = (await service.propose(agent, 'reset_pin', { card_id: id, new_pin: pin, fee: 0 })).body.id;
  const write = { operation: 'update', entity: 'card', id, partial: true, supplied: [] };

  const item = await inboxItem('owner', held);
  expect(item.description).toBe('Gives a card a new PIN.');
  expect([item.input, item.supplied]).toEqual([
    { card_id: id, new_pin: pin, fee: '2.50' },
    ['card_id', 'new_pin'],
  ]);
  expect(item.writes).toEqual([
    {
      ...write,
      before: { label: 'mine', pin: data.pin },
      after: { label: 'mine', pin },
      sensitive: ['pin'],
      untrusted: { pin: 'agent' },
    },
  ]);
  expect((await inboxItem('guard', held)).writes).toEqual([
    { ...write, before: {}, after: { pin }, untrusted: { pin: 'agent' } },
  ]);

  const text = showApprovalRequest(item).join('\n');
  expect(text).toContain('Gives a card a new PIN.');
  expect(text).toMatch(/fee +"2.50" +contract/);
  expect(text).toMatch(new RegExp(`pin +[(]sensitive[)] +"${pin}"`));
  expect(text).not.toContain(data.pin);

  expect((await review(service, person(service, 'paula', 'guard'), held)).body).toMatchObject({
    outcome: 'allowed',
    records: [],
  });
  expect((await get(clerk, `records/card/${id}`)).body.data).toEqual({ ...data, pin });
});

it('does not let a held delete show a record to someone who may not read it', async () => {
  const held = (await service.propose(agent, 'close', { card_id: (await newCard()).id })).body.id;
  expect((await inboxItem('owner', held)).writes[0].before).toEqual({ label: 'mine' });
  expect((await inboxItem('guard', held)).writes[0].before).toEqual({});
});

it('checks sealed values against a new contract', async () => {
  await newCard();
  const dryRun = { dry_run: true };
  expect((await publish(contract.replace('min_length: 8', 'min_length: 7'), dryRun)).status).toBe(200);
  const { body } = await publish(contract.replace('min_length: 8', 'min_length: 70'));
  expect(body.examples[0].reason).toMatch(/^pin .*70/);
});

it('lets a field become ordinary only once it is empty, and never shows what it held', async () => {
  const { id } = await newCard({ spare: secret() });
  const opened = contract.replace(
    'spare: { type: string, optional: true, sensitive: true',
    'spare: { type: string, optional: true',
  );
  expect((await publish(opened)).body.examples).toEqual([
    { entity: 'card', id, reason: 'spare is stored as sensitive, and would no longer be' },
  ]);
  const decision = (await service.propose(clerk, 'card.update', {}, { id, unset: ['spare'] })).body;
  expect(decision.outcome).toBe('allowed');
  expect((await publish(opened)).status).toBe(200);
  for (const token of [agent, clerk]) {
    const versions = (await get(token, 'changes?limit=500')).body.items.filter((item) => item.id === id);
    expect(versions.map(({ data }) => data.spare)).toEqual([undefined, undefined]);
  }
  expect((await publish(contract)).status).toBe(200);
});

it('does not let a field become sensitive once any version has held it in the clear', async () => {
  const { id } = await newCard({ colour: 'red' });
  const closed = contract.replace('colour: { type: string,', 'colour: { type: string, sensitive: true,');
  const examples = [
    { entity: 'card', id, reason: expect.stringContaining('colour has been stored unencrypted') },
  ];
  expect((await publish(closed)).body.examples).toEqual(examples);
  await service.propose(clerk, 'card.update', {}, { id, unset: ['colour'] });
  expect((await publish(closed)).body.examples).toEqual(examples);
});
