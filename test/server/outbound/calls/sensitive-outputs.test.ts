import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compile } from '../../../support/sandbox.js';
import { startTestService } from '../../../support/service.js';

const iban = 'DE89370400440532013000';
const grouped = iban.replace(/.{4}/g, '$& ');

const contractFor = (url, memo = "'paid'") => `
connectors:
  bank:
    type: http
    url: ${url}
    operations:
      account: { method: GET, path: /account, output: { iban: { type: string, sensitive: true } } }
      pay:
        method: POST
        path: /pay
        input: { iban: string }
        output:
          status: { type: enum, values: [sent, failed] }
          message: string
          receipt: { type: string, sensitive: true }
roles:
  agent: { kind: agent, grants: { payout: true, note.read: true } }
  auditor: { kind: human, grants: { audit.read: true } }
  operator: { kind: human, grants: { audit.read: true, calls.settle: true } }
  backoffice: { kind: service, grants: { payout: true } }
entities:
  note: { fields: { memo: string } }
actions:
  payout:
    input: { country: string }
    facts: { account: { from: bank.account } }
    checks: { domestic: { assert: account.iban.startsWith(country) } }
    effects:
      - { create: note, set: { memo: "${memo}" } }
      - { call: bank.pay, with: { iban: account.iban } }
`;

const bank = createServer((request, reply) => {
  request.resume();
  reply.setHeader('content-type', 'application/json');
  reply.end(JSON.stringify({ iban, status: 'sent', message: `Sent to ${grouped}`, receipt: grouped }));
});
let service;

beforeAll(async () => {
  await once(bank.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${bank.address().port}`;
  service = await startTestService({ contract: contractFor(url), env: { COUNTERSIGN_EGRESS: url } });
});
afterAll(async () => {
  await service.close();
  bank.close();
});

test("a fact's sensitive output, sent in a call, comes back to no agent, auditor or log", async () => {
  const agent = await service.agent('ann');
  expect((await service.propose(agent, 'payout', { country: 'FR' })).body.outcome).toBe('denied');
  const { body } = await service.propose(agent, 'payout', { country: 'DE' });
  const callFor = async (token) =>
    (await service.call(token, 'GET', `/v1/proposals/${body.id}?wait=30`)).body.calls[0];
  const call = { id: body.calls[0].id, operation: 'bank.pay', state: 'succeeded' };
  const response = { status: 'sent', message: '[sensitive]', receipt: '[sensitive]' };
  expect(await callFor(agent)).toEqual({ ...call, response });
  const auditor = await service.token('auditor-1', 'auditor', { client_id: 'console' });
  expect(await callFor(auditor)).toEqual({ ...call, response });
  const operator = await service.token('operator-1', 'operator', { client_id: 'console' });
  expect(await callFor(operator)).toEqual({ ...call, response: { ...response, receipt: grouped } });

  const leaves = (await service.sql('SELECT leaf FROM log_entries')).map(({ leaf }) => JSON.parse(leaf));
  expect(leaves.flatMap((leaf) => leaf.response ?? []).map(({ field }) => field)).toEqual(['status']);
  expect(JSON.stringify(leaves)).not.toContain('DE89');
});

test('a service sees the sensitive output of its own call', async () => {
  const office = await service.token('office', 'backoffice');
  const { body } = await service.propose(office, 'payout', { country: 'DE' });
  const { calls } = (await service.call(office, 'GET', `/v1/proposals/${body.id}?wait=30`)).body;
  expect(calls[0].response.receipt).toBe(grouped);
});

test("a fact's sensitive output flows into no ordinary field", () => {
  expect(() => compile(contractFor('https://bank.example', 'account.iban'))).toThrow(/is sensitive/);
});
