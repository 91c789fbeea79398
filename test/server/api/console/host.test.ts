import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createLink } from '../../../../src/server/api/console/one-time-link.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { startTestService, type TestService } from '../../../support/service.js';

let service: TestService;

beforeAll(async () => {
  service = await startTestService({
    contract: `
roles:
  agent: { kind: agent, grants: { note.create: true } }
  auditor: { kind: human, grants: { audit.read: true, note.read: true } }
entities: { note: { fields: { count: integer } } }
`,
  });
});
afterAll(() => service.close());

const get = (path: string, headers?: Record<string, string>) =>
  service.call(null, 'GET', path, undefined, headers);

it('serves one uncached page at every path, under a strict policy with a fresh nonce', async () => {
  const nonces = new Set<string | undefined>();
  for (const path of ['/console', '/console/', '/console/approvals/any?x=1']) {
    const { status, headers, text } = await get(path);
    const policy = headers.get('content-security-policy') ?? '';
    expect([status, headers.get('cache-control')]).toEqual([200, 'no-store']);
    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).not.toContain('unsafe');
    const nonce = /nonce="([^"]+)"/.exec(text)?.[1];
    expect(policy).toContain(`'nonce-${nonce}'`);
    nonces.add(nonce);
  }
  expect(nonces.size).toBe(3);
});

it('lets assets be cached for good, compressed or not, and nothing else', async () => {
  const [script = ''] = /\/console\/assets\/main-\w+\.js/.exec((await get('/console')).text) ?? [];
  const [packed, plain] = [await get(script), await get(script, { 'accept-encoding': 'gzip;q=0' })];
  expect([packed, plain].map(({ headers }) => headers.get('content-encoding'))).toEqual(['gzip', null]);
  expect(packed.text).toBe(plain.text);
  expect(packed.headers.get('cache-control')).toContain('immutable');
  for (const name of ['main-OLD.js', 'index.html', '..%2Fservice.js']) {
    const { status, headers } = await get(`/console/assets/${name}`);
    expect([status, headers.get('cache-control')]).toEqual([404, 'no-store']);
  }
});

it('tells a token only the roles and grants that count for its kind', async () => {
  const me = async (claims: object) =>
    (await service.call(service.token('ada', ['agent', 'auditor', 'other'], claims), 'GET', '/v1/me')).body;
  expect(await me({ client_id: 'console' })).toEqual({
    id: 'ada',
    user_name: 'ada',
    kind: 'human',
    roles: ['auditor'],
    grants: ['audit.read', 'note.read'],
    may_approve: true,
  });
  expect(await me({})).toMatchObject({ kind: 'agent', grants: ['note.create'], may_approve: false });
});

it('offers no sign-in at a provider that names no secure endpoints, and takes no link', async () => {
  expect((await get('/console/sign-in')).body.method).toBe('none');
  expect(service.logs()).toContain('authorization_endpoint must be an https URL');
  const link = await createLink(service.dataDir, service.url, 'token');
  const reply = await service.call(null, 'POST', '/console/sign-in', { link: link.split('#link=')[1] });
  expect(reply.body.code).toBe('invalid_link');
});

describe('settings', () => {
  const clientOf = (env: Record<string, string>) =>
    readSettings({ COUNTERSIGN_ISSUER: 'https://id.example', COUNTERSIGN_AUDIENCE: 'a', ...env })
      .consoleClient;

  it('takes the only human client, and does not guess among several', () => {
    expect(clientOf({ COUNTERSIGN_HUMAN_CLIENTS: 'web' })?.clientId).toBe('web');
    expect(clientOf({ COUNTERSIGN_HUMAN_CLIENTS: 'web, phone' })).toBeUndefined();
  });

  it('refuses a client that is not for people, and parameters that would weaken the flow', () => {
    expect(() => clientOf({ COUNTERSIGN_CONSOLE_CLIENT_ID: 'web' })).toThrow(
      'among COUNTERSIGN_HUMAN_CLIENTS',
    );
    expect(() => clientOf({ COUNTERSIGN_CONSOLE_PARAMETERS: 'client_secret=x' })).toThrow('cannot set');
  });
});
