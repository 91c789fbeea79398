import type { Header } from './format.js';
import { atEntry, inRange, refusal, VerificationFailure, type Change } from './failure.js';
import { changeAt, holds, restOf, rootWith } from './locate.js';
import type { BundleReader, ReadBlock } from './reader.js';
import type { Checkpoint } from '../checkpoint.js';
import { Frontier } from '../merkle.js';
import { verifyConsistency, type Span } from '../proofs.js';

/** The root of the log's first `size` entries, as the auditor once saw it. */
interface Mark {
  readonly size: number;
  readonly root: Buffer;
}

/** Where a bundle first departs from what was kept. Saying how may use up the reader, so that is put off. */
export interface Mismatch {
  readonly span: Span;
  explain(suspect?: { kind: Change; entry: number }): Promise<VerificationFailure> | VerificationFailure;
}

/** Holds a bundle to what the auditor kept: checkpoints, and perhaps an earlier bundle that has been verified. */
export class Evidence {
  /** The entries before this one are as they were. */
  agreed = 0;
  readonly #marks: Mark[];
  #earlier?: { readonly reader: BundleReader; block?: ReadBlock };

  constructor(
    checkpoints: readonly Checkpoint[],
    private readonly header: Header,
    private readonly head: Checkpoint,
  ) {
    if (checkpoints.some(({ origin }) => origin !== head.origin)) {
      throw refusal('untrusted', `What you kept is of another log than ${head.origin}.`);
    }
    this.#marks = checkpoints.filter(({ size }) => size > 0).sort(bySize);
  }

  /** Skips to where the two bundles overlap, and marks the root there, so that a difference after it is the first. */
  async compareWith(reader: BundleReader): Promise<void> {
    const { start, end, before } = await reader.header();
    const shared = Math.max(start, this.header.start);
    if (shared >= Math.min(end, this.header.end)) return;
    const frontier = new Frontier(start, Buffer.concat(before));
    for (let block = await reader.block(); block; block = await reader.block()) {
      for (const entry of block.entries.slice(0, shared - block.start)) frontier.appendHash(entry);
      this.#earlier = { reader, block };
      if (block.end > shared) break;
    }
    if (shared > 0) this.#marks.push({ size: shared, root: rootWith(frontier) });
    this.#marks.sort(bySize);
  }

  /** Checks the marks that lie before the bundle's first entry. */
  begin(before: Frontier): void {
    while (this.#marks[0] && this.#marks[0].size < before.size) this.#followLink(this.#marks[0]);
    if (this.#passMarks(before)) throw this.#rewritten(before.size);
  }

  /** Appends the block's entries to `frontier`. */
  async pass(block: ReadBlock, frontier: Frontier, reader: BundleReader): Promise<Mismatch | undefined> {
    let departure: Mismatch | undefined;
    for (const [offset, entry] of block.entries.slice(0, block.end - block.start).entries()) {
      const index = frontier.size;
      frontier.appendHash(entry);
      if (departure) continue;
      const expected = this.#earlier && index === this.agreed ? await this.#earlierHash(index) : undefined;
      if (expected?.equals(entry)) this.agreed++;
      else if (expected) {
        const explain = async (): Promise<VerificationFailure> => {
          const change = await changeAt(
            block,
            offset,
            expected,
            reader,
            await this.#comesLater(entry, index),
          );
          return atEntry(change, index, 'the earlier bundle');
        };
        departure = { span: { start: index, end: index + 1 }, explain };
      }
      if (!departure && this.#passMarks(frontier)) {
        const span = { start: this.#firstInDoubt(index + 1), end: index + 1 };
        departure = { span, explain: (suspect) => this.#rewritten(span.end, suspect) };
      }
    }
    return departure;
  }

  /** Checks the marks that lie after the bundle's last entry. */
  finish(): void {
    while (this.#marks[0] && this.#marks[0].size <= this.head.size) this.#followLink(this.#marks[0]);
    const [beyond, { size }] = [this.#marks.at(-1), this.head];
    if (!beyond) return;
    const exact = this.agreed === size;
    throw new VerificationFailure({
      kind: 'cut_off',
      entry: size,
      exact,
      range: { first: this.agreed, last: size },
      message:
        `The log had ${beyond.size} entries when you kept its checkpoint, and has ${size} here: ` +
        `it is cut off at entry ${size}, unless this bundle is the older of the two.` +
        (exact ? '' : ` Entries from ${this.agreed} on may have been removed or rewritten instead.`),
    });
  }

  /** Returns whether a mark at the frontier's size has another root. */
  #passMarks(frontier: Frontier): boolean {
    while (this.#marks[0]?.size === frontier.size) {
      if (!this.#marks[0].root.equals(rootWith(frontier))) return true;
      this.agreed = frontier.size;
      this.#marks.shift();
    }
    return false;
  }

  #followLink({ size, root }: Mark): void {
    const proof = size === this.head.size ? [] : this.header.links.find((link) => link.size === size)?.proof;
    if (!proof) {
      throw refusal(
        'unlinked',
        `Your checkpoint of ${size} entries lies outside this bundle, which has no proof for it. ` +
          'Export again with the same --since or --earlier.',
      );
    }
    const { size: to, root: toRoot } = this.head;
    if (!verifyConsistency({ from: size, to, fromRoot: root, toRoot, proof })) throw this.#rewritten(size);
    this.agreed = size;
    this.#marks.shift();
  }

  #rewritten(size: number, suspect?: { kind: Change; entry: number }): VerificationFailure {
    return inRange({ start: this.#firstInDoubt(size), end: size }, 'the checkpoint that you kept', suspect);
  }

  /** Two kept checkpoints of one size can disagree with each other, and then nothing is settled. */
  #firstInDoubt(size: number): number {
    return this.agreed < size ? this.agreed : 0;
  }

  async #earlierHash(index: number): Promise<Buffer | undefined> {
    const earlier = this.#earlier;
    while (earlier?.block && earlier.block.end <= index) earlier.block = await earlier.reader.block();
    return earlier?.block?.entries[index - earlier.block.start];
  }

  async #comesLater(entry: Buffer, index: number): Promise<boolean> {
    const { block, reader } = this.#earlier ?? {};
    if (!block || !reader) return false;
    if (holds(block.entries.slice(index - block.start), entry)) return true;
    for await (const later of restOf(reader)) if (holds(later.entries, entry)) return true;
    return false;
  }
}

function bySize(one: Mark, other: Mark): number {
  return one.size - other.size;
}
