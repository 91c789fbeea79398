import { createHash } from 'node:crypto';

// The recursive definitions of RFC 6962, section 2.1, sharing no code with the product.

function sha256(...parts: Buffer[]) {
  return createHash('sha256').update(Buffer.concat(parts)).digest();
}

function halves(leaves: readonly string[]) {
  let split = 1;
  while (split * 2 < leaves.length) split *= 2;
  return [leaves.slice(0, split), leaves.slice(split)] as const;
}

export function naiveRoot(leaves: readonly string[]): Buffer {
  if (leaves.length === 0) return sha256();
  if (leaves.length === 1) return sha256(Buffer.of(0), Buffer.from(leaves.join('')));
  return sha256(Buffer.of(1), ...halves(leaves).map(naiveRoot));
}

export function naiveInclusion(leaves: readonly string[], index: number): Buffer[] {
  if (leaves.length === 1) return [];
  const [left, right] = halves(leaves);
  return index < left.length
    ? [...naiveInclusion(left, index), naiveRoot(right)]
    : [...naiveInclusion(right, index - left.length), naiveRoot(left)];
}

export function naiveConsistency(leaves: readonly string[], from: number, isKnown = true): Buffer[] {
  if (from === leaves.length) return isKnown ? [] : [naiveRoot(leaves)];
  const [left, right] = halves(leaves);
  return from <= left.length
    ? [...naiveConsistency(left, from, isKnown), naiveRoot(right)]
    : [...naiveConsistency(right, from - left.length, false), naiveRoot(left)];
}
