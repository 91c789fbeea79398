import { Injectable } from '@nestjs/common';
import { consistencyPath, inclusionPath, type Span } from '../../../core/log/proofs.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { LogStore } from '../../../store/log/log-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type {
  InclusionProof,
  ConsistencyProof,
  DecisionReceipt,
  CheckpointQuery,
  ConsistencyQuery,
  InclusionQuery,
  ProvenPruning,
} from './log.schemas.js';

const chunkEntries = 500;

/** Checkpoints, leaves and proofs. A size that is left out is the log's present one. */
@Injectable()
export class LogEvidence {
  constructor(
    private readonly log: LogStore,
    private readonly keyring: Keyring,
  ) {}

  async checkpoint(asked: CheckpointQuery): Promise<string> {
    const head = await this.log.head();
    const size = requireBetween('size', asked.size ?? head.size, 0, head.size);
    const [root = head.root] = size === head.size ? [] : await this.#hashes([{ start: 0, end: size }]);
    return this.keyring.signer.checkpoint({ size, root });
  }

  /** Lines of text, a chunk at a time, up to the end of the span or of the log. */
  async leaves({ start, end }: Span): Promise<AsyncIterable<string>> {
    const { size } = await this.log.head();
    return this.#lines({ start, end: Math.min(end, size) });
  }

  async unindexed(span: Span): Promise<number[]> {
    const end = Math.min(span.end, (await this.log.head()).size);
    const entries: number[] = [];
    for (let start = span.start; start < end; start += chunkEntries)
      entries.push(...(await this.log.unindexed({ start, end: Math.min(start + chunkEntries, end) })));
    return entries;
  }

  async inclusion(asked: InclusionQuery): Promise<InclusionProof> {
    const head = await this.log.head();
    const size = requireBetween('size', asked.size ?? head.size, 1, head.size);
    const index = requireBetween('index', asked.index, 0, size - 1);
    return { index, size, proof: await this.#proof(inclusionPath(index, size)) };
  }

  async consistency(asked: ConsistencyQuery): Promise<ConsistencyProof> {
    const head = await this.log.head();
    const to = requireBetween('to', asked.to ?? head.size, 1, head.size);
    const from = requireBetween('from', asked.from, 1, to);
    return { from, to, proof: await this.#proof(consistencyPath(from, to)) };
  }

  async pruning(asked: CheckpointQuery): Promise<ProvenPruning> {
    const head = await this.log.head();
    const size = requireBetween('size', asked.size ?? head.size, 0, head.size);
    const last = await this.log.lastPruning(size);
    if (!last) return { pruning: null };
    return {
      pruning: {
        index: last.position,
        leaf: last.text,
        proof: await this.#proof(inclusionPath(last.position, size)),
      },
    };
  }

  async receipt(decision: string): Promise<DecisionReceipt> {
    const head = await this.log.head();
    const logged = isUuid(decision) ? await this.log.entriesOf(decision) : [];
    const rows = logged.filter(({ position }) => position < head.size);
    if (rows.length === 0) throw new ServiceError('not_found', 'There is no such decision.');
    const entries = [];
    for (const { position: index, leaf } of rows) {
      entries.push({ index, leaf, proof: await this.#proof(inclusionPath(index, head.size)) });
    }
    return { checkpoint: this.keyring.signer.checkpoint(head), entries };
  }

  async *#lines({ start, end }: Span): AsyncGenerator<string> {
    for (let at = start; at < end; at += chunkEntries) {
      const leaves = await this.log.leaves({ start: at, end: Math.min(at + chunkEntries, end) });
      yield leaves.map((leaf) => `${leaf}\n`).join('');
    }
  }

  async #proof(nodes: readonly Span[]): Promise<string[]> {
    return (await this.#hashes(nodes)).map((node) => node.toString('base64'));
  }

  async #hashes(nodes: readonly Span[]): Promise<Buffer[]> {
    const hashes = await this.log.hashes(nodes);
    if (hashes) return hashes;
    throw new ServiceError('log_damaged', 'An entry that the log once held is missing from the database.');
  }
}

function requireBetween(name: string, value: number, least: number, most: number): number {
  if (value >= least && value <= most) return value;
  const range = `"${name}" must be a whole number from ${least} to ${most}.`;
  throw new ServiceError('invalid_query', most < least ? `No "${name}" fits an empty log.` : range);
}
