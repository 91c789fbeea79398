import type { Endpoint, HttpMethod } from './connector.js';

/** The inputs that fill a segment of the operation's path. */
export function pathInputs(endpoint: Endpoint): string[] {
  if (endpoint.type !== 'http') return [];
  return endpoint.path.split('/').flatMap((segment) => /^\{(\w+)\}$/.exec(segment)?.[1] ?? []);
}

/** Otherwise the inputs that fill no segment go into the query. */
export function sendsBody(method: HttpMethod): boolean {
  return method !== 'GET' && method !== 'DELETE';
}

/** Escaping does not stop a server, or a proxy before it, from decoding these and leaving the segment. */
export function staysInSegment(text: string): boolean {
  return !/^\.{0,2}(;|$)|[/\\]|%(2e|2f|5c|25)/i.test(text);
}
