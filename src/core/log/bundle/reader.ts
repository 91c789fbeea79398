import { hash } from 'node:crypto';
import {
  blockPrefix,
  bundleFormat,
  headerPrefix,
  maxBlockEntries,
  maxRecordBytes,
  parseBlock,
  parseHeader,
  prunedBundleFormat,
  type Block,
  type Header,
} from './format.js';
import { refusal } from './failure.js';
import { leadingText, linesOf, type Chunks, type Line } from './lines.js';
import { hashInStandIn, prunedBy } from '../pruning.js';

const leafPrefix = Buffer.of(0);
const blockPrefixBytes = Buffer.from(blockPrefix);
/** More than any block may have, so that the surplus is seen, and bounded, so that it is not all held. */
const maxReadEntries = 2 * maxBlockEntries;

/** A block line, with the hashes of the lines that really follow it. */
export interface ReadBlock extends Block {
  readonly entries: readonly Buffer[];
  /** The file ends within its last line. */
  readonly torn: boolean;
  /** The offsets of entries that are not plain ASCII, which is all that a wrong code page spares. */
  readonly nonAscii: readonly number[];
}

export class BundleReader {
  readonly #batches: AsyncGenerator<Line[], void>;
  #lines: Line[] = [];
  #at = 0;
  /** As the header claims. `verifyBundle` checks that claim before it takes a block. */
  #prunedBefore = 0;

  constructor(chunks: Chunks) {
    this.#batches = linesOf(chunks);
  }

  async header(): Promise<Header> {
    const line = await this.#refill();
    if (!line) throw refusal('malformed', 'The bundle is empty.');
    this.#at++;
    const text = leadingText(line.bytes.subarray(0, maxRecordBytes), 'The bundle');
    const header = line.bytes.length <= maxRecordBytes && parseHeader(text);
    if (header) {
      this.#prunedBefore = prunedBy(header.pruning)?.before.entries ?? 0;
      return header;
    }
    throw refusal(
      'malformed',
      text.startsWith(headerPrefix)
        ? `The bundle's first line is damaged, or not of format ${bundleFormat} or ${prunedBundleFormat}.`
        : 'This is not a bundle from `countersign audit export`: it does not begin with a header.',
    );
  }

  /** `undefined` at the end of the file, also if that falls within a block line. */
  async block(): Promise<ReadBlock | undefined> {
    const first = await this.#refill();
    if (!first) return undefined;
    this.#at++;
    const block = first.bytes.length <= maxRecordBytes && parseBlock(first.bytes.toString());
    if (!block && !first.terminated && isBlockLineSoFar(first.bytes)) return undefined;
    if (!block) throw refusal('malformed', `Line ${first.number} should begin a block, and does not.`);
    const read = { ...block, entries: [] as Buffer[], torn: false, nonAscii: [] as number[] };
    while (read.entries.length < maxReadEntries) {
      const line = this.#lines[this.#at] ?? (await this.#refill());
      if (!line || isBlockLineSoFar(line.bytes)) break;
      this.#at++;
      if (!isAscii(line.bytes)) read.nonAscii.push(read.entries.length);
      const mayBePruned = block.start + read.entries.length < this.#prunedBefore;
      const standsFor = mayBePruned ? hashInStandIn(line.bytes.toString()) : undefined;
      read.entries.push(standsFor ?? hash('sha256', Buffer.concat([leafPrefix, line.bytes]), 'buffer'));
      read.torn = !line.terminated;
    }
    return read;
  }

  async close(): Promise<void> {
    await this.#batches.return();
  }

  /** The next line, without taking it. */
  async #refill(): Promise<Line | undefined> {
    while (this.#at >= this.#lines.length) {
      const { done, value } = await this.#batches.next();
      if (done) return undefined;
      [this.#lines, this.#at] = [value, 0];
    }
    return this.#lines[this.#at];
  }
}

function isBlockLineSoFar(bytes: Buffer): boolean {
  const length = Math.min(bytes.length, blockPrefixBytes.length);
  return blockPrefixBytes.compare(bytes, 0, length, 0, length) === 0;
}

function isAscii(bytes: Buffer): boolean {
  return Buffer.byteLength(bytes.toString('latin1')) === bytes.length;
}
