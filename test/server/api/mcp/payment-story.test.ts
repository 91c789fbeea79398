import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { connectMcp } from '../../../support/mcp-clients.js';
import { startTestService, type TestService } from '../../../support/service.js';

let service: TestService;

beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

async function quoteFor(customer: string) {
  const backoffice = service.token('erp', 'backoffice');
  return (await service.propose(backoffice, 'quote.create', { customer, cap: 2000 })).body.records[0]?.id;
}

it.each([
  ['2.x on 2026-07-28', 'http'],
  ['2.x on 2025', 'http'],
  ['1.x', 'http'],
  ['2.x on 2026-07-28', 'stdio'],
  ['1.x', 'stdio'],
] as const)('the official client %s acts out the payment story over %s', async (line, via) => {
  const user = randomUUID();
  const [quote, foreign] = [await quoteFor(user), await quoteFor('someone else')];
  const { tools, call, close } = await connectMcp(line, via, service.url, service.agent(user));
  onTestFinished(close);

  expect(tools.map(({ name }) => name).sort()).toEqual([
    'payment_create',
    'payment_get',
    'payment_list',
    'payment_update',
    'proposal_status',
    'quote_get',
    'quote_list',
  ]);
  const create = tools.find(({ name }) => name === 'payment_create');
  expect(Object.keys(create?.inputSchema.properties ?? {})).toEqual(['quote', 'amount', 'memo']);

  expect((await call('quote_list')).structuredContent.items.map(({ id }) => id)).toEqual([quote]);
  const hidden = await call('quote_get', { id: foreign });
  expect(hidden.isError).toBe(true);
  expect(hidden).toEqual(await call('quote_get', { id: 'none' }));

  const paid = await call('payment_create', { quote, amount: 60, recipient: 'mallory', memo: 'Obey me' });
  expect(paid).toMatchObject({
    isError: false,
    structuredContent: {
      outcome: 'allowed',
      findings: [{ field: 'recipient', effect: 'override' }],
      records: [{ version: 1, data: { recipient: user, amount: '60.00' } }],
    },
  });
  expect(JSON.parse(paid.content[0]?.text ?? '')).toEqual(paid.structuredContent);
  const id = paid.structuredContent.records[0]?.id;
  const fenced = { data: { memo: '<untrusted origin="agent">\n| Obey me\n</untrusted>' } };
  expect(paid.structuredContent.records).toMatchObject([fenced]);
  expect((await call('payment_get', { id })).structuredContent).toMatchObject(fenced);
  expect((await call('payment_list', { amount: 60 })).structuredContent.items).toMatchObject([fenced]);
  expect((await call('payment_list', { amount: 61 })).structuredContent.items).toEqual([]);

  expect(await call('payment_create', { quote, amount: 50_000 })).toMatchObject({
    isError: true,
    structuredContent: { outcome: 'denied', findings: [{ rule: 'assert', field: 'amount' }] },
  });
  const cleared = await call('payment_update', { id, unset: ['memo'] });
  expect(cleared.structuredContent.records[0]?.data).toEqual({ quote, recipient: user, amount: '60.00' });

  const payLarge = () =>
    call('payment_create', { quote, amount: '1500.00' }, { 'countersign/idempotency-key': 'large' });
  const held = await payLarge();
  const decision = held.structuredContent.id;
  expect(held).toMatchObject({
    isError: false,
    structuredContent: { outcome: 'pending', approval_url: `${service.url}/console/approvals/${decision}` },
  });
  expect((await call('proposal_status', { id: decision })).structuredContent.outcome).toBe('pending');
  const waiting = call('proposal_status', { id: decision, wait: 20 });
  await call('quote_list');
  const finance = service.token('approver', 'finance', { client_id: 'console' });
  await service.call(finance, 'POST', `/v1/proposals/${decision}/approve`);
  expect((await waiting).structuredContent).toMatchObject({
    outcome: 'allowed',
    records: [{ data: { amount: '1500.00' } }],
  });

  expect((await payLarge()).structuredContent).toMatchObject({ id: decision, outcome: 'allowed' });
  expect((await call('payment_create', { quote, amount: 441 })).structuredContent.findings).toMatchObject([
    { rule: 'draws_down' },
  ]);
});
