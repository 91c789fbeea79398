/**
 * Which nodes of the Merkle tree a row of the log keeps: its leaf's hash, then the roots that it completes, of 16
 * entries or more. The levels between would take 28 bytes an entry, and follow from at most 8 leaf hashes.
 */
import assert from 'node:assert';
import { hashBytes, nodeHash } from '../../core/log/merkle.js';
import type { Subtree } from '../../core/log/proofs.js';

const firstStoredLevel = 4;

/** `completed` has one hash for each level, from the leaf up. */
export function storedHashes(completed: readonly Buffer[]): Buffer {
  const [leaf] = completed;
  if (leaf && completed.length <= firstStoredLevel) return leaf;
  return Buffer.concat(completed.toSpliced(1, firstStoredLevel - 1));
}

/** The positions of the rows that give a subtree's root. */
export function rowsFor({ position, level }: Subtree): number[] {
  if (level >= firstStoredLevel) return [position];
  return Array.from({ length: 2 ** level }, (_, back) => position - back);
}

/** `stored` has the `hashes` of those rows, by position. */
export function rootFrom(stored: ReadonlyMap<number, Buffer>, { position, level }: Subtree): Buffer {
  if (level > 0 && level < firstStoredLevel) {
    const half = (last: number): Buffer => rootFrom(stored, { position: last, level: level - 1 });
    return nodeHash(half(position - 2 ** (level - 1)), half(position));
  }
  const hashes = stored.get(position);
  assert(hashes);
  if (level === 0) return hashes.subarray(0, hashBytes);
  // Counted from the end, since the rows of 0.1.0 have every level.
  let end = hashes.length;
  for (let size = 2 ** (level + 1); (position + 1) % size === 0; size *= 2) end -= hashBytes;
  return hashes.subarray(end - hashBytes, end);
}
