import { formatCheckpoint } from '../../../../src/core/log/checkpoint.js';
import { Frontier } from '../../../../src/core/log/merkle.js';
import { consistencyPath, rootOf, subtreesOf, type Span } from '../../../../src/core/log/proofs.js';
import { signerKeyOf, signNote } from '../../../../src/core/log/signed-note.js';
import { BundleExport } from '../../../../src/cli/commands/audit/export-bundle.js';
import type { LogSource } from '../../../../src/cli/commands/audit/log-source.js';

export const origin = 'example.test/log';
export const keyOf = (seed: string) => signerKeyOf(origin, Buffer.alloc(32, seed));
export const key = keyOf('one');

export const leavesOf = (count: number) =>
  Array.from({ length: count }, (_, index) => JSON.stringify({ format: 1, index, actor: 'Zoë' }));

/** A log whose hashes and signature fit these leaves, whatever they are. */
export function memoryLog(leaves: readonly string[], signers = [key]) {
  const tree = new Frontier(0, Buffer.alloc(0));
  const stored = leaves.map((leaf) => tree.append(leaf));
  const parts = (span: Span) =>
    Buffer.concat(subtreesOf(span).map(({ position, level }) => stored[position][level]));
  const head = { origin, size: leaves.length, root: rootOf(tree.toBytes()) };
  const note = signNote(formatCheckpoint(head), signers);
  const source: LogSource = {
    pruning: () => Promise.resolve(undefined),
    checkpoint: async () => note,
    leaves: async ({ start, end }) => leaves.slice(start, end),
    root: async (end) => rootOf(parts({ start: 0, end })),
    frontier: async (end) => new Frontier(end, parts({ start: 0, end })),
    consistency: async (from, to) => consistencyPath(from, to).map((span) => rootOf(parts(span))),
  };
  async function bundle(start = 0, end = leaves.length, keptSizes: number[] = []) {
    let text = '';
    for await (const chunk of new BundleExport(source, note, { start, end }, keptSizes).chunks())
      text += chunk;
    return text;
  }
  return { head, note, bundle };
}
