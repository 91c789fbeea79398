import { CountersignError } from '../../../core/error.js';
import { readHashes, readPruningProof, type PruningProof } from '../../../core/log/bundle/format.js';
import { parseCheckpoint } from '../../../core/log/checkpoint.js';
import { Frontier } from '../../../core/log/merkle.js';
import { subtreesOf, type Span } from '../../../core/log/proofs.js';
import { parseNote } from '../../../core/log/signed-note.js';
import { type ApiClient, RequestError } from '../../../client/api-client.js';

const denialPageRows = 500;

export interface ServedDenials {
  readonly items: readonly unknown[];
  readonly next_cursor: string | null;
}

/** A service's log, as it tells it. What a damaged log cannot give is `undefined`. */
export interface LogSource {
  checkpoint(): Promise<string>;
  leaves(span: Span): Promise<string[]>;
  root(size: number): Promise<Buffer | undefined>;
  frontier(size: number): Promise<Frontier | undefined>;
  consistency(from: number, to: number): Promise<Buffer[] | undefined>;
  /** The last pruning entry among the first `size`, if there is one. */
  pruning(size: number): Promise<PruningProof | undefined>;
}

export class ServedLog implements LogSource {
  constructor(private readonly client: ApiClient) {}

  checkpoint(): Promise<string> {
    return this.client.text('/v1/audit/checkpoint');
  }

  async leaves({ start, end }: Span): Promise<string[]> {
    const lines = (await this.client.text(`/v1/audit/entries?from=${start}&limit=${end - start}`)).split(
      '\n',
    );
    return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
  }

  async root(size: number): Promise<Buffer | undefined> {
    const note = await this.client.text(`/v1/audit/checkpoint?size=${size}`).catch(unlessDamaged);
    return parseCheckpoint(parseNote(note ?? '')?.text ?? '')?.root;
  }

  /** The path from a tree's last entry consists of the subtrees before it, smallest first. */
  async frontier(size: number): Promise<Frontier | undefined> {
    const path = size === 0 ? [] : await this.#proof(`inclusion?index=${size}&size=${size + 1}`);
    if (path?.length !== subtreesOf({ start: 0, end: size }).length) return undefined;
    return new Frontier(size, Buffer.concat(path.reverse()));
  }

  consistency(from: number, to: number): Promise<Buffer[] | undefined> {
    return this.#proof(`consistency?from=${from}&to=${to}`);
  }

  async pruning(size: number): Promise<PruningProof | undefined> {
    return readPruningProof(
      (await this.#json(`/v1/audit/pruning?size=${size}`).catch(unlessDamaged))?.pruning,
    );
  }

  async denials(cursor: string | null): Promise<ServedDenials> {
    const query = cursor === null ? '' : `&cursor=${encodeURIComponent(cursor)}`;
    const { items, next_cursor } = await this.#json(`/v1/denials?limit=${denialPageRows}${query}`);
    if (
      Array.isArray(items) &&
      (next_cursor === null || (typeof next_cursor === 'string' && items.length > 0))
    ) {
      return { items, next_cursor };
    }
    throw new CountersignError('unexpected_answer', 'The service did not answer with a page of denials.');
  }

  /** The entries with a refused value that the search index lacks, oldest first. */
  async unindexed({ start, end }: Span): Promise<number[]> {
    const { entries } = await this.#json(`/v1/audit/unindexed?from=${start}&limit=${end - start}`);
    if (Array.isArray(entries) && entries.every((entry) => typeof entry === 'number')) return entries;
    throw new CountersignError('unexpected_answer', 'The service did not answer with a list of entries.');
  }

  async #proof(query: string): Promise<Buffer[] | undefined> {
    return readHashes((await this.#json(`/v1/audit/proofs/${query}`).catch(unlessDamaged))?.proof);
  }

  #json(path: string): Promise<Record<string, unknown>> {
    return this.client.request('GET', path);
  }
}

function unlessDamaged(error: unknown): undefined {
  if (error instanceof RequestError && error.code === 'log_damaged') return undefined;
  throw error;
}
