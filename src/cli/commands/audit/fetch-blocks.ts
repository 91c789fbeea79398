import { maxBlockEntries } from '../../../core/log/bundle/format.js';
import { rootWith } from '../../../core/log/bundle/locate.js';
import type { Checkpoint } from '../../../core/log/checkpoint.js';
import type { Frontier } from '../../../core/log/merkle.js';
import { verifyConsistency, type Span } from '../../../core/log/proofs.js';
import type { LogSource } from './log-source.js';
import { hashOfLine } from '../../../core/log/pruning.js';

const blocksInFlight = 4;

/** A checkpoint, and how many of its first entries may be given by their hashes alone. */
export type Head = Checkpoint & { readonly prunedBefore?: number };

export interface FetchedBlock extends Span {
  readonly leaves: readonly string[];
  readonly hashes: readonly Buffer[];
  readonly before: Frontier | undefined;
  /** Of the log up to the block's end, if these leaves are its own. */
  readonly root: Buffer | undefined;
  readonly proof: readonly Buffer[];
  /** Whether the leaves are the ones that the checkpoint covers. */
  readonly proven: boolean;
}

/** Each block is proven on its own, so they can be fetched side by side and in either direction. */
export async function fetchBlock(source: LogSource, head: Head, span: Span): Promise<FetchedBlock> {
  const { start, end } = span;
  const [leaves, before, proof = []] = await Promise.all([
    source.leaves(span),
    source.frontier(start),
    source.consistency(end, head.size),
  ]);
  const hashes = leaves.map((line, offset) => hashOfLine(line, start + offset, head.prunedBefore ?? 0));
  const root = before && leaves.length === end - start ? rootWith(before, hashes) : undefined;
  const proven =
    root !== undefined &&
    verifyConsistency({ from: end, to: head.size, fromRoot: root, toRoot: head.root, proof });
  return { start, end, leaves, hashes, before, root, proof, proven };
}

export async function* fetchBlocks(
  source: LogSource,
  head: Head,
  span: Span,
  order: 'oldest first' | 'newest first',
): AsyncGenerator<FetchedBlock> {
  const first = Math.floor(span.start / maxBlockEntries);
  const count = span.start < span.end ? Math.ceil(span.end / maxBlockEntries) - first : 0;
  const inFlight: Promise<FetchedBlock>[] = [];
  for (let step = 0; step < count; step++) {
    const start = (first + (order === 'oldest first' ? step : count - 1 - step)) * maxBlockEntries;
    const end = Math.min(start + maxBlockEntries, span.end);
    const block = fetchBlock(source, head, { start: Math.max(start, span.start), end });
    // A failed fetch is thrown where the block is awaited, and must not count as unhandled before that.
    block.catch(() => undefined);
    inFlight.push(block);
    const due = inFlight.length === blocksInFlight ? inFlight.shift() : undefined;
    if (due) yield await due;
  }
  for (const block of inFlight) yield await block;
}
