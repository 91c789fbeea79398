import { randomBytes } from 'node:crypto';

/** Asking for random bytes costs the same for a few as for many. */
const bytesAtOnce = 4096;

let pool = Buffer.alloc(0);
let used = 0;

/** For nonces and ids. The bytes share their memory with others, so a secret is not made of them. */
export function freshBytes(count: number): Buffer {
  if (used + count > pool.length) [pool, used] = [randomBytes(bytesAtOnce), 0];
  return pool.subarray(used, (used += count));
}
