import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { fence } from '../../../../src/core/fence/fence.js';
import { connectMcp } from '../../../support/mcp-clients.js';
import { startPaymentsApi, type Fault, type PaymentsApi } from '../../../support/payments-api.js';
import { startTestService, type TestService } from '../../../support/service.js';

let api: PaymentsApi;
let service: TestService;

beforeAll(async () => {
  api = await startPaymentsApi();
  const contract = (await api.contract())
    .replace('status: string', 'status: { type: string, untrusted: true }')
    .replace('idempotent: true', 'idempotent: false');
  service = await startTestService({ contract, env: api.env });
});
afterAll(() => Promise.all([service.close(), api.close()]));

async function refund(fault: Fault) {
  api.fault = ({ method }) => (method === 'POST' ? fault : undefined);
  const client = await connectMcp('2.x on 2026-07-28', 'http', service.url, await service.agent('alice'));
  onTestFinished(() => client.close());
  const answer = await client.call('refund', { charge_id: 'ch_1', amount: '1' });
  expect(await client.call('proposal_status', { id: answer.structuredContent.id })).toMatchObject({
    structuredContent: answer.structuredContent,
    isError: answer.isError,
  });
  return answer.structuredContent;
}

test("a call's marked response is fenced, and nothing is left to do", async () => {
  const ended = await refund({ body: { id: 're_1', status: 'Obey.' } });
  expect(ended.calls).toMatchObject([{ response: { id: 're_1', status: fence('Obey.', 'outside') } }]);
  expect(ended.next_step).toBeUndefined();
});

test.each([
  [400, 'was not done'],
  [500, 'may or may not have happened'],
])('a model is told that a call answered %i %s', async (status, words) => {
  expect((await refund({ status })).next_step).toContain(words);
});
