import { createHmac } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { createTokenVerifier } from '../../../../src/server/platform/identity/token-verifier.js';
import type { JsonNumber } from '../../../../src/core/values/json.js';
import { readIdentitySettings } from '../../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';
import { startIssuer, type Issuer } from '../../../support/issuer.js';

let issuer: Issuer;
let logged: string[];

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-01T00:00:00Z') });
  issuer = await startIssuer();
  logged = [];
});

afterEach(async () => {
  vi.useRealTimers();
  await issuer.close();
});

function verifierWith(env = {}) {
  const logger = createLogger('error', { write: (line) => logged.push(line) });
  return createTokenVerifier(readIdentitySettings({ ...issuer.env, ...env }), 'unused', logger);
}

const seconds = () => Date.now() / 1000;
const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);
const encode = (json: object) => Buffer.from(JSON.stringify(json)).toString('base64url');

describe('claims', () => {
  test.each([
    ['Keycloak realm', 'realm_access.roles', { realm_access: { roles: ['a', 'b'] } }],
    [
      'Keycloak client with dots',
      'resource_access.pay.app.roles',
      { resource_access: { 'pay.app': { roles: ['a', 'b'] } } },
    ],
    [
      'Keycloak realm and client',
      'realm_access.roles, resource_access.app.roles',
      { realm_access: { roles: ['a'] }, resource_access: { app: { roles: ['b'] } } },
    ],
    ['Auth0 permissions', 'permissions', { permissions: ['a', 'b'] }],
    ['Auth0 URL', 'https://example.com/roles', { 'https://example.com/roles': ['a', 'b'] }],
    [
      'Auth0 URL with members',
      'https://example.com/app.roles',
      { 'https://example.com/app': { roles: ['a', 'b'] } },
    ],
    ['Okta', 'groups', { groups: ['a', 7, 'b'] }],
    ['a scope string', 'scope', { scope: 'a  b' }],
  ])('roles as %s', async (_, path, claims) => {
    const verifier = await verifierWith({ COUNTERSIGN_ROLES_CLAIM: path });
    expect((await verifier.verify(issuer.token('alice', 'other', claims))).roles).toEqual(['a', 'b']);
  });

  test.each(['oid', 'uid', 'profile.name'])('the user claim %s is read, and required', async (path) => {
    const verifier = await verifierWith({ COUNTERSIGN_USER_CLAIM: path });
    const token = issuer.token('pairwise', 'a', { oid: 'alice', uid: 'alice', profile: { name: 'alice' } });
    expect(await verifier.verify(token)).toMatchObject({ subject: 'pairwise', userName: 'alice' });
    await expect(verifier.verify(issuer.token('pairwise', 'a'))).rejects.toThrow(`no "${path}" claim`);
  });

  test.each([
    [{}, { agent: null, delegated: false, humanClient: false, local: false }],
    [
      { client_id: 'app', azp: 'console' },
      { agent: 'app', humanClient: false },
    ],
    [{ azp: 'console' }, { agent: 'console', humanClient: true }],
    [{ appid: 'console' }, { agent: 'console', humanClient: true }],
    [{ cid: 'console' }, { agent: 'console', humanClient: true }],
    [
      { azp: 'app', act: { sub: 'outer', act: { sub: 'inner' } } },
      { agent: 'outer', delegated: true },
    ],
    [{ act: { sub: 'console', act: 7 } }, { agent: 'console', humanClient: false }],
  ])('the agent of %j', async (claims, expected) => {
    const verifier = await verifierWith();
    expect(await verifier.verify(issuer.token('alice', 'a', claims))).toMatchObject(expected);
  });

  test('numbers stay exact, and a repeated claim is refused', async () => {
    const verifier = await verifierWith();
    const base = JSON.stringify({ iss: issuer.url, aud: 'countersign', exp: seconds() + 60, sub: 'alice' });
    const tokenWith = (member: string) => issuer.signPayload(`${base.slice(0, -1)},${member}}`);
    const { claims } = await verifier.verify(tokenWith('"cap":9007199254740993.10'));
    expect((claims.cap as JsonNumber).text).toBe('9007199254740993.10');
    await expect(verifier.verify(tokenWith('"sub":"bob"'))).rejects.toMatchObject({ code: 'invalid_token' });
  });

  test('a list of audiences and a clock slightly ahead are accepted', async () => {
    const token = issuer.token('alice', 'a', { aud: ['other', 'countersign'], nbf: seconds() + 5 });
    expect((await (await verifierWith()).verify(token)).subject).toBe('alice');
  });
});

