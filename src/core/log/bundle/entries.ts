import { maxBlockEntries, type Header } from './format.js';
import { atEntry, inRange, refusal, VerificationFailure, type Change } from './failure.js';
import type { Mismatch, Evidence } from './evidence.js';
import { changeAt, extended, firstDifference, restOf, rootWith, swappedEntry } from './locate.js';
import type { BundleReader, ReadBlock } from './reader.js';
import type { Checkpoint } from '../checkpoint.js';
import { Frontier } from '../merkle.js';
import { subtreesOf, verifyConsistency } from '../proofs.js';

const witness = 'the signed checkpoint';

/** Takes a bundle's entries, a block at a time, up to its signed checkpoint. Throws at the first that fails. */
export class EntryWalk {
  /** Over the entries that are known to be the signed ones. */
  #proven: Frontier;
  /** Over all that were read. It runs ahead of `#proven` only past a damaged proof. */
  #read: Frontier;
  /** The hashes between the two, while they are few. */
  #unproven: Buffer[] = [];
  #suspect?: { kind: Change; entry: number };
  #firstBadProof?: number;

  constructor(
    private readonly reader: BundleReader,
    private readonly header: Header,
    private readonly head: Checkpoint,
    private readonly kept: Evidence,
  ) {
    this.#proven = this.#read = new Frontier(header.start, Buffer.concat(header.before));
  }

  async run(): Promise<void> {
    this.#checkStart();
    this.kept.begin(this.#read);
    for (let block = await this.reader.block(); block; block = await this.reader.block()) {
      if (block.start !== this.#read.size || block.end > this.header.end) throw await this.#misplaced(block);
      await this.#take(block);
    }
    if (this.#read.size < this.header.end) throw this.#at('cut_off', this.#read.size);
    this.kept.finish();
    if (this.#firstBadProof === undefined) return;
    throw refusal(
      'bad_proof',
      `The hashes or the proof given for the block at entry ${this.#firstBadProof} are damaged. ` +
        (this.#proven.size === this.header.end
          ? 'The entries themselves are as signed.'
          : `Nothing proves the entries from ${this.#proven.size} on.`),
    );
  }

  #checkStart(): void {
    const { start, end, before, links } = this.header;
    if (end > this.head.size || before.length !== subtreesOf({ start: 0, end: start }).length) {
      throw refusal('malformed', "The bundle's range does not fit its checkpoint or its hashes.");
    }
    const proof = links.find(({ size }) => size === start)?.proof ?? [];
    if (start > 0 && !this.#isSigned(start, rootWith(this.#read), proof)) {
      throw refusal(
        'bad_proof',
        `The hashes that stand for the entries before ${start} are not the signed ones.`,
      );
    }
  }

  async #take(block: ReadBlock): Promise<void> {
    const before = this.#read;
    this.#read = extended(before, []);
    const departure = await this.kept.pass(block, this.#read, this.reader);
    const given = block.root && this.#isSigned(block.end, block.root, block.proof) ? block.root : undefined;
    const root = block.end === this.head.size ? this.head.root : given;
    const offset = firstDifference(block);
    if (!given || offset !== undefined || block.hashes.length === 0) this.#firstBadProof ??= block.start;
    if (this.#unproven.length <= maxBlockEntries) this.#unproven.push(...block.entries);

    const isCounted = block.entries.length === block.end - block.start;
    if (isCounted && root?.equals(rootWith(this.#read))) {
      [this.#proven, this.#unproven, this.#suspect] = [this.#read, [], undefined];
    } else {
      const fault = this.#faultIn(block, before, root, offset);
      if (fault && !(departure && isTighter(departure, fault))) throw await fault.explain();
    }
    if (departure) throw await departure.explain(this.#suspect);
  }

  /** Nothing, if the block has no proof of its own and has to wait for a later one. */
  #faultIn(block: ReadBlock, before: Frontier, root?: Buffer, offset?: number): Mismatch | undefined {
    const start = this.#firstInDoubt(block.end);
    if (offset !== undefined) {
      const entry = block.start + offset;
      const change = (): Promise<Change> => changeAt(block, offset, block.hashes[offset], this.reader);
      if (block.hashes.length > 0 && root?.equals(rootWith(before, block.hashes))) {
        const explain = async (): Promise<VerificationFailure> =>
          withCodePageNote(atEntry(await change(), entry, witness), block.nonAscii.includes(offset));
        return { span: { start: entry, end: entry + 1 }, explain };
      }
      // With a line too few or too many, no later root can match, so no later proof can tell more.
      if (block.entries.length !== block.end - block.start) {
        const span = { start, end: Math.max(block.end, entry + 1) };
        return { span, explain: async () => inRange(span, witness, { kind: await change(), entry }) };
      }
      this.#suspect ??= { kind: 'changed', entry };
    }
    if (!root) return undefined;
    const isHeld = this.#unproven.length === block.end - this.#proven.size;
    const swapped = isHeld ? swappedEntry(this.#proven, this.#unproven, root) : undefined;
    if (swapped !== undefined) {
      return {
        span: { start: swapped, end: swapped + 1 },
        explain: () => atEntry('reordered', swapped, witness),
      };
    }
    const span = { start, end: block.end };
    return { span, explain: () => inRange(span, witness, this.#suspect) };
  }

  async #misplaced(block: ReadBlock): Promise<VerificationFailure> {
    const next = this.#read.size;
    if (block.start <= next || next === this.header.end) {
      return refusal(
        'malformed',
        `The block at entry ${block.start} is repeated, or outside the bundle's range.`,
      );
    }
    for await (const later of restOf(this.reader))
      if (later.start === next) return this.#at('reordered', next);
    return this.#at('removed', next);
  }

  #at(kind: Change, entry: number): VerificationFailure {
    return inRange({ start: this.#firstInDoubt(entry + 1), end: entry + 1 }, witness, { kind, entry });
  }

  #firstInDoubt(end: number): number {
    return Math.max(this.#proven.size, this.kept.agreed < end ? this.kept.agreed : 0);
  }

  #isSigned(size: number, root: Buffer, proof: readonly Buffer[]): boolean {
    return verifyConsistency({
      from: size,
      to: this.head.size,
      fromRoot: root,
      toRoot: this.head.root,
      proof,
    });
  }
}

/** Whether one span ends before the other begins, or is a smaller part of it. */
function isTighter({ span: one }: Mismatch, { span: other }: Mismatch): boolean {
  return (
    one.end <= other.start || (one.start >= other.start && one.end - one.start < other.end - other.start)
  );
}

function withCodePageNote(refutation: VerificationFailure, isNonAscii: boolean): VerificationFailure {
  const { failure } = refutation;
  if (!isNonAscii || failure.kind !== 'changed') return refutation;
  const note =
    'It has characters outside ASCII, which a pass through a code page other than UTF-8 also changes.';
  return new VerificationFailure({ ...failure, message: `${failure.message} ${note}` });
}
