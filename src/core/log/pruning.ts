/** Retention takes the text of old entries and keeps their hashes, so that every checkpoint and proof still holds. */
import { membersOf, readHashes, type PruningProof } from './bundle/format.js';
import { leafFormat, type PruningLeaf } from './leaf.js';
import { leafHash } from './merkle.js';
import type { Checkpoint } from './checkpoint.js';
import { verifyInclusion } from './proofs.js';

const standInPrefix = '{"pruned":"';

/** What the API and a bundle give in the place of a pruned entry. */
export function standInFor(hash: Buffer): string {
  return `${standInPrefix}${hash.toString('base64')}"}`;
}

/** The leaf hash that a line stands for, if it is exactly a stand-in. */
export function hashInStandIn(line: string): Buffer | undefined {
  const [hash] = (line.startsWith(standInPrefix) && readHashes([membersOf(line).pruned])) || [];
  return hash && standInFor(hash) === line ? hash : undefined;
}

/** A stand-in counts only where a pruning entry of the log accounts for it. Anywhere else it is a changed entry. */
export function hashOfLine(line: string, index: number, prunedBefore: number): Buffer {
  return (index < prunedBefore ? hashInStandIn(line) : undefined) ?? leafHash(line);
}

/** What a pruning entry says has gone. */
export interface Pruned {
  readonly index: number;
  readonly at: string;
  readonly before: PruningLeaf['before'];
}

/** What it claims, proven or not. `undefined` unless it is a pruning entry that could stand at its index. */
export function prunedBy(pruning: PruningProof | undefined): Pruned | undefined {
  if (!pruning) return undefined;
  const { index, leaf } = pruning;
  const { format, type, at, before } = membersOf(leaf);
  if (format !== leafFormat || type !== 'pruning' || typeof at !== 'string') return undefined;
  const { entries, denials, changes } = (before ?? {}) as Record<string, unknown>;
  const isEarlier = (each: unknown): each is number =>
    Number.isSafeInteger(each) && (each as number) <= index;
  return isEarlier(entries) && isEarlier(denials) && isEarlier(changes)
    ? { index, at, before: { entries, denials, changes } }
    : undefined;
}

/** The same, if the entry is one of those that the checkpoint covers. */
export function provenPruned(pruning: PruningProof, { size, root }: Checkpoint): Pruned | undefined {
  const { index, leaf, proof } = pruning;
  return verifyInclusion({ index, size, leafHash: leafHash(leaf), root, proof })
    ? prunedBy(pruning)
    : undefined;
}

export function describePruned({ index, at, before }: Pruned): string {
  const parts = [
    before.entries > 0 && `entries before ${before.entries}, of which only the hashes are left`,
    before.denials > 0 && `denial rows before entry ${before.denials}`,
    before.changes > 0 && `changes before entry ${before.changes}`,
  ].filter((part) => part !== false);
  return `PRUNED by retention, as entry ${index} says at ${at}: ${parts.join('; ')}.`;
}