describe('refusals', () => {
  test.each([
    [{ iss: 'https://other.example' }, 'issuer'],
    [{ aud: 'other' }, 'audience'],
    [{ iss: undefined }, 'no "iss"'],
    [{ aud: undefined }, 'no "aud"'],
    [{ exp: undefined }, 'no "exp"'],
    [{ sub: undefined }, 'no "sub"'],
    [{ exp: Date.parse('2030-01-01') / 1000 }, 'expired'],
    [{ nbf: Date.parse('2030-01-02') / 1000 }, '"nbf"'],
    ...['', 'a'.repeat(257), 'a\0b', 'a\u001b[2J', 'a\ud800', 7].map((sub) => [{ sub }, '"sub"'] as const),
    ...[null, 'bot', {}, [], { sub: '' }, { sub: 7 }].map((act) => [{ act }, '"act.sub"'] as const),
    [{ client_id: ['console'] }, '"client_id"'],
  ] as const)('%j', async (claims, reason) => {
    const refusal = (await verifierWith()).verify(issuer.token('alice', 'a', claims));
    await expect(refusal).rejects.toMatchObject({ code: 'invalid_token' });
    await expect(refusal).rejects.toThrow(reason);
  });

  test('unsigned, symmetric, altered and malformed tokens', async () => {
    const verifier = await verifierWith();
    const [header, payload, signature] = issuer.token('alice', 'a').split('.') as [string, string, string];
    const [, otherPayload] = issuer.token('bob', 'a').split('.') as [string, string];
    const symmetric = `${encode({ alg: 'HS256' })}.${payload}`;
    const publicKeys = await (await fetch(`${issuer.url}/jwks`)).text();
    for (const [token, reason] of [
      [`${encode({ alg: 'none' })}.${payload}.`, 'asymmetric'],
      [
        `${symmetric}.${createHmac('sha256', publicKeys).update(symmetric).digest('base64url')}`,
        'asymmetric',
      ],
      [`${header}.${otherPayload}.${signature}`, 'not signed by'],
      ['', 'well-formed'],
      ['a.b.c', 'well-formed'],
    ] as const) {
      await expect(verifier.verify(token)).rejects.toThrow(reason);
    }
  });
});

describe('caches', () => {
  test('a verified token gives the same object at once, until it expires', async () => {
    const verifier = await verifierWith();
    const token = issuer.token('alice', 'a', { exp: seconds() + 10 });
    const identity = await verifier.verify(token);
    pass(9999);
    expect(verifier.verify(token)).toBe(identity);
    pass(1);
    await expect(verifier.verify(token)).rejects.toThrow('expired');
  });

  test('a new key is accepted on first use, even just after a fetch', async () => {
    const verifier = await verifierWith();
    await verifier.verify(issuer.token('alice', 'a'));
    issuer.rotate();
    expect((await verifier.verify(issuer.token('bob', 'a'))).subject).toBe('bob');
  });

  test('a withdrawn key stops working within 30 seconds, however late its token was verified', async () => {
    const verifier = await verifierWith();
    const [early, late] = [issuer.token('alice', 'a'), issuer.token('bob', 'a')];
    await verifier.verify(early);
    issuer.rotate();
    issuer.withdraw();
    pass(29_000);
    await verifier.verify(late);
    pass(1000);
    await Promise.all(
      [early, late].map((token) =>
        expect(verifier.verify(token)).rejects.toMatchObject({ code: 'invalid_token' }),
      ),
    );
  });

  test('unknown key ids share one fetch, and known keys do not wait for it', async () => {
    const verifier = await verifierWith();
    await verifier.verify(issuer.token('alice', 'a'));
    const unknown = Array.from({ length: 50 }, (_, kid) =>
      expect(verifier.verify(issuer.signPayload('{}', { kid: String(kid) }))).rejects.toThrow(
        'not signed by',
      ),
    );
    await verifier.verify(issuer.token('bob', 'a'));
    expect(issuer.state.keyFetches).toBe(1);
    await Promise.all(unknown);
    expect(issuer.state.keyFetches).toBe(2);
  });
});

