import { afterAll, expect, it } from 'vitest';
import { activityCommand } from '../../../../src/cli/commands/incident/activity.js';
import { undoCommand } from '../../../../src/cli/commands/incident/undo.js';
import { eventsOf } from '../../../../src/server/outbound/webhooks/events.js';
import { Countersign } from '../../../../src/client/index.js';
import { runCommand } from '../../../support/command.js';
import { startPaymentsApi } from '../../../support/payments-api.js';
import { startTestService } from '../../../support/service.js';
import { incidentOn, rulesOf } from './incident.js';

const psp = await startPaymentsApi({
  charges: [{ id: 'ch_1', customer: 'c', amount: 9999900, description: '' }],
});
const contract = `
connectors:
  psp:
    type: http
    url: ${psp.url}
    auth: { secret: psp_key }
    minor_units: true
    operations:
      refund: { method: POST, path: /refunds, body: form, input: { charge: string, amount: money }, output: { id: string } }
types:
  money: { type: currency, currency: USD, min: 0, precision: 2 }
roles:
  agent:
    kind: agent
    grants:
      { note.read: true, note.create: true, note.update: { fields: [text, pin] }, note.delete: true, folder.read: true, folder.create: true,
        invoice.read: true, refund.read: true, refund.create: true, refund.delete: true,
        tip: true, tab.read: true, tip_paid.read: true, pay_out: true, give: true, swap: true, purse.read: true, room.read: true, booking.read: true, booking.delete: true }
  office:
    kind: service
    grants:
      { note.read: true, note.create: true, note.update: true, note.delete: true, folder.read: true, folder.create: true,
        folder.delete: true, tab.create: true, invoice.create: true, purse.create: true, room.create: true, room.read: true, booking.create: true }
  operator:
    kind: human
    grants:
      { agents.undo: true, audit.erase: true, note.read: true, folder.read: true, refund.read: true, purse.read: true, tab.read: true, tip_paid.read: true }
  auditor: { kind: human, grants: { audit.read: true, note.read: "record.text == 'open'" } }
entities:
  folder: { fields: { name: string } }
  note:
    fields:
      text: string
      pin: { type: string, optional: true, sensitive: true }
      folder: { type: reference, entity: folder, optional: true }
      owner: { type: string, param_binding: { bind: actor.user_name } }
  invoice: { fields: { total: money } }
  refund:
    fields:
      invoice: { type: reference, entity: invoice }
      amount: { type: money, param_binding: { draws_down: invoice.total } }
    checks: { large: { assert: amount <= 500, effect: confirm, approvers: [operator] } }
  purse: { fields: { balance: money } }
  room:
    fields: { name: string }
    referrers: { bookings: { from: booking.room, max_length: 10 } }
  booking:
    fields: { room: { type: reference, entity: room }, day: date }
    checks: { free: { assert: '!room.bookings.exists(b, b.day == day)', message: The room is taken. } }
  tab:
    fields: { rate: money }
    referrers: { tips: { from: tip_paid.tab, max_length: 10 } }
  tip_paid: { fields: { tab: { type: reference, entity: tab } } }
actions:
  tip:
    input: { tab: { type: reference, entity: tab } }
    checks: { twice: { assert: size(tab.tips) < 2 } }
    effects:
      - { create: tip_paid, set: { tab: tab } }
      - { call: psp.refund, with: { charge: "'ch_1'", amount: tab.rate } }
  swap:
    input: { one: { type: reference, entity: note }, other: { type: reference, entity: note } }
    effects:
      - { update: one, set: { text: "'swapped'" } }
      - { update: other, set: { text: "'swapped'" } }
  pay_out:
    input: { invoice: { type: reference, entity: invoice }, amount: money }
    effects:
      - { create: refund, set: { invoice: invoice, amount: amount } }
      - { call: psp.refund, with: { charge: "'ch_1'", amount: amount } }
  give:
    input: { purse: { type: reference, entity: purse }, amount: money }
    checks: { covered: { assert: amount <= purse.balance } }
    effects:
      - { update: purse, set: { balance: purse.balance - amount } }
      - { call: psp.refund, with: { charge: "'ch_1'", amount: amount } }
limits:
  others: { count: [note.delete, booking.delete], per: actor.user_name, max: 20, window: 1h }
  deletes: { count: refund.delete, per: actor.user_name, max: 1, window: 1h }
`;
const service = await startTestService({ contract, env: psp.env });
afterAll(async () => {
  await service.close();
  await psp.close();
});

const activity = async (token, query, path = '') =>
  (await service.call(token, 'GET', `/v1/activity${path}?${new URLSearchParams(query).toString()}`)).body;

