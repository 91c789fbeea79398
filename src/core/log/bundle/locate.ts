import { VerificationFailure, type Change } from './failure.js';
import type { BundleReader, ReadBlock } from './reader.js';
import { Frontier } from '../merkle.js';
import { rootOf } from '../proofs.js';

const maxSwapTries = 512;

/** The offset of a block's first line that is not the one listed, or that is missing or surplus. */
export function firstDifference({ start, end, hashes, entries }: ReadBlock): number | undefined {
  for (let offset = 0; offset < Math.max(end - start, entries.length); offset++) {
    const [listed, entry] = [hashes[offset], entries[offset]];
    if (!entry || offset >= end - start || listed?.equals(entry) === false) return offset;
  }
  return undefined;
}

/**
 * What became of the entry with the hash `expected`, which is not at `offset`. The answer depends on
 * whether it turns up later and whether the line in its place belongs later, so this uses up the reader.
 */
export async function changeAt(
  block: ReadBlock,
  offset: number,
  expected: Buffer | undefined,
  reader: BundleReader,
  knownToBelongLater = false,
): Promise<Change> {
  const standIn = block.entries[offset];
  let turnsUp = holds(block.entries.slice(offset + 1), expected);
  let belongsLater = knownToBelongLater || holds(block.hashes.slice(offset + 1), standIn);
  let isLast = block.entries.length <= offset + 1;
  for await (const later of restOf(reader)) {
    turnsUp ||= holds(later.entries, expected);
    belongsLater ||= holds(later.hashes, standIn);
    isLast &&= later.entries.length === 0;
    if (turnsUp && belongsLater) break;
  }
  if (offset >= block.end - block.start) return belongsLater ? 'reordered' : 'added';
  if (turnsUp) return belongsLater || !standIn ? 'reordered' : 'added';
  if (isLast && (!standIn || block.torn)) return 'cut_off';
  return belongsLater || !standIn ? 'removed' : 'changed';
}

/** The blocks up to the end of the file, or to where it can no longer be read. */
export async function* restOf(reader: BundleReader): AsyncGenerator<ReadBlock> {
  try {
    for (let block = await reader.block(); block; block = await reader.block()) yield block;
  } catch (error) {
    if (!(error instanceof VerificationFailure)) throw error;
  }
}

/** The first of two entries whose exchange gives the signed root, which proves that to be all that happened. */
export function swappedEntry(before: Frontier, entries: readonly Buffer[], root: Buffer): number | undefined {
  let tries = 0;
  for (let distance = 1; distance < entries.length; distance++) {
    for (const [offset, entry] of entries.entries()) {
      const other = entries[offset + distance];
      if (!other) break;
      if (++tries > maxSwapTries) return undefined;
      const swapped = entries.with(offset, other).with(offset + distance, entry);
      if (rootWith(before, swapped).equals(root)) return before.size + offset;
    }
  }
  return undefined;
}

export function extended(before: Frontier, hashes: readonly Buffer[]): Frontier {
  const frontier = new Frontier(before.size, before.toBytes());
  for (const each of hashes) frontier.appendHash(each);
  return frontier;
}

export function rootWith(before: Frontier, hashes: readonly Buffer[] = []): Buffer {
  return rootOf(extended(before, hashes).toBytes());
}

export function holds(hashes: readonly Buffer[], wanted: Buffer | undefined): boolean {
  return wanted !== undefined && hashes.some((each) => each.equals(wanted));
}
