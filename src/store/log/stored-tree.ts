import assert from 'node:assert';
import { hashBytes } from '../../core/log/merkle.js';
import { rootOf, subtreesOf, type Span } from '../../core/log/proofs.js';
import type { Database } from '../postgres/database.js';

export interface TreeHead {
  readonly size: number;
  readonly root: Buffer;
  /** The time of the last entry. */
  readonly at: Date;
}

/** As last committed. It takes no lock. */
export async function readHead({ prisma }: Database): Promise<TreeHead> {
  const { size, frontier, at } = await prisma.logHead.findUniqueOrThrow({ where: { id: 1 } });
  return { size: Number(size), root: rootOf(Buffer.from(frontier)), at };
}

/** The hashes of these nodes, from one row for each complete subtree. Undefined if a row is missing. */
export async function readNodes({ prisma }: Database, nodes: readonly Span[]): Promise<Buffer[] | undefined> {
  const parts = nodes.map(subtreesOf);
  const positions = new Set(parts.flat().map(({ position }) => position));
  const rows = await prisma.logEntry.findMany({
    select: { position: true, hashes: true },
    where: { position: { in: [...positions] } },
  });
  if (rows.length < positions.size) return undefined;
  const stored = new Map(rows.map(({ position, hashes }) => [Number(position), hashes]));
  return parts.map((subtrees) => {
    const roots = subtrees.map(({ position, level }) => {
      const hashes = stored.get(position);
      assert(hashes);
      return hashes.subarray(level * hashBytes, (level + 1) * hashBytes);
    });
    return rootOf(Buffer.concat(roots));
  });
}