it('restores a chain of changes as it was, once, and can undo the undo', async () => {
  const { byAgent, byOffice, undo, read, agent, actor } = incidentOn(service);
  const { id } = await byOffice('note.create', { text: 'first', pin: '1234' });
  const original = await read('note', id);
  await byAgent('note.update', { text: 'second', pin: '9999' }, id);
  await byAgent('note.update', { text: 'third' }, id);
  await byAgent('note.delete', {}, id);
  expect((await service.call(agent, 'POST', '/v1/undo', { actor })).status).toBe(403);

  const { undone } = await undo();
  expect(await read('note', id)).toEqual({ ...original, version: 7 });
  expect(JSON.stringify(await service.sql('SELECT data, before FROM changes'))).not.toContain('"1234"');
  expect((await undo()).counts).toMatchObject({ undone: 0, already_undone: 3, conflicts: 0 });

  expect(rulesOf(await undo({ decision: undone[0].undo }))).toEqual(['changed']);
  await undo({ decision: undone[2].undo });
  expect(await read('note', id)).toMatchObject({
    data: { text: 'second', pin: '9999' },
    untrusted: { text: 'agent' },
  });
  expect((await undo({ decision: undone[2].undo })).counts.already_undone).toBe(1);
  expect((await undo()).counts).toMatchObject({ undone: 1, already_undone: 2 });
  expect((await read('note', id)).data).toEqual(original.data);
});

it('leaves a whole decision alone if someone has written one of its records, even with the same values', async () => {
  const { byAgent, byOffice, undo, read } = incidentOn(service);
  const [one, other, again] = await Promise.all(
    [1, 2, 3].map(async () => (await byOffice('note.create', { text: 'kept' })).id),
  );
  await byAgent('swap', { one, other });
  await byOffice('note.update', { text: 'swapped' }, other);
  await byAgent('note.delete', {}, again);
  await byOffice('note.create', { text: 'kept' }, again);
  const { decision } = await byOffice('note.delete', {}, again);

  expect((await undo()).conflicts).toMatchObject([
    { rule: 'changed', id: again },
    { rule: 'changed', entity: 'note', id: other },
  ]);
  expect((await read('note', one)).data.text).toBe('swapped');
  expect(rulesOf(await undo({ decision }))).toEqual(['not_an_agent']);
});

it('breaks no reference and no rule between neighbours', async () => {
  const { byAgent, byOffice, undo } = incidentOn(service);
  const used = await byAgent('folder.create', { name: 'used' });
  await byOffice('note.create', { text: 'filed', folder: used.id });
  const gone = await byOffice('folder.create', { name: 'gone' });
  await byAgent('note.delete', {}, (await byOffice('note.create', { text: 'orphan', folder: gone.id })).id);
  await byOffice('folder.delete', {}, gone.id);
  const room = (await byOffice('room.create', { name: 'r' })).id;
  for (const day of ['2030-01-01', '2030-01-02'])
    await byAgent('booking.delete', {}, (await byOffice('booking.create', { room, day })).id);
  await byOffice('booking.create', { room, day: '2030-01-01' });

  const done = await undo();
  expect([done.counts.undone, ...rulesOf(done)]).toEqual([1, 'free', 'reference', 'referenced']);
});

it('gives back no total and no window, and draws nothing twice', async () => {
  const { byAgent, byOffice, undo, agent } = incidentOn(service);
  const invoice = (await byOffice('invoice.create', { total: 100 })).id;
  const refund = await byAgent('refund.create', { invoice, amount: 60 });
  const { decision } = await byAgent('refund.delete', {}, refund.id);
  expect((await undo({ decision })).counts.undone).toBe(1);
  const rule = async (...proposal) => (await service.propose(agent, ...proposal)).body.findings[0]?.rule;
  expect(await rule('refund.delete', {}, { id: refund.id })).toBe('deletes');
  await byAgent('refund.create', { invoice, amount: 40 });
  expect((await undo()).counts.undone).toBe(2);
  expect(await rule('refund.create', { invoice, amount: '0.01' })).toBe('draws_down');
});

