import { ApiClient, RequestError, type RequestOptions as SentOptions } from '../../client/api-client.js';
import { endSession, session } from '../session/session.js';
import type { JsonObject } from '../../core/values/json.js';

/** A whole number too large for a double arrives as a bigint, and such a fraction as a string. */
export type Value = null | boolean | string | number | bigint | readonly Value[] | Values;

export interface Values {
  readonly [name: string]: Value;
}

/** One of the service's answer types as it is parsed here, where a record's numbers are not `JsonNumber`s. */
export type Received<Sent> = Sent extends unknown
  ? JsonObject extends Sent
    ? Values
    : { readonly [Key in keyof Sent]: Received<Sent[Key]> }
  : never;

export interface Listing<Item> {
  readonly items: readonly Item[];
  readonly next_cursor: string | null;
}

export interface RequestOptions {
  /** Parameters that are undefined, null or empty are left out. */
  readonly query?: Readonly<Record<string, string | number | null | undefined>>;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

/** Long enough for an analysis that waits behind others. */
const timeoutMs = 120_000;

/** The service's API, as the person who is signed in. A denied decision is an answer like any other. */
export const api = {
  get: <Body>(path: string, options?: RequestOptions) => signedIn().request<Body>('GET', path, sent(options)),
  post: <Body>(path: string, options?: RequestOptions) =>
    signedIn().request<Body>('POST', path, sent(options)),
  delete: <Body>(path: string, options?: RequestOptions) =>
    signedIn().request<Body>('DELETE', path, sent(options)),
  text: (path: string, options?: RequestOptions) => signedIn().text(path, sent(options)),
  download: (path: string, options?: RequestOptions) => signedIn().download(path, sent(options)),
};

/** A template tag that keeps each value within its own segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

function signedIn(): ApiClient {
  const { token } = session.get();
  function mapError({ code, message, status, problem }: RequestError): Error {
    const fallback =
      status === undefined
        ? 'The service did not answer. Check your connection.'
        : `The service answered with status ${status}.`;
    const detail = problem ? message : fallback;
    // A late refusal of an old token must not end the session that followed it.
    if (status === 401 && token === session.get().token) endSession(detail);
    return new RequestError(code, detail, { status, problem });
  }
  return new ApiClient({ url: location.origin, token: token ?? '', retries: 0, timeoutMs, mapError });
}

function sent({ query = {}, ...options }: RequestOptions = {}): SentOptions {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return { ...options, query: Object.fromEntries(given.map(([name, value]) => [name, String(value)])) };
}
