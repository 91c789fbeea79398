import type { TestService } from '../../../support/service.js';

export const tenantEnv = { COUNTERSIGN_TENANT_CLAIM: 'org', COUNTERSIGN_HOME_TENANT: 'home' };
export const quickly = { idleMs: 300, surveyMs: 50, leaseMs: 900 };

export const roles = `
roles:
  agent: { kind: agent, grants: { payment.create: true, payment.read: true } }
  chat: { kind: service, grants: { conversation.open: true } }
  admin:
    kind: human
    grants: { payment.read: true, audit.read: true, agents.freeze: true, contract.publish: true }`;

export const payments = `${roles}
entities:
  payment:
    fields:
      amount: { type: currency, min: 0 }
      org: { type: string, param_binding: { bind: actor.tenant } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: admin } }
limits:
  daily: { sum: payment.amount, per: actor.user_name, max: 300, window: 24h }
`;

/** The same people, in whichever tenant. */
export function company(service: TestService, org: unknown) {
  const agent = service.agent('alice', { org });
  const admin = service.token('ada', 'admin', { org, client_id: 'console' });
  const call = (method: string, path: string, body?: unknown) => service.call(admin, method, path, body);
  return {
    agent,
    admin,
    call,
    pay: (amount: unknown) => service.propose(agent, 'payment.create', { amount }),
    items: async (path: string) => (await call('GET', `/v1/${path}`)).body.items,
    publish: (text: string, rest?: object) =>
      call('POST', '/v1/contracts', { files: [{ path: 'c.yaml', text }], ...rest }),
  };
}

/** Quoted. */
export async function schemaOf(service: TestService, name: string) {
  const [row] = await service.sql('SELECT id FROM tenants WHERE name = $1', [name]);
  return `"countersign_${String(row?.id)}"`;
}

export async function openCount(service: TestService) {
  return Number(
    /^countersign_open_tenants (\d+)/m.exec((await service.call(null, 'GET', '/metrics')).text)?.[1],
  );
}
