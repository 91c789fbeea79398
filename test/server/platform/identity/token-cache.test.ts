import { expect, test } from 'vitest';
import { hashOf, TokenCache } from '../../../../src/server/platform/identity/token-cache.js';

const newKeys = () => ({ keyFor: () => undefined, fetchedAtMs: 0, expiresAtMs: Infinity });
const identity = {};

test('of more tokens than fit, it keeps every signature, and the identities of those that come back soon', () => {
  const [cache, keys] = [new TokenCache(), newKeys()];
  const see = (token: string) => cache.set(token, hashOf(token), { identity, expiresAtMs: Infinity, keys });
  const tokens = Array.from({ length: 5000 }, (_, index) => String(index).padEnd(2000, '.'));
  tokens.forEach(see);
  const [old, recent] = [tokens[0], tokens[4999]];
  expect([cache.get(old), cache.get(recent)]).toEqual([undefined, undefined]);
  expect(tokens.every((token) => cache.isSigned(hashOf(token), keys))).toBe(true);

  see(old);
  see(recent);
  expect([cache.get(old), cache.get(recent)]).toEqual([undefined, identity]);
});

test('a signature is good only for that token, and under the keys that it was checked with', () => {
  const [cache, keys] = [new TokenCache(), newKeys()];
  cache.set('token', hashOf('token'), { identity, expiresAtMs: Infinity, keys });
  expect(cache.isSigned(hashOf('token'), keys)).toBe(true);
  expect(cache.isSigned(hashOf('token.'), keys)).toBe(false);
  expect(cache.isSigned(hashOf('token'), newKeys())).toBe(false);
});
