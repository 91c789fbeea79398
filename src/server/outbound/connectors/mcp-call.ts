import { isJsonArray, type JsonObject } from '../../../core/values/json.js';
import { version } from '../../platform/version.js';
import type { Delivery } from './delivery.js';
import type { Egress } from './egress.js';
import type { Target } from './http-call.js';
import { McpChannel, type Failure } from './mcp-channel.js';
import { member, outcomeOf } from './mcp-result.js';

const currentRevision = '2026-07-28';
const latestRevisionWithSessions = '2025-11-25';
const revisionsWithSessions = [latestRevisionWithSessions, '2025-06-18', '2025-03-26'];
const clientInfo = { name: 'countersign', version };
const currentMeta = {
  'io.modelcontextprotocol/protocolVersion': currentRevision,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
};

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

function headerText(name: string): string {
  return /^[\w./-]+$/.test(name) ? name : `=?base64?${Buffer.from(name).toString('base64')}?=`;
}
