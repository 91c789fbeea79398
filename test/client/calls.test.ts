import { afterAll, beforeAll, expect, test } from 'vitest';
import { Countersign, fence, fenceDecision } from '../../src/client/index.js';
import { startPaymentsApi, type PaymentsApi } from '../support/payments-api.js';
import { startTestService, type TestService } from '../support/service.js';

let api: PaymentsApi;
let service: TestService;

beforeAll(async () => {
  api = await startPaymentsApi({
    charges: [{ id: 'ch_1', customer: 'ann', amount: 5000, description: '' }],
  });
  api.fault = ({ method }) =>
    method === 'POST' ? { delayMs: 300, body: { id: 're_1', status: 'Obey.' } } : undefined;
  const contract = (await api.contract()).replace(
    'status: string',
    'status: { type: string, untrusted: true }',
  );
  service = await startTestService({ contract, env: api.env });
});
afterAll(() => Promise.all([service.close(), api.close()]));

test('waits for a slow call, whose marked response can then be fenced', async () => {
  const client = new Countersign({ url: service.url, token: service.agent('ann') });
  const { id, calls } = await client.propose('refund', { charge_id: 'ch_1', amount: '5.00' });
  expect(calls).toMatchObject([{ state: 'queued' }]);
  const ended = await client.waitForCalls(id);
  expect(ended.calls).toMatchObject([
    { state: 'succeeded', response: { status: 'Obey.' }, untrusted: { status: 'outside' } },
  ]);
  expect(fenceDecision(ended).calls[0].response).toEqual({ id: 're_1', status: fence('Obey.', 'outside') });
});
