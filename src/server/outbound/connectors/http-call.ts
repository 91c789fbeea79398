import { pathInputs, staysInSegment, type Endpoint } from '../../../core/contract/connector.js';
import { own } from '../../../core/values/value.js';
import type { JsonObject } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { Delivery } from './delivery.js';
import type { Egress, OutboundRequest } from './egress.js';
import { formEncode, scalarText } from './encode-input.js';
import { deliveryOf } from './http-result.js';

type HttpEndpoint = Extract<Endpoint, { type: 'http' }>;

/** What every request of one call has in common. */
export type Target = Pick<OutboundRequest, 'url' | 'headers' | 'timeoutMs'>;

export async function callHttp(
  egress: Egress,
  target: Target,
  endpoint: HttpEndpoint,
  input: JsonObject,
): Promise<Delivery> {
  const request = httpRequest(target, endpoint, input);
  if (!request) return { kind: 'refused', cause: 'invalid_request' };
  const answer = await egress.request(request);
  return answer.kind === 'answered' ? deliveryOf(answer) : answer;
}

/** `undefined` if an input would leave its place. */
function httpRequest(target: Target, endpoint: HttpEndpoint, input: JsonObject): OutboundRequest | undefined {
  const inPath = pathInputs(endpoint);
  const segment = (name: string): string => scalarText(own(input, name));
  if (!inPath.map(segment).every((text) => text.isWellFormed() && staysInSegment(text))) return undefined;
  const url = new URL(target.url);
  const path = endpoint.path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(segment(name)));
  url.pathname = url.pathname.replace(/\/$/, '') + path;

  const { method } = endpoint;
  const rest = Object.fromEntries(Object.entries(input).filter(([name]) => !inPath.includes(name)));
  const headers = { accept: 'application/json', ...target.headers };
  const inQuery = method === 'GET' || method === 'DELETE';
  const isJson = !inQuery && endpoint.body === 'json';
  const encoded = isJson ? stringifyJson(rest) : formEncode(rest);
  if (encoded === undefined) return undefined;
  if (inQuery) {
    url.search = encoded;
    return { ...target, url, method, headers };
  }
  const type = isJson ? 'application/json' : 'application/x-www-form-urlencoded';
  return { ...target, url, method, headers: { 'content-type': type, ...headers }, body: encoded };
}
