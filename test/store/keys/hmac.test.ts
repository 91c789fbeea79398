import { createHmac, createSecretKey } from 'node:crypto';
import { expect, test } from 'vitest';
import { Hmac } from '../../../src/store/keys/hmac.js';

test("gives what Node's own gives, for texts of any length and in any order", () => {
  const key = createSecretKey(Buffer.from(Array.from({ length: 32 }, (_, at) => 7 * at + 30)));
  const hmac = new Hmac(key);
  for (const piece of ['a', 'é', '€', '😀', '\0', '\ud800'])
    for (const length of [2000, 0, 1, 55, 56, 170, 171, 341, 342, 1024, 3]) {
      const text = piece.repeat(length);
      expect(hmac.hex(text)).toBe(createHmac('sha256', key).update(text).digest('hex'));
    }
});
