import { afterAll, beforeAll, expect, test } from 'vitest';
import { createTokenVerifier } from '../../../../src/server/platform/identity/token-verifier.js';
import { readIdentitySettings } from '../../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';
import { startIssuer } from '../../../support/issuer.js';

let issuer;
beforeAll(async () => (issuer = await startIssuer()));
afterAll(() => issuer.close());

async function verify(claims, env = {}, header = {}) {
  const settings = readIdentitySettings({ ...issuer.env, ...env });
  const verifier = await createTokenVerifier(settings, 'unused', createLogger('silent'));
  const base = { iss: issuer.url, aud: 'countersign', exp: Math.floor(Date.now() / 1000) + 60, sub: 'alice' };
  return verifier.verify(issuer.signPayload(JSON.stringify({ ...base, ...claims }), header));
}

test.each([
  [{ typ: 'ID', azp: 'console' }],
  [{ typ: 'Refresh', scope: 'openid' }],
  [{ token_use: 'id' }],
  [{ nonce: 'n', azp: 'console' }],
  [{ at_hash: 'h' }],
  [{ jti: 'ID.abc' }],
  [{ tid: 't', ver: '2.0', oid: 'o' }],
  [{}, { typ: 'logout+jwt' }],
])('%j is no access token', async (claims, header = {}) => {
  await expect(verify(claims, {}, header)).rejects.toThrow('Send an access token');
});

test.each([{ cnf: { jkt: 'k' } }, { cnf: { 'x5t#S256': 'c' } }, { typ: 'DPoP' }])(
  '%j is no bearer token',
  async (claims) => {
    await expect(verify(claims, {}, { typ: 'at+jwt' })).rejects.toThrow('only bearer tokens');
  },
);

test.each([
  [{ typ: 'Bearer', nonce: 'n' }],
  [{ scp: 'use', nonce: 'n' }],
  [{ tid: 't', ver: '2.0', azp: 'daemon' }],
  [{ aud: ['account', 'countersign'] }, { typ: 'application/at+jwt' }],
])('%j is an access token', async (claims, header = {}) => {
  expect((await verify(claims, {}, header)).userName).toBe('alice');
});

test("Cognito's client stands in for a missing audience, and for no other", async () => {
  const env = { COUNTERSIGN_AUDIENCE: 'console, assistant' };
  const claims = { aud: undefined, token_use: 'access', client_id: 'assistant' };
  expect((await verify(claims, env)).agent).toBe('assistant');
  await expect(verify({ ...claims, client_id: 'other' }, env)).rejects.toThrow('audience');
  await expect(verify({ ...claims, aud: 'other' }, env)).rejects.toThrow('audience');
  await expect(verify({ ...claims, token_use: undefined }, env)).rejects.toThrow('no "aud" claim');
});

test("Okta's machine token is its own user, and never a person", async () => {
  const env = { COUNTERSIGN_USER_CLAIM: 'uid' };
  expect(await verify({ sub: 'console', cid: 'console' }, env)).toMatchObject({
    userName: 'console',
    humanClient: false,
  });
  await expect(verify({ cid: 'console' }, env)).rejects.toThrow('no "uid" claim');
  await expect(verify({ client_id: 'alice' }, env)).rejects.toThrow('no "uid" claim');
});
