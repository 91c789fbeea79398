import { afterAll, beforeAll, expect, test } from 'vitest';
import { systemGrants } from '../../../../src/core/contract/sections/system-grants.js';
import { startTestService, type TestService } from '../../../support/service.js';
import { company, tenantEnv } from './company.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true, payment.read: true } }
  admin: { kind: human, grants: { payment.*: true, ${systemGrants.map((grant) => `${grant}: true`).join(', ')} } }
entities:
  payment:
    fields: { amount: { type: currency, min: 0 } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: admin } }
limits:
  payments: { count: payment.create, per: actor.user_name, max: 100, window: 1h }
`;
const orgs = ['home', 'acme', 'globex'];
let service: TestService;

beforeAll(async () => {
  service = await startTestService({ contract, env: tenantEnv });
  for (const org of orgs) {
    const { pay, call, agent } = company(service, org);
    for (const amount of [1, 2, -1, -2, 101, 102]) await pay(amount);
    for (const actor of ['bob', 'eve']) {
      await call('POST', '/v1/freezes', { actor });
      await call('POST', '/v1/conversations', { token: agent });
    }
  }
});
afterAll(() => service.close());

/** Each tenant sends each tenant's cursor. */
async function expectOwnOnly(
  send: (org: string, cursor?: string) => Promise<{ code?: string; next_cursor: string }>,
) {
  for (const owner of orgs) {
    const { next_cursor: cursor } = await send(owner);
    expect(cursor).toEqual(expect.any(String));
    for (const sender of orgs)
      expect([owner, sender, (await send(sender, cursor)).code]).toEqual([
        owner,
        sender,
        sender === owner ? undefined : 'invalid_cursor',
      ]);
  }
}

test.each([
  'records/payment?',
  'changes?',
  'denials?',
  'approvals?',
  'freezes?',
  'conversations?',
  'actions?',
  'activity?actor=alice&',
])("GET /v1/%s takes only its own tenant's cursor", (path) =>
  expectOwnOnly(async (org, cursor) => {
    const url = `/v1/${path}limit=1${cursor ? `&cursor=${cursor}` : ''}`;
    return (await company(service, org).call('GET', url)).body;
  }),
);

test('so does an undo, whose cursor is in its body', () =>
  expectOwnOnly(async (org, cursor) => {
    const body = { actor: 'alice', dry_run: true, limit: 1, cursor };
    return (await company(service, org).call('POST', '/v1/undo', body)).body;
  }));

test('so does a list tool', () =>
  expectOwnOnly(async (org, cursor) => {
    const params = { name: 'payment_list', arguments: { limit: 1, cursor } };
    const { body, text } = await service.call(
      company(service, org).agent,
      'POST',
      '/mcp',
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params },
      { accept: 'application/json, text/event-stream' },
    );
    return { ...body.result.structuredContent, code: /invalid_cursor/.exec(text)?.[0] };
  }));
