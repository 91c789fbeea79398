import { hash } from 'node:crypto';
import { hashBytes, nodeHash } from './merkle.js';
import { rootByInclusion, rootsByConsistency } from './proof-paths.js';

export { consistencyPath, inclusionPath, subtreesOf, type Span, type Subtree } from './proof-paths.js';

export interface Inclusion {
  readonly index: number;
  readonly size: number;
  readonly leafHash: Buffer;
  readonly root: Buffer;
  readonly proof: readonly Buffer[];
}

export interface Consistency {
  readonly from: number;
  readonly to: number;
  readonly fromRoot: Buffer;
  readonly toRoot: Buffer;
  readonly proof: readonly Buffer[];
}

/** The root over complete subtrees, given their roots end to end, largest first, as `Frontier.toBytes` does. */
export function rootOf(frontier: Buffer): Buffer {
  if (frontier.length === 0) return hash('sha256', '', 'buffer');
  let root = frontier.subarray(-hashBytes);
  for (let end = frontier.length - hashBytes; end > 0; end -= hashBytes) {
    root = nodeHash(frontier.subarray(end - hashBytes, end), root);
  }
  return root;
}

export function verifyInclusion({ index, size, leafHash, root, proof }: Inclusion): boolean {
  if (![leafHash, ...proof].every(isHash)) return false;
  return rootByInclusion({ index, size, leafHash, proof }, nodeHash)?.equals(root) ?? false;
}

/** There is no proof from an empty log. */
export function verifyConsistency({ from, to, fromRoot, toRoot, proof }: Consistency): boolean {
  if (!proof.every(isHash)) return false;
  const roots = rootsByConsistency({ from, to, fromRoot, proof }, nodeHash);
  return roots !== undefined && roots.earlier.equals(fromRoot) && roots.later.equals(toRoot);
}

function isHash(bytes: Buffer): boolean {
  return bytes.length === hashBytes;
}
