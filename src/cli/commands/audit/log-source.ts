import { ServiceRefusal, type ServiceClient } from '../../connect.js';
import { visible } from '../../terminal.js';
import { CountersignError } from '../../../core/error.js';
import { membersOf, readHashes } from '../../../core/log/bundle.js';
import { parseCheckpoint } from '../../../core/log/checkpoint.js';
import { Frontier } from '../../../core/log/merkle.js';
import { subtreesOf, type Span } from '../../../core/log/proofs.js';
import { parseNote } from '../../../core/log/signed-note.js';

const denialPageRows = 500;
/** A token that the command signs for itself runs out before a long log does. */
const reconnectAfterMs = 120_000;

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
}

export class ServedLog implements LogSource {
  #client?: { readonly connected: Promise<ServiceClient>; readonly atMs: number };

  constructor(private readonly connect: () => Promise<ServiceClient>) {}

  checkpoint(): Promise<string> {
    return this.#text('/v1/audit/checkpoint');
  }

  async leaves({ start, end }: Span): Promise<string[]> {
    const lines = (await this.#text(`/v1/audit/entries?from=${start}&limit=${end - start}`)).split('\n');
    return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
  }

  async root(size: number): Promise<Buffer | undefined> {
    const note = await this.#text(`/v1/audit/checkpoint?size=${size}`).catch(unlessDamaged);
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

  async #proof(query: string): Promise<Buffer[] | undefined> {
    return readHashes((await this.#json(`/v1/audit/proofs/${query}`).catch(unlessDamaged))?.proof);
  }

  async #json(path: string): Promise<Record<string, unknown>> {
    return ((await (await this.#connected()).request('GET', path)) ?? {}) as Record<string, unknown>;
  }

  async #text(path: string): Promise<string> {
    const client = await this.#connected();
    try {
      return (await client.request('GET', path, undefined, (text) => text)) as string;
    } catch (error) {
      if (!(error instanceof ServiceRefusal)) throw error;
      // A refusal is JSON, even from a route that serves text.
      const { code, detail } = membersOf(String(error.problem));
      if (typeof code !== 'string' || typeof detail !== 'string') throw error;
      throw new ServiceRefusal(error.problem, visible(code), `The service refused. ${visible(detail)}`);
    }
  }

  #connected(): Promise<ServiceClient> {
    if (!this.#client || performance.now() - this.#client.atMs > reconnectAfterMs) {
      this.#client = { connected: this.connect(), atMs: performance.now() };
    }
    return this.#client.connected;
  }
}

function unlessDamaged(error: unknown): undefined {
  if (error instanceof ServiceRefusal && error.code === 'log_damaged') return undefined;
  throw error;
}
