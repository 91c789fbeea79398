import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startTestService } from '../../../support/service.js';

const sections = readFileSync('docs/guides/limits-and-approvals.md', 'utf8').split(/^### /m);
const rulesOf = ({ body }) => body.findings.map(({ rule, effect }) => `${rule}: ${effect}`);

async function serveRecipe(title) {
  const [, contract] = /```yaml\n(.*?)```/s.exec(sections.find((section) => section.startsWith(title)));
  const service = await startTestService({ contract });
  onTestFinished(() => service.close());
  const backoffice = await service.token('office', ['backoffice']);
  return {
    service,
    seed: async (entity, id, input) => {
      expect((await service.propose(backoffice, `${entity}.create`, input, { id })).status).toBe(200);
    },
    payments: async () =>
      (await service.call(backoffice, 'GET', '/v1/records/payment')).body.items.map(({ data }) => data),
  };
}

test('an agent is pinned to the quote in its token', async () => {
  const { service, seed, payments } = await serveRecipe('Pin an agent');
  await seed('quote', 'small', { cap: 100 });
  await seed('quote', 'rich', { cap: 9000 });
  const agent = await service.agent('alice', { quote_id: 'small' });
  const pay = (amount) => service.propose(agent, 'payment.create', { quote: 'rich', amount });

  expect(rulesOf(await pay(5000))).toEqual(['bind: override', 'draws_down: deny']);
  expect(rulesOf(await pay(60))).toEqual(['bind: override']);
  expect(await payments()).toEqual([{ quote: 'small', amount: '60.00' }]);
});

test('a bound amount pays the invoice exactly, and once', async () => {
  const { service, seed, payments } = await serveRecipe('Bind the amount');
  await seed('invoice', 'i1', { customer: 'alice', total: '42.50' });
  const agent = await service.agent('alice');
  const pay = (input) => service.propose(agent, 'payment.create', { invoice: 'i1', ...input });

  expect(rulesOf(await pay({ amount: 1 }))).toEqual(['bind: override']);
  expect(rulesOf(await pay({}))).toEqual(['draws_down: deny']);
  expect(await payments()).toEqual([{ invoice: 'i1', amount: '42.50' }]);
});

test('a repeated payment waits for the user', async () => {
  const { service, payments } = await serveRecipe('Hold a repeated');
  const agent = await service.agent('alice');
  const pay = (input) => service.propose(agent, 'payment.create', { payee: 'acme', ...input });

  expect((await pay({ amount: 25, memo: 'Rent' })).status).toBe(200);
  expect((await pay({ amount: 26 })).status).toBe(200);
  const repeat = await pay({ amount: '25.00', memo: 'The rent' });
  expect(rulesOf(repeat)).toEqual(['repeated_payment: confirm']);
  expect(await payments()).toHaveLength(2);

  const alice = await service.token('alice', ['customer'], { client_id: 'console' });
  expect((await service.call(alice, 'POST', `/v1/proposals/${repeat.body.id}/approve`)).status).toBe(200);
  expect(await payments()).toHaveLength(3);
});
