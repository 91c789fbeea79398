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

const envelope = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

test.each([
  [7, { arguments: { id: 'none' } }],
  ['a"b', { _meta: { progressToken: 1, 'some.client/use': 'u1' } }],
  [8, { arguments: [] }],
  [1.5, {}],
  [9, 'a decision'],
  [10, { _meta: envelope }],
  [11, { _meta: { 'io.modelcontextprotocol/clientCapabilities': 'all' } }],
  [12, { _meta: { 'io.modelcontextprotocol/protocolVersion': '2027-01-01' } }],
  [13, { _meta: { progressToken: {} } }],
  [14, { name: 'not_the_header' }],
  [15, { name: 'refund', _meta: { 'countersign/idempotency-key': 'k1' } }],
])('a plain tool call is answered as the library answers it: %#', async (id, given) => {
  const token = await service.agent('alice');
  const denied = await service.propose(token, 'refund', {});
  const asked = given === 'a decision' ? { arguments: { id: denied.body.id } } : given;
  for (const revision of ['2026-07-28', '2025-11-25', '2025-03-26', undefined]) {
    const _meta = { ...(revision === '2026-07-28' && envelope), ...asked._meta };
    const params = { name: 'proposal_status', ...asked, _meta };
    const send = async (accept: string) => {
      const message = { jsonrpc: '2.0', id, method: 'tools/call', params };
      const headers = {
        accept,
        'mcp-method': 'tools/call',
        'mcp-name': id === 15 ? 'refund' : 'proposal_status',
        ...(revision && { 'mcp-protocol-version': revision }),
      };
      const { status, body } = await service.call(token, 'POST', '/mcp', message, headers);
      return { status, body };
    };
    const plain = await send('application/json, text/event-stream');
    // Each side is a repeat, if the call has a key.
    const [again, library] = [
      await send('application/json, text/event-stream'),
      await send('text/event-stream, application/json'),
    ];
    expect(again.status).toBe(plain.status);
    if (id === 14 && revision !== '2026-07-28') expect(library.body.result.isError).toBe(true);
    else expect(again).toEqual(library);
  }
});
