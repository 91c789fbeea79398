/** Retention takes the text of old entries and keeps their hashes, so that every checkpoint and proof still holds. */
import { membersOf, readHashes } from './bundle/format.js';
import { leafFormat, type PruningLeaf } from './leaf.js';
import { leafHash } from './merkle.js';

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

/** `undefined` unless the text is a pruning entry that could stand at this index. */
export function readPruningLeaf(text: string, index: number): PruningLeaf | undefined {
  const { format, type, at, before } = membersOf(text);
  if (format !== leafFormat || type !== 'pruning' || typeof at !== 'string') return undefined;
  const { entries, denials } = (before ?? {}) as Record<string, unknown>;
  const isEarlier = (each: unknown): boolean => Number.isSafeInteger(each) && (each as number) <= index;
  return isEarlier(entries) && isEarlier(denials) ? (JSON.parse(text) as PruningLeaf) : undefined;
}
