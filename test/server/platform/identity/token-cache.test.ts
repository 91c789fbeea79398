import { expect, test } from 'vitest';
import type { Identity } from '../../../../src/core/decision/actor.js';
import { TokenCache } from '../../../../src/server/platform/identity/token-cache.js';

test('old tokens make way for new ones', () => {
  const cache = new TokenCache();
  const identity = {} as Identity;
  const tokens = Array.from({ length: 1000 }, (_, index) => String(index).padEnd(10_000, '.'));
  for (const token of tokens)
    cache.set(token, { identity, expiresAtMs: Infinity, keys: { fetchedAtMs: 0, expiresAtMs: Infinity } });
  expect(cache.get(tokens[0] ?? '')).toBeUndefined();
  expect(cache.get(tokens.at(-1) ?? '')).toBe(identity);
});
