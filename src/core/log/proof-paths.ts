// The shape of RFC 6962 proofs. Hashing is passed in, so that a browser can use this too.

/** The entries from `start` up to, and not including, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A complete subtree: the 2^`level` entries that end with the one at `position`. */
export interface Subtree {
  readonly position: number;
  readonly level: number;
}

type NodeHash<Hash> = (left: Hash, right: Hash) => Hash;

/** The complete subtrees that make up a node of the tree, largest first. */
export function subtreesOf({ start, end }: Span): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let at = start; at < end;) {
    const level = floorLog2(end - at);
    at += 2 ** level;
    subtrees.push({ position: at - 1, level });
  }
  return subtrees;
}

/** The nodes whose hashes prove that entry `index` is among the first `size`, from the leaf up. */
export function inclusionPath(index: number, size: number): Span[] {
  return descend(index, size, ({ start, end }) => end - start === 1).siblings;
}

/** The nodes whose hashes prove that the first `to` entries begin with the first `from`, which is at least 1. */
export function consistencyPath(from: number, to: number): Span[] {
  const { reached, siblings } = descend(from - 1, to, ({ end }) => end === from);
  // A node that starts at 0 is the earlier root, which the verifier has.
  return reached.start === 0 ? siblings : [reached, ...siblings];
}

/** The root that an inclusion proof leads to, if the proof has the right shape. */
export function rootByInclusion<Hash>(
  { index, size, leafHash, proof }: { index: number; size: number; leafHash: Hash; proof: readonly Hash[] },
  nodeHash: NodeHash<Hash>,
): Hash | undefined {
  if (!isCount(index) || !isCount(size) || index >= size) return undefined;
  const path = inclusionPath(index, size);
  if (proof.length !== path.length) return undefined;
  return proof.reduce(
    (top, node, step) => (isLeftOf(path[step], index) ? nodeHash(node, top) : nodeHash(top, node)),
    leafHash,
  );
}

/** The two roots that a consistency proof leads to, if the proof has the right shape. */
export function rootsByConsistency<Hash>(
  { from, to, fromRoot, proof }: { from: number; to: number; fromRoot: Hash; proof: readonly Hash[] },
  nodeHash: NodeHash<Hash>,
): { earlier: Hash; later: Hash } | undefined {
  if (!isCount(from) || !isCount(to) || from === 0 || from > to) return undefined;
  const path = consistencyPath(from, to);
  if (proof.length !== path.length) return undefined;
  let [earlier, later] = [fromRoot, fromRoot];
  for (const [step, node] of proof.entries()) {
    if (path[step]?.end === from) [earlier, later] = [node, node];
    else if (isLeftOf(path[step], from)) [earlier, later] = [nodeHash(node, earlier), nodeHash(node, later)];
    else later = nodeHash(later, node);
  }
  return { earlier, later };
}

/** Walks from the root towards entry `index`. The siblings passed on the way are listed from the bottom up. */
function descend(
  index: number,
  size: number,
  isGoal: (node: Span) => boolean,
): { reached: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let reached: Span = { start: 0, end: size };
  while (!isGoal(reached)) {
    const { start, end } = reached;
    if (index < start || index >= end) throw new RangeError('The entry is not in the tree.');
    const split = start + 2 ** floorLog2(end - start - 1);
    siblings.unshift(index < split ? { start: split, end } : { start, end: split });
    reached = index < split ? { start, end: split } : { start: split, end };
  }
  return { reached, siblings };
}

function isLeftOf(node: Span | undefined, index: number): boolean {
  return node !== undefined && node.end <= index;
}

/** Exact for every safe integer, which neither `Math.log2` nor the 32-bit operators are. */
function floorLog2(count: number): number {
  return count.toString(2).length - 1;
}

function isCount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}
