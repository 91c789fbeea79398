import { CountersignError } from '../../../core/error.js';
import { maxBodyBytes } from '../../../server/platform/limits.js';
import type { TokenSource } from './token-source.js';

/** Longer than the longest wait that a tool offers. */
const answerTimeoutMs = 120_000;
/** A line that is too long to send is still read up to here, since its id may come last. */
const maxLineBytes = 16 * maxBodyBytes;
const versionMeta = 'io.modelcontextprotocol/protocolVersion';
const errorCodes = { parse: -32_700, invalidRequest: -32_600, internal: -32_603 };

/** What the bridge reads of a message in order to route it. The message itself travels as it came. */
interface Glance {
  readonly id?: unknown;
  readonly method?: unknown;
  readonly params?: { name?: unknown; requestId?: unknown; _meta?: Record<string, unknown> };
  readonly result?: { protocolVersion?: unknown };
  readonly error?: unknown;
  readonly detail?: unknown;
}

export interface BridgeOptions {
  readonly url: URL;
  readonly token: TokenSource;
  /** Takes one protocol message. */
  readonly send: (line: string) => void;
  readonly warn: (line: string) => void;
}

/** Posts each line from a stdio client to /mcp. It never repeats one, since a proposal might be made twice. */
export class Bridge {
  readonly #options: BridgeOptions;
  readonly #cancellers = new Map<unknown, AbortController>();
  /** What `initialize` agreed on, for a 2025 client. */
  #version: unknown;

  constructor(options: BridgeOptions) {
    this.#options = options;
  }

  /** Resolves when the input has ended and every request has been answered. */
  async run(input: AsyncIterable<Buffer>): Promise<void> {
    const open = new Set<Promise<void>>();
    for await (const line of linesOf(input, maxLineBytes)) {
      const relayed = this.#relay(line).finally(() => open.delete(relayed));
      open.add(relayed);
    }
    await Promise.all(open);
  }

  async #relay(line: Buffer): Promise<void> {
    const text = line.toString().trim();
    if (text === '') return;
    const message = line.length > maxLineBytes ? undefined : glance(text);
    if (line.length > maxBodyBytes)
      this.#fail(
        message?.id ?? null,
        errorCodes.invalidRequest,
        `A message may have at most ${maxBodyBytes} bytes.`,
      );
    else if (!message) this.#fail(null, errorCodes.parse, 'Each line must be one JSON-RPC message.');
    else if (message.method === 'notifications/cancelled')
      this.#cancellers.get(message.params?.requestId)?.abort();
    else await this.#forward(line, message);
  }

  async #forward(line: Buffer, message: Glance): Promise<void> {
    const canceller = new AbortController();
    const timer = setTimeout(() => {
      canceller.abort(new Error('timed out'));
    }, answerTimeoutMs);
    const id = Array.isArray(message) ? null : message.id;
    this.#cancellers.set(id, canceller);
    try {
      const response = await fetch(this.#options.url, {
        method: 'POST',
        body: line,
        headers: { ...this.#headers(message), authorization: `Bearer ${await this.#options.token()}` },
        redirect: 'manual',
        signal: canceller.signal,
      });
      const text = await response.text();
      if (response.status !== 202) this.#deliver(id, response.status, text);
    } catch (error) {
      const wasCancelled = error instanceof Error && error.name === 'AbortError';
      if (!wasCancelled) this.#fail(id, errorCodes.internal, this.#explain(error));
    } finally {
      clearTimeout(timer);
      this.#cancellers.delete(id);
    }
  }

  #deliver(id: unknown, status: number, text: string): void {
    const answer = glance(text);
    if (
      answer &&
      ((status === 200 && (Array.isArray(answer) || 'jsonrpc' in answer)) ||
        (answer.error && answer.id === id))
    ) {
      this.#version = answer.result?.protocolVersion ?? this.#version;
      // In JSON, a line break can only be white space.
      this.#options.send(text.replace(/[\r\n]/g, ''));
      return;
    }
    const said = answer?.detail ?? (answer?.error as { message?: unknown } | undefined)?.message;
    const detail = typeof said === 'string' ? said : 'Is Countersign at that address?';
    const code = status < 500 ? errorCodes.invalidRequest : errorCodes.internal;
    this.#fail(id, code, `${this.#options.url.href} answered ${status}. ${detail}`);
  }

  /** Over HTTP, the protocol repeats these parts of a message in headers. */
  #headers({ method, params }: Glance): Record<string, string> {
    const headers: Record<string, string> = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const version = params?._meta?.[versionMeta] ?? (method === 'initialize' ? undefined : this.#version);
    const repeated = { 'mcp-protocol-version': version, 'mcp-method': method, 'mcp-name': params?.name };
    for (const [name, value] of Object.entries(repeated)) {
      if (typeof value !== 'string') continue;
      headers[name] = /^[\w./-]+$/.test(value)
        ? value
        : `=?base64?${Buffer.from(value).toString('base64')}?=`;
    }
    return headers;
  }

  #explain(error: unknown): string {
    if (error instanceof CountersignError) return error.message;
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const advice =
      (cause as NodeJS.ErrnoException).code === 'ECONNREFUSED'
        ? 'Start the service with `countersign serve`, or give its address with --url.'
        : 'A proposal may have been decided all the same: check before making it again.';
    return `No answer from ${this.#options.url.href} (${String(cause)}). ${advice}`;
  }

  /** A notification has no id, and gets no answer. */
  #fail(id: unknown, code: number, message: string): void {
    this.#options.warn(message);
    if (id !== undefined)
      this.#options.send(JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } }));
  }
}

function glance(text: string): Glance | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

const lineFeed = 0x0a;

/** Lines as bytes, so that nothing is altered by decoding. Of a longer line, `maxBytes + 1` are kept. */
async function* linesOf(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let room = maxBytes + 1;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(lineFeed, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end).subarray(0, room);
      if (part.length > 0) parts.push(part);
      room -= part.length;
      if (end < 0) break;
      yield Buffer.concat(parts);
      [parts, room, start] = [[], maxBytes + 1, end + 1];
    }
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}
