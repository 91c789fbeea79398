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

test.each([
  [7, { name: 'proposal_status', arguments: { id: 'none' } }],
  ['a"b', { name: 'proposal_status', _meta: { progressToken: 1 } }],
  [8, { name: 'proposal_status', arguments: [] }],
  [1.5, { name: 'proposal_status' }],
  [9, 'a decision'],
])('a plain tool call is answered as the library answers it: %#', async (id, given) => {
  const token = await service.agent('alice');
  const denied = await service.propose(token, 'refund', {});
  const params =
    given === 'a decision' ? { name: 'proposal_status', arguments: { id: denied.body.id } } : given;
  const send = async (accept: string) => {
    const message = { jsonrpc: '2.0', id, method: 'tools/call', params };
    const headers = { accept, 'mcp-protocol-version': '2025-11-25' };
    const { status, body } = await service.call(token, 'POST', '/mcp', message, headers);
    return { status, body };
  };
  expect(await send('application/json, text/event-stream')).toEqual(
    await send('text/event-stream, application/json'),
  );
});
