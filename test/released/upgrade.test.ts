import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { auditCommand } from '../../src/cli/commands/audit/command.js';
import { readKeys, trustCheckpoint } from '../../src/core/log/bundle/trust.js';
import { newAuditor } from '../support/auditor.js';
import { runCommand } from '../support/command.js';
import { releasedFile, saved, upgrade, type Upgraded } from './release.js';

// The tests of this file go on, in order, from what 0.1.0 stored.
const { proposals } = saved;
let service: Upgraded;
let ann: string;

beforeAll(async () => {
  service = await upgrade();
  ann = service.agent('ann');
});
afterAll(() => service.close());

const get = async (role: string, path: string) =>
  (await service.call(service.person(role), 'GET', `/v1/${path}`)).body;
const approve = async (role: string, id: string) =>
  (await service.call(service.person(role), 'POST', `/v1/proposals/${id}/approve`)).body;
const postsTo = (path: string) => service.other.posts.filter((post) => post.path === path);

/** `allowed`, `pending`, or the rules that deny. */
async function verdict(action: string, input: object, token = ann) {
  const { body } = await service.propose(token, action, input, { dry_run: true });
  return body.outcome === 'denied' ? body.findings.map(({ rule }) => rule).join() : body.outcome;
}

test('the active contract keeps its id, and every version can be read', async () => {
  expect(await get('operator', 'contracts/active')).toMatchObject({ id: saved.contracts.at(-1) });
  expect(service.logs()).not.toContain('differs from the active contract');
  for (const id of saved.contracts)
    expect(
      (await service.call(service.person('auditor'), 'GET', `/v1/contracts/${id}/exposure`)).status,
    ).toBe(200);
});

test('records, sealed fields, decisions, denials, freezes and conversations read as they did', async () => {
  const stillMoving = [proposals.queuedRefund, proposals.queuedLetter];
  for (const [request, answer] of Object.entries(saved.answers)) {
    const [role, path] = request.split(' ');
    if (!stillMoving.some((id) => path.endsWith(id)))
      expect(await get(role, path), request).toMatchObject(answer);
  }
  expect((await get('finance', 'records/quote')).items).toMatchObject([
    { data: { account: 'XX11 0001' } },
    { data: { account: 'XX22 0002' } },
  ]);
});

test('a denied value is found under either version of the hash key, and denials are counted once', async () => {
  for (const [value, decision] of [
    [50000, proposals.denied],
    [60000, proposals.unannounced],
  ]) {
    const { body } = await service.call(service.person('auditor'), 'POST', '/v1/denials/search', { value });
    expect(new Set(body.items.map((row) => row.decision))).toEqual(new Set([decision]));
  }
  const { totals } = await get('auditor', 'denials/counts?by=actor');
  const counted = totals.reduce((sum, { count }) => sum + count, 0);
  expect(counted).toBe(saved.answers['auditor denials'].items.length);
});

test('queued calls are sent once, by the contract that decided them, and the unknown one is not', async () => {
  const [refund] = (await get('auditor', `proposals/${proposals.queuedRefund}?wait=30`)).calls;
  const [letter] = (await get('auditor', `proposals/${proposals.queuedLetter}?wait=30`)).calls;
  expect([refund.state, letter.state]).toEqual(['succeeded', 'succeeded']);
  expect(postsTo('/psp/refunds')).toMatchObject([{ key: refund.id, body: { charge: 'ch_3', amount: 30 } }]);
  expect(postsTo('/post/letters')).toMatchObject([{ body: { kind: 'queued', pin: 'pin-of-queued' } }]);

  const [lost] = (await get('auditor', `proposals/${proposals.lost}`)).calls;
  const settle = `/v1/calls/${lost.id}/settle`;
  const { body } = await service.call(service.person('operator'), 'POST', settle, { state: 'succeeded' });
  expect(body).toMatchObject({ state: 'succeeded' });
});

test('the webhook goes on from its cursor', async () => {
  await vi.waitFor(() => expect(postsTo('/hook')).not.toEqual([]), 20_000);
  expect(postsTo('/hook')[0].body.data.proposal).toBe(proposals.unannounced);
});

test('an idempotency key gives its first decision', async () => {
  const payment = { action: 'payment.create', input: { quote: 'q1', amount: '60.10' } };
  const { body } = await service.call(ann, 'POST', '/v1/proposals', payment, {
    'idempotency-key': 'first-payment',
  });
  expect(body.id).toBe(proposals.keyed);
});

