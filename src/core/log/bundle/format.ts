import { hashBytes } from '../merkle.js';
import { parseBase64 } from '../signed-note.js';

export const bundleFormat = 1;
/** Format 1 with `pruning`. A verifier that knows only format 1 would take each pruned entry for a changed one. */
export const prunedBundleFormat = 2;
export const maxBlockEntries = 256;
export const maxLineBytes = 8 * 1024 * 1024;
/** Of a header or a block line. A parsed line takes many times its length. */
export const maxRecordBytes = 256 * 1024;

export const headerPrefix = '{"bundle":';
export const blockPrefix = '{"block":';

/** A bundle's first line. Every proof in a bundle is a consistency proof up to its checkpoint. */
export interface Header {
  readonly start: number;
  readonly end: number;
  /** A signed note. */
  readonly checkpoint: string;
  /** The roots of the complete subtrees over the entries before `start`, largest first. */
  readonly before: readonly Buffer[];
  /** From `start`, and from the size of each kept checkpoint that the exporter was told of. */
  readonly links: readonly { readonly size: number; readonly proof: readonly Buffer[] }[];
  readonly pruning?: PruningProof | undefined;
}

/** The log's last pruning entry, with its proof of inclusion in the checkpoint. */
export interface PruningProof {
  readonly index: number;
  readonly leaf: string;
  readonly proof: readonly Buffer[];
}

/** The line before a run of entries. It comes first so that their hashes are proven before they are read. */
export interface Block {
  readonly start: number;
  readonly end: number;
  /** Of the log's first `end` entries. A damaged database may have none to give, nor a proof or hashes. */
  readonly root: Buffer | null;
  readonly proof: readonly Buffer[];
  readonly hashes: readonly Buffer[];
}

export function formatHeader({ start, end, checkpoint, before, links, pruning }: Header): string {
  const json = JSON.stringify({
    bundle: pruning ? prunedBundleFormat : bundleFormat,
    start,
    end,
    checkpoint,
    before: before.map(base64),
    links: links.map(({ size, proof }) => ({ size, proof: proof.map(base64) })),
    pruning: pruning && { index: pruning.index, leaf: pruning.leaf, proof: pruning.proof.map(base64) },
  });
  // A note's dash would not survive a console's code page.
  return json.replaceAll('—', '\\u2014');
}

export function formatBlock({ start, end, root, proof, hashes }: Block): string {
  return JSON.stringify({
    block: start,
    end,
    root: root && base64(root),
    proof: proof.map(base64),
    hashes: hashes.map(base64),
  });
}

export function parseHeader(line: string): Header | undefined {
  const { bundle, start, end, checkpoint, ...rest } = membersOf(line);
  const before = readHashes(rest.before);
  const pruning = readPruningProof(rest.pruning);
  if (bundle !== (pruning ? prunedBundleFormat : bundleFormat)) return undefined;
  if (!isCount(start) || !isCount(end) || start > end) return undefined;
  if (typeof checkpoint !== 'string' || !before || !Array.isArray(rest.links)) return undefined;
  const links = [];
  for (const link of rest.links as (Record<string, unknown> | null)[]) {
    const [size, proof] = [link?.size, readHashes(link?.proof)];
    if (!isCount(size) || !proof) return undefined;
    links.push({ size, proof });
  }
  return { start, end, checkpoint, before, links, pruning };
}

export function readPruningProof(json: unknown): PruningProof | undefined {
  const { index, leaf, proof: given } = (json ?? {}) as Record<string, unknown>;
  const proof = readHashes(given);
  return isCount(index) && typeof leaf === 'string' && proof ? { index, leaf, proof } : undefined;
}

export function parseBlock(line: string): Block | undefined {
  const { block: start, end, ...rest } = membersOf(line);
  if (!isCount(start) || !isCount(end) || end <= start || end - start > maxBlockEntries) return undefined;
  const root = rest.root === null ? null : readHashes([rest.root])?.[0];
  const [proof, hashes] = [readHashes(rest.proof), readHashes(rest.hashes)];
  if (root === undefined || !proof || !hashes) return undefined;
  return hashes.length === 0 || hashes.length === end - start
    ? { start, end, root, proof, hashes }
    : undefined;
}

export function readHashes(json: unknown): Buffer[] | undefined {
  if (!Array.isArray(json)) return undefined;
  const hashes = json.map((each) => (typeof each === 'string' ? parseBase64(each) : undefined));
  return hashes.every((each): each is Buffer => each?.length === hashBytes) ? hashes : undefined;
}

/** Of a JSON object. Any other text has none. */
export function membersOf(line: string): Record<string, unknown> {
  try {
    return (JSON.parse(line) ?? {}) as Record<string, unknown>;
  } catch {
    return {};
  }
}

function isCount(json: unknown): json is number {
  return Number.isSafeInteger(json) && (json as number) >= 0;
}

function base64(bytes: Buffer): string {
  return bytes.toString('base64');
}
