import { generateKeyPairSync, sign } from 'node:crypto';
import { createLocalJWKSet, SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { SignedToken } from '../../../../src/server/platform/identity/signed-token.js';

const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const ed25519 = generateKeyPairSync('ed25519');
const onCurve = (namedCurve: string) => generateKeyPairSync('ec', { namedCurve });
const pairs = {
  RS256: rsa,
  RS384: rsa,
  RS512: rsa,
  PS256: rsa,
  PS384: rsa,
  PS512: rsa,
  ES256: onCurve('P-256'),
  ES384: onCurve('P-384'),
  ES512: onCurve('P-521'),
  EdDSA: ed25519,
  Ed25519: ed25519,
};

const encode = (json: unknown) => Buffer.from(JSON.stringify(json)).toString('base64url');

async function open(token: string, { publicKey } = rsa) {
  const keyFor = createLocalJWKSet({ keys: [publicKey.export({ format: 'jwk' })] });
  const signed = new SignedToken(token);
  await signed.verify({ keyFor, fetchedAtMs: 0, expiresAtMs: Infinity });
  return signed.claims();
}

function signedWithRsa(header: unknown, claims: unknown, { privateKey } = rsa) {
  const text = `${encode(header)}.${encode(claims)}`;
  return `${text}.${sign('sha256', Buffer.from(text), privateKey).toString('base64url')}`;
}

test.each(Object.entries(pairs))('opens what jose signs with %s, and no changed copy', async (alg, pair) => {
  const token = await new SignJWT({ sub: 'alice' }).setProtectedHeader({ alg }).sign(pair.privateKey);
  expect(await open(token, pair)).toEqual({ sub: 'alice' });

  const [header, payload, signature] = token.split('.');
  const zeros = Buffer.alloc(Buffer.from(signature, 'base64url').length).toString('base64url');
  const changed = [
    `${header}.${encode({ sub: 'admin' })}.${signature}`,
    `${header}.${payload}.`,
    `${header}.${payload}.${zeros}`,
    `${header}.${payload}.${signature.slice(0, -4)}`,
    `${token}AAAA`,
    `${token}.`,
    `${token}\n`,
    ...[...Object.keys(pairs), 'none', 'HS256', 'constructor']
      .filter((other) => other !== alg)
      .map((other) => `${encode({ alg: other })}.${payload}.${signature}`),
  ];
  for (const each of changed) await expect(open(each, pair), each).rejects.toThrow();
});

test('refuses a good signature on what a JWT may not be', async () => {
  expect(await open(signedWithRsa({ alg: 'RS256' }, {}))).toEqual({});
  const short = generateKeyPairSync('rsa', { modulusLength: 1024 });
  await expect(open(signedWithRsa({ alg: 'RS256' }, {}, short), short)).rejects.toThrow();
  for (const header of [
    { alg: 'PS256' },
    { alg: 'RS256', crit: ['b64'], b64: false },
    { alg: ['RS256'] },
    null,
  ])
    await expect(open(signedWithRsa(header, {}))).rejects.toThrow();
  for (const claims of [[], 'alice', null])
    await expect(open(signedWithRsa({ alg: 'RS256' }, claims))).rejects.toThrow();
});
