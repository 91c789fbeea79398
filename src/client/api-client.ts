import { CountersignError } from '../core/error.js';
import type { Fields, Page } from './answers.js';
import { readJson, writeJson } from './exact-json.js';

export interface ClientOptions {
  /** Where the service is, without `/v1`. */
  readonly url: string | URL;
  /** A function is asked before every attempt, so it can renew the token. */
  readonly token: string | (() => string | Promise<string>);
  /** Attempts after the first. Default 5. */
  readonly retries?: number;
  /** For one attempt. Default 30 seconds. */
  readonly timeoutMs?: number;
  readonly fetch?: typeof fetch;
}

export interface ApiClientOptions extends ClientOptions {
  /** Reads JSON answers. Default: `readJson`. */
  readonly parse?: (text: string) => unknown;
  /** Gives what is thrown in place of `error`, so that a program can put it in its own words. */
  readonly mapError?: (error: RequestError) => Error;
}

export type Method = 'GET' | 'POST' | 'DELETE';

export interface RequestOptions {
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** A string is JSON already. */
  readonly body?: object | string;
  readonly idempotencyKey?: string;
  /** How long the service was asked to hold its answer back. */
  readonly waitMs?: number;
  readonly parse?: (text: string) => unknown;
  readonly signal?: AbortSignal;
}

/** The service gave no decision. `code` is its problem's, or `unreachable` or `unexpected_answer`. */
export class RequestError extends CountersignError {
  readonly status: number | undefined;
  /** The proposal may have been decided. Send it again under this key to find out safely. */
  readonly idempotencyKey: string | undefined;
  /** The whole problem document, if the answer was one. */
  readonly problem: Fields | undefined;

  constructor(
    code: string,
    message: string,
    {
      status,
      idempotencyKey,
      problem,
      ...options
    }: ErrorOptions & { status?: number; idempotencyKey?: string; problem?: Fields },
  ) {
    super(code, message, options);
    this.status = status;
    this.idempotencyKey = idempotencyKey;
    this.problem = problem;
  }
}

const defaultRetries = 5;
const defaultTimeoutMs = 30_000;
const firstBackOffMs = 200;
const maxBackOffMs = 5000;
const maxRetryAfterMs = 60_000;
const retriedStatuses = [408, 429, 502, 503, 504];

interface Reply {
  readonly response: Response;
  readonly text: string;
}

type Attempt = Reply | { readonly cause: unknown };

/**
 * Sends requests to any route of the service. Every request is retried alike, so a caller whose requests are not all
 * safe to repeat sets `retries` to 0. A path starts with `/`, and may end in a query.
 */
export class ApiClient {
  readonly #options: ApiClientOptions;

  constructor(options: ApiClientOptions) {
    this.#options = options;
  }

  /** The JSON of a success or of a denial. Any other answer is thrown. */
  async request<Answer = unknown>(
    method: Method,
    path: string,
    options: RequestOptions = {},
  ): Promise<Answer> {
    const { response, text } = await this.send(method, path, options);
    const answer = this.#objectIn(text, options);
    if (answer && (response.ok || (response.status === 403 && answer.outcome === 'denied')))
      return answer as Answer;
    throw this.#refusal(response, answer, options);
  }

  /** For a route that serves text. */
  async text(path: string, options: RequestOptions = {}): Promise<string> {
    const { response, text } = await this.send('GET', path, options);
    if (response.ok) return text;
    throw this.#refusal(response, this.#objectIn(text, options), options);
  }

  /** The items of a list, through all of its pages. */
  async *items<Item>(path: string, options: RequestOptions = {}): AsyncGenerator<Item, void> {
    let cursor = options.query?.cursor;
    do {
      const page = await this.request<Page<Item>>('GET', path, {
        ...options,
        query: { ...options.query, cursor },
      });
      yield* page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor !== undefined);
  }

