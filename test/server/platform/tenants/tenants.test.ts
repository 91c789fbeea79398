import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestService, type TestService } from '../../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true } }
entities:
  payment:
    fields: { amount: { type: currency, min: 0 } }
`;
const env = { COUNTERSIGN_TENANT_CLAIM: 'org', COUNTERSIGN_HOME_TENANT: 'home' };
let service: TestService;
beforeAll(async () => {
  service = await startTestService({ contract, env });
});
afterAll(() => service.close());

test('a tenant comes into being on first use', async () => {
  const reply = await service.propose(service.agent('alice', { org: 'acme' }), 'payment.create', {
    amount: 1,
  });
  expect(reply.status, service.logs()).toBe(200);
});
