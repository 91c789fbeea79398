import { readJson, writeJson } from '../../client/exact-json.js';
import { endSession, session } from '../session/session.js';

/** A whole number too large for a double arrives as a bigint, and such a fraction as a string. */
export type Value = null | boolean | string | number | bigint | readonly Value[] | Values;

export interface Values {
  readonly [name: string]: Value;
}

export interface Listing<Item> {
  readonly items: readonly Item[];
  readonly next_cursor: string | null;
}

export interface RequestOptions {
  /** Parameters that are undefined, null or empty are left out. */
  readonly query?: Readonly<Record<string, string | number | null | undefined>>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

/** A problem document, or with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    /** The whole answer, if it was JSON. */
    readonly body?: unknown,
  ) {
    super(detail);
  }
}

export const api = {
  get: <Body>(path: string, options?: RequestOptions) => json<Body>('GET', path, options),
  post: <Body>(path: string, options?: RequestOptions) => json<Body>('POST', path, options),
  delete: <Body>(path: string, options?: RequestOptions) => json<Body>('DELETE', path, options),
  text: async (path: string, options?: RequestOptions) => (await send('GET', path, options)).text(),
  /** For a download or a stream. */
  response: (path: string, options?: RequestOptions) => send('GET', path, options),
};

/** A template tag that keeps each value within its own segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

async function json<Body>(method: string, route: string, options?: RequestOptions): Promise<Body> {
  return readJson(await (await send(method, route, options)).text()) as Body;
}

/** A denied decision is an answer like any other, though its status is 403. */
async function send(method: string, route: string, options: RequestOptions = {}): Promise<Response> {
  const { query = {}, body, signal } = options;
  const url = new URL(route, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if ((value ?? '') !== '') url.searchParams.set(name, String(value));
  }
  const { token } = session.get();
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body !== undefined) headers.set('content-type', 'application/json');
  const request = { method, headers, signal, body: body === undefined ? body : writeJson(body) };
  const response = await fetch(url, request).catch(() => {
    throw new ApiError(0, 'unreachable', 'The service did not answer. Check your connection.');
  });
  if (response.ok) return response;

  const isJson = response.headers.get('content-type')?.includes('json');
  const answer = isJson ? readJson(await response.clone().text()) : undefined;
  const { outcome, code, detail } = (answer ?? {}) as Partial<Record<string, string>>;
  if (outcome === 'denied') return response;
  const message = detail ?? `The service answered with status ${response.status}.`;
  if (response.status === 401 && token === session.get().token) endSession(message);
  throw new ApiError(response.status, code ?? 'unexpected_answer', message, answer);
}