  async allItems<Item>(path: string, options: RequestOptions = {}): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this.items<Item>(path, options)) items.push(item);
    return items;
  }

  /** For a long answer, whose body the caller reads. It is asked for once, by POST if it has a body, and may take any time. */
  async download(path: string, options: RequestOptions = {}): Promise<Response> {
    const body = typeof options.body === 'object' ? writeJson(options.body) : options.body;
    const start = await this.#prepare(body === undefined ? 'GET' : 'POST', path, { ...options, body });
    const response = await start(options.signal).catch((cause: unknown) => {
      options.signal?.throwIfAborted();
      throw this.#unreachable(cause, options);
    });
    if (response.ok) return response;
    throw this.#refusal(response, this.#objectIn(await response.text().catch(() => ''), options), options);
  }

  /** The last attempt's answer, whatever its status. It throws only if none came. */
  async send(method: Method, path: string, options: RequestOptions = {}): Promise<Reply> {
    const { retries = defaultRetries, timeoutMs = defaultTimeoutMs } = this.#options;
    const { body, signal, waitMs = 0 } = options;
    // Written once, so that a caller who changes the object cannot change a retry.
    const fixed = { ...options, body: typeof body === 'object' ? writeJson(body) : body };
    for (let count = 0; ; count++) {
      signal?.throwIfAborted();
      const attempt = await tryOnce(await this.#prepare(method, path, fixed), timeoutMs + waitMs, signal);
      const delayMs = count < retries ? delayAfter(attempt, count) : undefined;
      if (delayMs !== undefined) await pause(delayMs, signal);
      else if ('cause' in attempt) throw this.#unreachable(attempt.cause, options);
      else return attempt;
    }
  }

  /** Builds a request without sending it, so that a bad URL or token is not mistaken for a lost answer. */
  async #prepare(
    method: Method,
    path: string,
    { query, body, idempotencyKey }: RequestOptions,
  ): Promise<(signal?: AbortSignal) => Promise<Response>> {
    const { token, fetch = globalThis.fetch } = this.#options;
    const url = urlOf(this.#options.url, path, query);
    const bearer = typeof token === 'string' ? token : await token();
    const headers = new Headers({
      ...(bearer !== '' && { authorization: `Bearer ${bearer}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
    });
    const text = typeof body === 'string' ? body : undefined;
    return (signal) => fetch(url, { method, headers, body: text, redirect: 'manual', signal });
  }

  #objectIn(text: string, { parse = this.#options.parse ?? readJson }: RequestOptions): Fields | undefined {
    try {
      const value = parse(text);
      return typeof value === 'object' && value !== null ? (value as Fields) : undefined;
    } catch {
      return undefined;
    }
  }

  #unreachable(cause: unknown, { idempotencyKey }: RequestOptions): Error {
    const message = `No answer came from ${new URL(this.#options.url).origin}.`;
    return this.#mapped(new RequestError('unreachable', message, { cause, idempotencyKey }));
  }

  #refusal({ status }: Response, problem: Fields | undefined, { idempotencyKey }: RequestOptions): Error {
    const { code, detail } = problem ?? {};
    if (typeof code === 'string' && typeof detail === 'string')
      return this.#mapped(new RequestError(code, detail, { status, idempotencyKey, problem }));
    const message = `${new URL(this.#options.url).origin} answered ${status}, and not as Countersign does. Check the URL.`;
    return this.#mapped(new RequestError('unexpected_answer', message, { status, idempotencyKey }));
  }

  #mapped(error: RequestError): Error {
    return this.#options.mapError?.(error) ?? error;
  }
}

function urlOf(base: string | URL, path: string, query: RequestOptions['query'] = {}): URL {
  const url = new URL(base);
  const [route = '', ...search] = path.split('?');
  url.pathname = url.pathname.replace(/\/$/, '') + route;
  for (const [name, value] of [...new URLSearchParams(search.join('?')), ...Object.entries(query)])
    if (value !== undefined) url.searchParams.set(name, value);
  return url;
}

async function tryOnce(
  start: (signal: AbortSignal) => Promise<Response>,
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<Attempt> {
  signal?.throwIfAborted();
  const limit = new AbortController();
  const stop = (): void => {
    limit.abort();
  };
  const timer = setTimeout(stop, timeoutMs);
  signal?.addEventListener('abort', stop);
  try {
    const response = await start(limit.signal);
    return { response, text: await response.text() };
  } catch (cause) {
    signal?.throwIfAborted();
    return { cause };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  }
}

/** `undefined` if trying again would not help, or not soon. */
function delayAfter(attempt: Attempt, count: number): number | undefined {
  if ('cause' in attempt) return backOffMs(count);
  const { status, headers } = attempt.response;
  if (!retriedStatuses.includes(status)) return undefined;
  const after = headers.get('retry-after') ?? '';
  const askedMs = (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || 0;
  return askedMs > maxRetryAfterMs ? undefined : Math.max(askedMs, 0) + backOffMs(count);
}

/** Rejects with the signal's reason, as `fetch` does. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
  signal?.throwIfAborted();
}

/** Jittered, so that clients that failed together do not return together. */
export function backOffMs(attempt: number): number {
  return Math.min(firstBackOffMs * 2 ** attempt, maxBackOffMs) * (0.5 + Math.random() / 2);
}