it('lists calls, and keeps a balance that one has drawn', async () => {
  const { byAgent, byOffice, undo, read, agent, operator, actor } = incidentOn(service);
  const invoice = (await byOffice('invoice.create', { total: 100 })).id;
  const purse = (await byOffice('purse.create', { balance: 10 })).id;
  for (const [action, input] of [
    ['pay_out', { invoice, amount: '0.10' }],
    ['pay_out', { invoice, amount: '0.20' }],
    ['give', { purse, amount: 7 }],
  ])
    await service.call(agent, 'GET', `/v1/proposals/${(await byAgent(action, input)).decision}?wait=30`);

  expect(await activity(operator, { actor }, '/totals')).toMatchObject({
    allowed: 3,
    created: 2,
    updated: 1,
    calls: 3,
    uncounted: 0,
    money: [
      { currency: 'USD', source: 'give.amount', added: '7.00' },
      { source: 'pay_out.amount', added: '0.30' },
      { source: 'purse.balance', added: '0.00', removed: '7.00' },
      { source: 'refund.amount', added: '0.30' },
    ],
  });
  const done = await undo();
  expect([done.counts.undone, ...rulesOf(done)]).toEqual([2, 'call_made']);
  expect(done.calls.map(({ state }) => state)).toEqual(['succeeded', 'succeeded', 'succeeded']);
  expect((await read('purse', purse)).data.balance).toBe('3.00');
});

it('adds up what a call takes from a record, and keeps the records by which a rule counts its calls', async () => {
  const { byAgent, byOffice, undo, agent, operator, actor } = incidentOn(service);
  const tab = (await byOffice('tab.create', { rate: '1.25' })).id;
  for (let count = 0; count < 2; count++)
    await service.call(agent, 'GET', `/v1/proposals/${(await byAgent('tip', { tab })).decision}?wait=30`);
  expect(await activity(operator, { actor }, '/totals')).toMatchObject({
    uncounted: 0,
    money: [{ currency: 'USD', source: 'psp.refund.amount', added: '2.50' }],
  });
  const auditor = service.token('aud', 'auditor', { client_id: 'console' });
  expect(await activity(auditor, { actor }, '/totals')).toMatchObject({ uncounted: 2, money: [] });
  expect(rulesOf(await undo())).toEqual(['call_made', 'call_made']);
  expect((await service.propose(agent, 'tip', { tab })).body.findings[0].rule).toBe('twice');
});

it('cancels a call that is still queued, and then restores the balance', async () => {
  const { byAgent, byOffice, undo, read } = incidentOn(service);
  const purse = (await byOffice('purse.create', { balance: 10 })).id;
  psp.fault = () => ({ status: 429, retryAfter: '600' });
  const { decision } = await byAgent('give', { purse, amount: 7 });
  const waiting = 'SELECT FROM calls WHERE decision = $1 AND attempts > 0 AND lease IS NULL';
  await expect.poll(() => service.sql(waiting, [decision]), { timeout: 20_000 }).toHaveLength(1);
  psp.fault = undefined;
  expect((await undo()).calls).toMatchObject([{ decision, state: 'failed', cancelled: true }]);
  expect((await read('purse', purse)).data.balance).toBe('10.00');
});

it('denies what still waits, and undoes what was approved after the span', async () => {
  const { byAgent, byOffice, undo, operator, actor } = incidentOn(service);
  const invoice = (await byOffice('invoice.create', { total: 5000 })).id;
  const approved = await byAgent('refund.create', { invoice, amount: 600 });
  const waiting = await byAgent('refund.create', { invoice, amount: 700 });
  const [{ at: to }] = (await activity(operator, { actor })).items;
  const approve = ({ decision }) => service.call(operator, 'POST', `/v1/proposals/${decision}/approve`, {});
  await approve(approved);
  expect((await activity(operator, { actor })).items[0]).toMatchObject({
    review: { by: 'olga' },
    input: { amount: '600.00' },
  });

  expect(await undo({ actor, to })).toMatchObject({
    undone: [{ decision: approved.decision }],
    withdrawn: [{ decision: waiting.decision }],
  });
  expect((await approve(waiting)).body.outcome).not.toBe('allowed');
});

it('tells the change feed and webhooks that a restored record is no new work', async () => {
  const { byAgent, byOffice, undo, operator } = incidentOn(service);
  const { id } = await byOffice('note.create', { text: 'back' });
  const { decision } = await byAgent('note.delete', {}, id);
  await undo();
  const { items } = (await service.call(operator, 'GET', '/v1/changes?entity=note&limit=500')).body;
  expect(items.filter((each) => each.id === id).map((each) => [each.operation, each.undo])).toEqual([
    ['create', undefined],
    ['delete', undefined],
    ['create', true],
  ]);
  const [{ leaf }] = await service.sql('SELECT leaf::json FROM log_entries WHERE decision = $1', [
    items.at(-1).decision,
  ]);
  expect(eventsOf(leaf, 0, '')).toMatchObject([
    { type: 'decision.undone', data: { undoes: decision, records: [{ id }] } },
  ]);
});

