import type { Fields } from './answers.js';
import { readJson, writeJson } from './exact-json.js';
import { backOffMs, pause } from './pause.js';
import { RequestError } from './request-error.js';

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

export interface ServiceRequest {
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** Default: POST with a body, else GET. */
  readonly method?: 'DELETE';
  readonly body?: object;
  readonly idempotencyKey?: string;
  /** How long the service was asked to hold its answer back. */
  readonly waitMs?: number;
  readonly signal?: AbortSignal;
}

const defaultRetries = 5;
const defaultTimeoutMs = 30_000;
const maxRetryAfterMs = 60_000;
const passingStatuses = [408, 429, 502, 503, 504];

type Attempt = { readonly response: Response; readonly text: string } | { readonly cause: unknown };

/** Every request that the client makes is safe to repeat, so each is retried alike. */
export async function send(options: ClientOptions, request: ServiceRequest): Promise<unknown> {
  const { token, retries = defaultRetries, timeoutMs = defaultTimeoutMs, fetch = globalThis.fetch } = options;
  const { idempotencyKey, signal, waitMs = 0 } = request;
  const url = urlOf(options.url, request);
  const body = request.body && writeJson(request.body);
  const method = request.method ?? (body === undefined ? 'GET' : 'POST');

  for (let count = 0; ; count++) {
    signal?.throwIfAborted();
    const headers = new Headers({
      authorization: `Bearer ${typeof token === 'string' ? token : await token()}`,
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
    });
    const init = { method, headers, body, redirect: 'manual' } as const;
    const attempt = await tryOnce(
      (limit) => fetch(url, { ...init, signal: limit }),
      timeoutMs + waitMs,
      signal,
    );
    const delayMs = count < retries ? delayAfter(attempt, count) : undefined;
    if (delayMs === undefined) return answerOf(attempt, url, idempotencyKey);
    await pause(delayMs, signal);
  }
}

function urlOf(base: string | URL, { path, query = {} }: ServiceRequest): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/v1/${path}`;
  for (const [name, value] of Object.entries(query))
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
  if (!passingStatuses.includes(status)) return undefined;
  const after = headers.get('retry-after') ?? '';
  const askedMs = (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || 0;
  return askedMs > maxRetryAfterMs ? undefined : Math.max(askedMs, 0) + backOffMs(count);
}

function answerOf(attempt: Attempt, { origin }: URL, idempotencyKey: string | undefined): unknown {
  if ('cause' in attempt)
    throw new RequestError('unreachable', `No answer came from ${origin}.`, { ...attempt, idempotencyKey });
  const { ok, status } = attempt.response;
  const answer = objectIn(attempt.text);
  if (answer && (ok || (status === 403 && answer.outcome === 'denied'))) return answer;
  const { code, detail } = answer ?? {};
  if (typeof code === 'string' && typeof detail === 'string')
    throw new RequestError(code, detail, { status, idempotencyKey });
  const message = `${origin} answered ${status}, and not as Countersign does. Check the URL.`;
  throw new RequestError('unexpected_answer', message, { status, idempotencyKey });
}

function objectIn(text: string): Fields | undefined {
  try {
    const value = readJson(text);
    return typeof value === 'object' && value !== null ? (value as Fields) : undefined;
  } catch {
    return undefined;
  }
}
