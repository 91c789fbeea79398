import { own } from '../../../core/values/value.js';
import {
  isJsonArray,
  isJsonObject,
  JsonNumber,
  type Json,
  type JsonObject,
} from '../../../core/values/json.js';
import { version } from '../../platform/version.js';
import { readJson } from './classify.js';
import type { Delivery } from './delivery.js';
import type { Egress } from './egress.js';
import type { Target } from './http-call.js';
import { McpChannel, type Failure } from './mcp-channel.js';

const currentRevision = '2026-07-28';
const latestRevisionWithSessions = '2025-11-25';
const revisionsWithSessions = [latestRevisionWithSessions, '2025-06-18', '2025-03-26'];
const clientInfo = { name: 'countersign', version };
const currentMeta = {
  'io.modelcontextprotocol/protocolVersion': currentRevision,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
};
/** "Parse error" and "method not found". Servers also give "invalid params" for a tool's output, after it ran. */
const errorsBeforeActing = ['-32700', '-32601'];

export interface ToolCall {
  readonly tool: string;
  readonly input: JsonObject;
  readonly idempotencyKey?: string;
  /** Sent with the call itself, and not with the handshake, whose answer must not be kept under the key. */
  readonly keyHeaders: Target['headers'];
}

/** One `tools/call` over Streamable HTTP. The official client would pass numbers through doubles. */
export async function callMcp(egress: Egress, target: Target, call: ToolCall): Promise<Delivery> {
  const channel = new McpChannel(egress, target);
  try {
    const greeting = await greet(channel);
    if ('kind' in greeting) {
      // The tool has not been asked for, whatever became of the handshake.
      if (greeting.kind !== 'uncertain') return greeting;
      return { kind: 'not_sent', cause: greeting.cause, retryAfterMs: greeting.retryAfterMs };
    }
    const _meta = { ...greeting.meta, 'countersign/idempotency-key': call.idempotencyKey };
    const reply = await channel.request(
      'tools/call',
      { name: call.tool, arguments: call.input, _meta },
      { ...call.keyHeaders, 'mcp-name': headerText(call.tool) },
    );
    return reply.kind === 'replied' ? outcomeOf(reply.message, reply.status) : reply;
  } finally {
    await channel.end();
  }
}

/** Learns the server's revision from requests that change nothing, so that the tool is asked for only once. */
async function greet(channel: McpChannel): Promise<{ meta: JsonObject } | Failure> {
  channel.revision = currentRevision;
  const discovery = await channel.request('server/discover', { _meta: currentMeta });
  if (discovery.kind === 'replied') {
    const supported = member(discovery.message.result, 'supportedVersions');
    if (isJsonArray(supported) && supported.includes(currentRevision)) return { meta: currentMeta };
  } else if (!('status' in discovery)) return discovery;

  channel.revision = undefined;
  const params = { protocolVersion: latestRevisionWithSessions, capabilities: {}, clientInfo };
  const opening = await channel.request('initialize', params);
  // A current server that was only unwell refuses the older handshake.
  if (opening.kind !== 'replied') return discovery.kind === 'uncertain' ? discovery : opening;
  const offered = member(opening.message.result, 'protocolVersion');
  channel.revision = revisionsWithSessions.find((revision) => revision === offered);
  if (channel.revision === undefined) return { kind: 'refused', cause: 'mcp_handshake' };
  return (await channel.notify('notifications/initialized')) ?? { meta: {} };
}

function outcomeOf({ result, error }: JsonObject, status: number): Delivery {
  if (!isJsonObject(result)) {
    const code = member(error, 'code');
    const didNothing = code instanceof JsonNumber && errorsBeforeActing.includes(code.text);
    return { kind: didNothing ? 'refused' : 'uncertain', status, cause: 'mcp_error' };
  }
  // A server reports whatever a tool throws this way, also half-way through its work.
  if (result.isError === true) return { kind: 'uncertain', status, cause: 'tool_error' };
  if ((result.resultType ?? 'complete') !== 'complete')
    return { kind: 'uncertain', status, cause: 'tool_incomplete' };
  return { kind: 'succeeded', status, body: result.structuredContent ?? contentOf(result.content) };
}

/** Tools without structured output give JSON as text, or prose, which is offered as `text`. */
function contentOf(content: Json | undefined): Json | undefined {
  const texts = (isJsonArray(content) ? content : []).map((block) => member(block, 'text'));
  const text = texts.filter((part) => typeof part === 'string').join('\n');
  const json = readJson(text);
  return isJsonObject(json) || isJsonArray(json) ? json : { text };
}

function headerText(name: string): string {
  return /^[\w./-]+$/.test(name) ? name : `=?base64?${Buffer.from(name).toString('base64')}?=`;
}

function member(json: Json | undefined, name: string): Json | undefined {
  return isJsonObject(json) ? own(json, name) : undefined;
}
