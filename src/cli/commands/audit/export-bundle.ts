import { CountersignError } from '../../../core/error.js';
import { formatBlock, formatHeader } from '../../../core/log/bundle/format.js';
import { claimOf } from '../../../core/log/bundle/trust.js';
import { provenPruned, type Pruned } from '../../../core/log/pruning.js';
import { hashBytes } from '../../../core/log/merkle.js';
import { consistencyPath, type Span } from '../../../core/log/proofs.js';
import { fetchBlock, fetchBlocks, type FetchedBlock, type Head } from './fetch-blocks.js';
import type { LogSource } from './log-source.js';

/** Enough to single out the first 32 damaged entries, however many follow. */
const maxSplits = 256;

/** A bundle of a span of the log. It is written even if the log is damaged, since it is then the evidence. */
export class BundleExport {
  /** Whether all that has been written so far fits the checkpoint. */
  intact = true;
  /** Known once the header has been written. */
  pruned: Pruned | undefined;
  #head: Head;
  #splits = 0;

  constructor(
    private readonly source: LogSource,
    private readonly checkpoint: string,
    private readonly span: Span,
    private readonly keptSizes: readonly number[] = [],
  ) {
    this.#head = claimOf(checkpoint, "The service's answer");
  }

  async *chunks(): AsyncGenerator<Buffer> {
    yield Buffer.from(`${await this.#header()}\n`);
    for await (const block of fetchBlocks(this.source, this.#head, this.span, 'oldest first')) {
      this.intact &&= block.proven;
      yield* this.#write(block);
    }
  }

  async #header(): Promise<string> {
    const { start, end } = this.span;
    const frontier = (await this.source.frontier(start))?.toBytes();
    if (!frontier) throw damaged(start);
    const before = Array.from({ length: frontier.length / hashBytes }, (_, place) =>
      frontier.subarray(place * hashBytes, (place + 1) * hashBytes),
    );
    const links = [];
    for (const size of new Set([start, ...this.keptSizes])) {
      if (size === 0 || size >= this.#head.size || (size > start && size <= end)) continue;
      const proof = await this.source.consistency(size, this.#head.size);
      if (!proof) throw damaged(size);
      links.push({ size, proof });
    }
    const pruning = await this.source.pruning(this.#head.size);
    this.pruned = pruning && provenPruned(pruning, this.#head);
    this.intact &&= !pruning || this.pruned !== undefined;
    this.#head = { ...this.#head, prunedBefore: this.pruned?.before.entries };
    return formatHeader({ start, end, checkpoint: this.checkpoint, before, links, pruning });
  }

  /** A block that disagrees with the stored hashes is halved until the entries at fault stand alone. */
  async *#write(block: FetchedBlock): AsyncGenerator<Buffer> {
    const { start, end, leaves, proof } = block;
    const root = block.proven ? block.root : await this.source.root(end);
    const differs =
      leaves.length !== end - start || (root !== undefined && block.root?.equals(root) === false);
    if (differs && end - start > 1 && leaves.length > 0 && this.#splits++ < maxSplits) {
      const middle = start + 2 ** ((end - start - 1).toString(2).length - 1);
      yield* this.#write(await fetchBlock(this.source, this.#head, { start, end: middle }));
      yield* this.#write(await fetchBlock(this.source, this.#head, { start: middle, end }));
      return;
    }
    const stored = differs && end - start === 1 ? await this.#storedHash(start) : undefined;
    const hashes = stored ? [stored] : leaves.length === end - start ? block.hashes : [];
    const line = formatBlock({ start, end, root: root ?? null, proof, hashes });
    yield Buffer.from(`${[line, ...leaves].join('\n')}\n`);
  }

  /** The proof that one entry was appended contains that entry's hash. */
  async #storedHash(index: number): Promise<Buffer | undefined> {
    if (index === 0) return this.source.root(1);
    const place = consistencyPath(index, index + 1).findIndex(({ start }) => start === index);
    return (await this.source.consistency(index, index + 1))?.[place];
  }
}

function damaged(size: number): CountersignError {
  return new CountersignError(
    'log_damaged',
    `The service has lost hashes that it needs for a proof at entry ${size}. Export the whole log, and verify that.`,
  );
}