test('agents stay frozen, and a window of counts stays full', async () => {
  for (const user of ['bob', 'cy'])
    expect(await verdict('note.create', { text: 'again' }, service.agent(user))).toBe('frozen');
  const [{ id }] = (await get('operator', 'freezes')).items.filter(({ actor }) => actor === 'bob');
  await service.call(service.person('operator'), 'DELETE', `/v1/freezes/${id}`);
  expect(await verdict('note.create', { text: 'again' }, service.agent('bob'))).toBe('runaway');
});

test('a conversation keeps its handle, pins, post keys and signed documents', async () => {
  const { id, handle, messages } = saved.conversation;
  expect(await verdict('payment.create', { quote: 'q1', amount: 1 }, handle)).toBe('allowed');
  expect(await verdict('payment.create', { quote: 'q2', amount: 1 }, handle)).toBe('reference');

  const post = (path: string, body: object, headers = {}) =>
    service.call(service.token('chat', 'orchestrator'), 'POST', `/v1/${path}`, body, headers);
  const repeat = await post(
    `conversations/${id}/messages`,
    { messages },
    { 'idempotency-key': 'first-post' },
  );
  expect(repeat.body).toMatchObject({ messages: 2, tainted: true });

  const flagsOf = async (document: object) =>
    (await post('screen', { source: 'document', ...document })).body.flags.map(({ name }) => name);
  expect(await flagsOf(saved.documents.clear)).toEqual([]);
  expect(await flagsOf({ ...saved.documents.clear, text: 'Changed.' })).toEqual(['document_changed']);
  expect(await flagsOf({ text: saved.documents.quarantined.text })).toEqual(['document_quarantined']);
});

test('held proposals are shown, and approving commits them', async () => {
  const inbox = (await get('finance', 'approvals')).items;
  expect(inbox.find(({ id }) => id === proposals.heldInConversation)).toMatchObject({
    conversation: saved.conversation.id,
    provenance: expect.arrayContaining([{ path: 'amount', origin: 'user' }]),
  });
  for (const [role, name, data] of [
    ['finance', 'heldRecord', { amount: '150.00', payer: 'ann' }],
    ['finance', 'heldInConversation', { amount: '120.00', memo: 'roof repairs' }],
    ['finance', 'heldAction', { amount: '130.00', owner: 'ann' }],
    ['risk', 'partlyApproved', { amount: '250.00' }],
  ])
    expect(await approve(role, proposals[name]), name).toMatchObject({
      outcome: 'allowed',
      records: [{ data }],
    });

  expect(await approve('finance', proposals.heldCall)).toMatchObject({ outcome: 'allowed' });
  await get('auditor', `proposals/${proposals.heldCall}?wait=30`);
  expect(postsTo('/psp/refunds').at(-1).body).toEqual({ charge: 'ch_2', amount: 110 });
});

test.each([
  ['payment.create', { quote: 'q2' }, '379.90', '379.91', 'daily'],
  ['spend', {}, '300.00', '300.01', 'draws_down'],
  ['refund', { charge_id: 'ch_1' }, '220.00', '220.01', 'draws_down'],
  ['refund', { charge_id: 'ch_3' }, '270.00', '270.01', 'draws_down'],
])('what was spent stays spent, to the cent: %s %j', async (action, input, left, over, rule) => {
  expect(await verdict(action, { ...input, amount: left })).toBe('pending');
  expect(await verdict(action, { ...input, amount: over })).toBe(rule);
});

test("an entity's total stays spent, to the cent", async () => {
  const office = service.token('office', 'backoffice');
  const lower = async (cap: string) =>
    (await service.propose(office, 'quote.update', { cap }, { id: 'q1' })).body.outcome;
  expect(await lower('590.10')).toBe('allowed');
  expect(await verdict('payment.create', { quote: 'q1', amount: '10.00' })).toBe('allowed');
  expect(await verdict('payment.create', { quote: 'q1', amount: '10.01' })).toBe('draws_down');
});

test('the bundle verifies under the first key, and the log extends the first checkpoint', async () => {
  const key = saved.firstLogKey.trim();
  const printed = await runCommand(
    auditCommand(),
    ...['verify', releasedFile('bundle.jsonl'), '--key', key, '--whole', '--json'],
  );
  const bundle = JSON.parse(printed);
  expect(bundle).toMatchObject({ ok: true, first: 0 });

  const keys = readKeys(Buffer.from(key), 'the key');
  const kept = [saved.firstCheckpoint, bundle.checkpoint].map((text) =>
    trustCheckpoint(text, keys, 'a kept checkpoint'),
  );
  const auditor = await newAuditor(service.url, service.person('auditor'));
  expect(await auditor.verify(service.url, kept)).toMatchObject({ ok: true });
});