describe('the provider', () => {
  test('being down does not stop the start, gives 503, and is recovered from', async () => {
    issuer.state.down = true;
    const verifier = await verifierWith();
    const token = issuer.token('alice', 'a');
    await expect(verifier.verify(token)).rejects.toMatchObject({ code: 'identity_provider_unavailable' });
    expect(logged.join()).toContain('answered 500');
    issuer.state.down = false;
    pass(1000);
    expect((await verifier.verify(token)).subject).toBe('alice');
  });

  test('being down leaves its last keys in use for an hour, for old and new tokens', async () => {
    const verifier = await verifierWith();
    const lasting = (user) => issuer.token(user, 'a', { exp: seconds() + 7200 });
    const token = lasting('alice');
    await verifier.verify(token);
    issuer.state.down = true;
    for (const ms of [30_000, 3_599_000]) {
      pass(ms);
      expect((await verifier.verify(token)).subject).toBe('alice');
      expect((await verifier.verify(lasting('bob'))).subject).toBe('bob');
    }
    pass(1000);
    await expect(verifier.verify(token)).rejects.toMatchObject({ code: 'identity_provider_unavailable' });
  });

  test('is asked ahead of time, so that no token waits for it', async () => {
    const verifier = await verifierWith();
    const token = issuer.token('alice', 'a');
    await verifier.verify(token);
    pass(20_000);
    issuer.rotate();
    verifier.refreshKeys();
    await expect.poll(() => issuer.state.keyFetches).toBe(2);
    pass(20_000);
    await verifier.verify(issuer.token('bob', 'a'));
    await verifier.verify(token);
    expect(issuer.state.keyFetches).toBe(2);
  });

  test('giving the same keys again keeps a token verified, with no further check', async () => {
    const verifier = await verifierWith();
    const token = issuer.token('alice', 'a');
    const identity = await verifier.verify(token);
    pass(20_000);
    verifier.refreshKeys();
    await expect.poll(() => issuer.state.keyFetches).toBe(2);
    await expect
      .poll(() => (vi.setSystemTime(new Date('2030-01-01T00:00:40Z')), verifier.verify(token)))
      .toBe(identity);
  });

  test('is not waited for once a fetch has failed, and a key that it withdrew meanwhile ends when it is back', async () => {
    const verifier = await verifierWith();
    const token = issuer.token('alice', 'a');
    await verifier.verify(token);
    issuer.state.down = true;
    pass(30_000);
    await verifier.verify(token);
    issuer.rotate();
    issuer.withdraw();
    issuer.state.down = false;
    pass(5000);
    // Had it waited, this would be refused.
    expect((await verifier.verify(token)).subject).toBe('alice');
    await verifier.verify(issuer.token('bob', 'a'));
    pass(5000);
    await expect(verifier.verify(token)).rejects.toMatchObject({ code: 'invalid_token' });
  });

  test.each([
    [{ issuer: 'https://other.example' }, 'must be exactly that'],
    [{ jwks_uri: 'ftp://127.0.0.1/jwks' }, 'must be an https URL'],
  ])('discovery that says %j is not trusted', async (metadata, reason) => {
    issuer.state.metadata = metadata;
    await expect((await verifierWith()).verify(issuer.token('alice', 'a'))).rejects.toMatchObject({
      code: 'identity_provider_unavailable',
    });
    expect(logged.join()).toContain(reason);
  });

  test('a configured key address replaces discovery', async () => {
    const verifier = await verifierWith({
      COUNTERSIGN_ISSUER: 'acme',
      COUNTERSIGN_JWKS_URL: `${issuer.url}/jwks`,
    });
    expect((await verifier.verify(issuer.token('alice', 'a', { iss: 'acme' }))).subject).toBe('alice');
  });

  test.each([
    ['COUNTERSIGN_ISSUER', 'http://id.example'],
    ['COUNTERSIGN_JWKS_URL', 'http://127.0.0.1.example/jwks'],
    ['COUNTERSIGN_JWKS_URL', 'id.example/jwks'],
  ])('%s=%s stops the start', async (name, url) => {
    await expect(verifierWith({ [name]: url })).rejects.toThrow(`${name} must be an https URL`);
  });
});