it('never brings back an erased record', async () => {
  const { byAgent, byOffice, undo, operator } = incidentOn(service);
  const { id } = await byOffice('note.create', { text: 'private' });
  await byAgent('note.delete', {}, id);
  expect((await service.call(operator, 'POST', '/v1/erasures', { entity: 'note', id })).status).toBe(200);
  expect(rulesOf(await undo())).toEqual(['not_kept']);
});

it('undoes a long span in parts, after an interruption, and twice at once', async () => {
  const { byAgent, post, actor, operator } = incidentOn(service);
  const folder = (await byAgent('folder.create', { name: 'spam' })).id;
  await Promise.all(Array.from({ length: 280 }, () => byAgent('note.create', { text: 'spam', folder })));
  const client = new Countersign({ url: service.url, token: operator });
  const indexes = [];
  for await (const { index } of client.activity({ actor }, { pageSize: 37 })) indexes.push(index);
  expect(indexes).toEqual(Array.from({ length: 281 }, (_, at) => indexes[0] - at));
  expect((await client.undo({ actor }, { dryRun: true })).counts).toMatchObject({
    undone: 281,
    conflicts: 0,
  });

  expect(await post({ actor, limit: 10 })).toMatchObject({
    counts: { undone: 10 },
    next_cursor: expect.any(String),
  });
  const [one, other] = await Promise.all([client.undo({ actor }), post({ actor })]);
  expect([one.counts.undone + other.counts.undone, ...one.conflicts, ...other.conflicts]).toEqual([271]);
});

it('finds a user by name and a span by time, and shows each viewer only what it may read', async () => {
  const { byOffice, operator, post } = incidentOn(service);
  const env = { ...psp.env, COUNTERSIGN_USER_CLAIM: 'name' };
  const named = await startTestService({
    contract,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
    env,
  });
  const agent = service.agent('id-77', { name: 'nina' });
  const auditor = service.token('audrey', 'auditor', { client_id: 'console' });
  const { id } = await byOffice('note.create', { text: 'closed' });
  await named.propose(agent, 'note.update', { text: 'open', pin: '4321' }, { id });
  await named.propose(agent, 'note.create', { text: 'open' });
  await named.propose(agent, 'invoice.create', { total: 1 });
  await named.close();

  const { items } = await activity(operator, { actor: ' nina ', agent: 'assistant' });
  expect(items).toMatchObject([
    { actor: 'id-77', user: 'nina', outcome: 'denied' },
    { outcome: 'allowed' },
    {
      withheld: ['pin'],
      untrusted: { text: 'agent' },
      records: [{ before: { data: { text: 'closed' } }, after: { data: { pin: '4321' } } }],
    },
  ]);
  expect([items[0].input, items[2].input]).toEqual([undefined, { text: 'open' }]);
  const seen = (await activity(auditor, { actor: 'id-77' })).items;
  expect(seen.map(({ input, records }) => [input, records[0]?.missing])).toEqual([
    [undefined, undefined],
    [{ text: 'open' }, undefined],
    [undefined, 'not_readable'],
  ]);
  expect(JSON.stringify(seen)).not.toMatch(/closed|"4321"/);
  expect((await activity(operator, { from: items[1].at, to: items[1].at })).items).toMatchObject([
    { decision: items[1].decision },
  ]);
  expect((await service.call(auditor, 'GET', '/v1/agents?user=nina')).body.items).toMatchObject([
    { actor: 'id-77', agent: 'assistant', last_at: items[0].at },
  ]);
  expect((await post({ actor: 'nine' })).agents).toEqual([]);
  expect((await service.call(operator, 'POST', '/v1/undo', { from: items[0].at })).status).toBe(400);
});

it('previews by command, and changes nothing until it is told to', async () => {
  const { byAgent, actor, operator, read } = incidentOn(service);
  const { id } = await byAgent('note.create', { text: 'spam\u001b[2J' });
  const args = ['--url', service.url, '--token', operator, '--actor', actor, '--last', '1h'];
  const listed = await runCommand(activityCommand(), ...args);
  expect(listed).toContain(`create note/${id}`);
  expect(listed).not.toContain('\u001b');
  expect(
    JSON.parse((await runCommand(activityCommand(), ...args, '--json')).trim().split('\n').at(-1)).totals
      .created,
  ).toBe(1);
  await expect(runCommand(undoCommand(), ...args)).rejects.toThrow('Nothing was changed');
  expect((await read('note', id)).id).toBe(id);
  expect(await runCommand(undoCommand(), ...args, '--yes')).toContain(`remove note/${id}`);
  expect((await read('note', id)).code).toBe('not_found');
});
