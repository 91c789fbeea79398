import {
  pathInputs,
  sendsBody,
  staysInSegment,
  type HttpEndpoint,
  type ObjectShape,
  type Parameter,
} from '../../../core/contract/connector.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { own } from '../../../core/values/value.js';
import type { Target } from './credentials.js';
import type { OutboundRequest } from './egress.js';
import { bracketPairs, encodePairs, scalarText, type Pair } from './encode-input.js';

const delimiters = { form: ',', spaceDelimited: ' ', pipeDelimited: '|' };
const contentTypes = { json: 'application/json', form: 'application/x-www-form-urlencoded' };

interface Argument extends Parameter {
  readonly value: Json;
}

/** `undefined` if an input would leave its place. */
export function httpRequest(
  target: Target,
  { endpoint, input: { fields } }: { endpoint: HttpEndpoint; input: ObjectShape },
  input: JsonObject,
): OutboundRequest | undefined {
  const inPath = pathInputs(endpoint);
  const segment = (name: string): string => scalarText(own(input, name));
  if (!inPath.map(segment).every((text) => text.isWellFormed() && staysInSegment(text))) return undefined;
  const url = new URL(target.url);
  const path = endpoint.path.replace(/\{([^{}]+)\}/g, (_, name: string) => encodeURIComponent(segment(name)));
  url.pathname = url.pathname.replace(/\/$/, '') + path;

  const { method, parameters } = endpoint;
  const usual = sendsBody(method) ? 'member' : 'query';
  const given = Object.entries(input)
    .filter(([name]) => !inPath.includes(name))
    .map(([name, value]): Argument => ({ in: usual, name, ...parameters?.get(name), value }));
  const sent = (place: Parameter['in']): Argument[] => given.filter((each) => each.in === place);
  const declared = [...(parameters?.values() ?? [])];
  const names = [...fields.keys()].map((name) => parameters?.get(name)?.name ?? name);

  if (given.some((each) => reachesAnother(each, names))) return undefined;
  const query = allOf(sent('query').map((each) => queryPairs(each, names)));
  const headerPairs = allOf(sent('header').map(headerPair));
  if (!query || !headerPairs) return undefined;
  url.search = encodePairs(query);
  const headers = { accept: 'application/json', ...Object.fromEntries(headerPairs), ...target.headers };
  const request = { url, method, headers, timeoutMs: target.deadlineMs - performance.now() };

  const members = Object.fromEntries(sent('member').map(({ name, value }) => [name, value]));
  const isWhole = declared.some((each) => each.in === 'body');
  const content = isWhole ? sent('body')[0]?.value : sendsBody(method) ? members : undefined;
  if (content === undefined) return request;
  const body = endpoint.body === 'json' ? stringifyJson(content) : formOf(content);
  if (body === undefined) return undefined;
  return { ...request, headers: { 'content-type': contentTypes[endpoint.body], ...headers }, body };
}

/** The keys of `filter` nest in brackets, so one could stand in for an input `filter[owner]` that has a rule. */
function reachesAnother({ name, value }: Argument, names: readonly string[]): boolean {
  const inner = names.filter((other) => other.startsWith(`${name}[`)).map((other) => other.toUpperCase());
  const pairs = inner.length > 0 ? (bracketPairs(name, value) ?? []) : [];
  return pairs.some(([key]) => inner.some((other) => key.toUpperCase().startsWith(other)));
}

function formOf(content: Json): string | undefined {
  if (!isJsonObject(content)) return undefined;
  const pairs = allOf(Object.entries(content).map(([name, value]) => bracketPairs(name, value)));
  return pairs && encodePairs(pairs);
}

/** As the style table of OpenAPI's Parameter Object has them. */
function queryPairs({ name, value, style, explode }: Argument, names: readonly string[]): Pair[] | undefined {
  if (style === undefined || style === 'deepObject') return bracketPairs(name, value);
  if (value === null) return [];
  if (!isNested(value)) return [[name, scalarText(value)]];
  const members = Object.entries<Json>(value);
  if (members.some(([, member]) => isNested(member))) return undefined;
  if (!explode) {
    const text = joined(value, delimiters[style]);
    return text === undefined ? undefined : members.length > 0 ? [[name, text]] : [];
  }
  if (isJsonArray(value)) return value.map((item) => [name, scalarText(item)]);
  // Each key becomes a parameter, so it could stand in for one that the contract binds.
  const taken = names.filter((other) => other !== name).map(looseName);
  if (members.some(([key]) => /^$|[[\]]/.test(key) || taken.includes(looseName(key)))) return undefined;
  return members.map(([key, member]) => [key, scalarText(member)]);
}

/** Some frameworks ignore case in a parameter's name, or read a dot or a space as an underscore. */
function looseName(name: string): string {
  return name.toUpperCase().replace(/\[.*|[\s._-]/g, '');
}

/** A header has no escapes, and servers drop the spaces around its value. */
function headerPair({ name, value }: Argument): Pair[] | undefined {
  if (value === null) return [];
  const text = isNested(value) ? joined(value, ',') : scalarText(value);
  return text !== undefined && /^[ -~]*$/.test(text) && text === text.trim()
    ? [[name.toLowerCase(), text]]
    : undefined;
}

/** Servers decode before they split, so an item that holds the delimiter would arrive as two. */
function joined(value: readonly Json[] | JsonObject, delimiter: string): string | undefined {
  const items = isJsonArray(value) ? value : Object.entries(value).flat(1);
  const hasNested = Object.values<Json>(value).some(isNested);
  const texts = items.map(scalarText);
  return hasNested || texts.some((text) => text.includes(delimiter)) ? undefined : texts.join(delimiter);
}

function isNested(json: Json): json is readonly Json[] | JsonObject {
  return isJsonArray(json) || isJsonObject(json);
}

function allOf(parts: readonly (Pair[] | undefined)[]): Pair[] | undefined {
  return parts.includes(undefined) ? undefined : parts.flatMap((pairs) => pairs ?? []);
}
