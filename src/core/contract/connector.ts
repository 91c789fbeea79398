import type { Expression } from '../expression/expression.js';
import type { Part, Shape } from './shape.js';

/** Another system that the service may call. It names a secret, and never holds one. */
export interface Connector {
  readonly name: string;
  readonly description?: string;
  /** The operator's setting outranks it. Absent: only the operator says where it is. */
  readonly url?: string;
  readonly auth?: ConnectorAuth;
  readonly headers: ReadonlyMap<string, string>;
  /** The other side does a call once for each key, so one that may have happened can be sent again. */
  readonly idempotent: boolean;
  readonly idempotencyHeader: string;
  readonly timeoutMs: number;
  /** Its amounts count a currency's smallest unit. These currencies' places are not ISO 4217's there. */
  readonly minorUnits?: ReadonlyMap<string, number>;
}

export interface ConnectorAuth {
  readonly secret: string;
  readonly header: string;
  /** `raw` sends the secret as the header's whole value. */
  readonly scheme: 'bearer' | 'basic' | 'raw';
  /** The secret is `client_id:client_secret`, and what is sent is the token that it is exchanged for. */
  readonly oauth?: OAuthClient;
}

export interface OAuthClient {
  readonly tokenUrl?: string;
  readonly scope?: string;
  readonly audience?: string;
  /** How the token endpoint takes the client's credentials. */
  readonly clientAuth: 'basic' | 'body';
}

export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export type Endpoint = HttpEndpoint | { readonly type: 'mcp'; readonly tool: string };

export interface HttpEndpoint {
  readonly type: 'http';
  readonly method: HttpMethod;
  /** A segment may hold one `{<input>}`. */
  readonly path: string;
  readonly body: 'json' | 'form';
  /** By input. One that is not here, and fills no segment, is sent under its own name where `sendsBody` says. */
  readonly parameters?: ReadonlyMap<string, Parameter>;
}

/** Where an input is sent. */
export interface Parameter {
  /** A `member` of the body, or the whole `body`. */
  readonly in: 'query' | 'header' | 'member' | 'body' | 'none';
  readonly name: string;
  /** As in OpenAPI. Absent: lists and objects nest with brackets. */
  readonly style?: 'form' | 'spaceDelimited' | 'pipeDelimited' | 'deepObject';
  readonly explode?: boolean;
}

/** An answer with one of these values at this place says that nothing was done, whatever its status. */
export interface FailureSign {
  readonly path: readonly string[];
  readonly values: readonly string[];
}

export type ObjectShape = Extract<Shape, { type: 'object' }>;

/** A field of an operation's answer. */
export interface Output extends Part {
  /** Never shown to an agent or logged. */
  readonly sensitive?: true;
  /** Why it cannot echo a sensitive argument, although its type has room for one. */
  readonly agentReadable?: string;
}

export interface ConnectorOperation {
  /** `<connector>.<operation>`. */
  readonly name: string;
  readonly description?: string;
  readonly connector: Connector;
  readonly endpoint: Endpoint;
  readonly input: ObjectShape;
  /** The JSON Schema that `input` was read from, as canonical JSON. */
  readonly inputSchema?: string;
  /** It changes nothing in the other system, so it is never in doubt and outdates no fact. */
  readonly readOnly?: true;
  /** A call gives back all of the answer, and not only `output`. */
  readonly wholeResult?: true;
  /** All that is kept of an answer, unless the whole result is. */
  readonly output: { readonly type: 'object'; readonly fields: ReadonlyMap<string, Output> };
  /** Where each member of `output` is in the answer. */
  readonly sources: ReadonlyMap<string, readonly string[]>;
  readonly failedWhen?: readonly FailureSign[];
}

export interface Assignment {
  readonly value: Expression;
  /** `value` is the bare name of an optional input. If that is absent, nothing is assigned. */
  readonly ifPresent: boolean;
}

/** An answer that the service fetches, and that the action's expressions read by name. */
export interface Fact {
  readonly name: string;
  readonly operation: ConnectorOperation;
  /** They see the unbound inputs, `actor` and the facts before this one. */
  readonly args: ReadonlyMap<string, Assignment>;
  /** Sees the answer as `record`, `actor` and `now`. Out of scope and missing look alike. */
  readonly scope?: Expression;
}

/** How often an effect runs. */
export interface Repetition {
  /** Sees the item of `forEach` too. */
  readonly when?: Expression;
  readonly forEach?: { readonly list: Expression; readonly as: string };
}

export interface CallEffect extends Repetition {
  readonly operation: ConnectorOperation;
  /** This call gives back all of the answer, although other calls of its operation may not. */
  readonly wholeResult?: true;
  /** Its arguments are the action's inputs. */
  readonly forwarded?: true;
  readonly args: ReadonlyMap<string, Assignment>;
}

/** No value is null, so this member of a call's arguments lists those that are sent as null. */
export const clearedMember = '$cleared';

/** Whether the input is sent in a JSON body. Nothing else can carry null, or tell an empty list from none. */
export function isSentAsJson(endpoint: Endpoint, input: string): boolean {
  if (endpoint.type === 'mcp') return true;
  if (endpoint.body !== 'json' || pathInputs(endpoint).includes(input)) return false;
  const place = endpoint.parameters?.get(input)?.in;
  return place ? place !== 'query' && place !== 'header' : sendsBody(endpoint.method);
}

/** Whether the action's calls of this operation give back all of the answer. */
export function givesWholeResult(calls: readonly CallEffect[], operation: string): boolean {
  return calls.some(
    (call) => call.operation.name === operation && (call.wholeResult ?? call.operation.wholeResult),
  );
}

/** The inputs that fill a segment of the operation's path. */
export function pathInputs(endpoint: Endpoint): string[] {
  if (endpoint.type !== 'http') return [];
  return endpoint.path.split('/').flatMap((segment) => /\{([^{}]+)\}/.exec(segment)?.[1] ?? []);
}

/** Otherwise the inputs that fill no segment go into the query. */
export function sendsBody(method: HttpMethod): boolean {
  return method !== 'GET' && method !== 'DELETE';
}

/** Escaping does not stop a server, or a proxy before it, from decoding these and leaving the segment. */
export function staysInSegment(text: string): boolean {
  return !/^\.{0,2}(;|$)|[/\\]|%(2e|2f|5c|25)/i.test(text);
}

/** Without a URL, a connector may be anywhere, and so where another is. */
export function mayBeOneSystem(a: Connector, b: Connector): boolean {
  return a.url === b.url || a.url === undefined || b.url === undefined;
}

/** What an operation asks of the other system, whatever the contract calls it. Ledgers store this. */
export function requestOf({ connector, endpoint }: ConnectorOperation): string {
  const target = endpoint.type === 'mcp' ? endpoint.tool : endpoint.path.replace(/\{[^{}]+\}/g, '{}');
  return `${connector.url ?? ''} ${target}`;
}

/** Where the answer has an output, whatever the contract calls it. Ledgers store this. */
export function placeOf({ sources }: ConnectorOperation, output: string): string {
  return JSON.stringify(sources.get(output) ?? [output]);
}
