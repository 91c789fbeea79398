import type { IncomingHttpHeaders } from 'node:http';
import { classifyInboundRequest } from '@modelcontextprotocol/server';
import { isJsonObject, JsonNumber, type Json, type JsonObject } from '../../../core/values/json.js';
import { ExactWire } from './exact-wire.js';
import { idempotencyKeyMeta, type ToolCall } from './tool-runner.js';

/*
 * Nearly every request is one well-formed tool call. A server, a transport and web streams for it would cost more
 * than deciding it does, so that one form is recognised here. Whatever differs from it in any way is the library's.
 */

const modernRevision = '2026-07-28';
/** A client of the oldest sends no header. */
const earlierRevisions: readonly unknown[] = ['2025-11-25', '2025-06-18', '2025-03-26', undefined];

const protocolMeta = 'io.modelcontextprotocol/';
/** Each request of the modern revision says who its client is. */
const envelopeKeys = ['protocolVersion', 'clientInfo', 'clientCapabilities'].map((key) => protocolMeta + key);

export interface PlainCall {
  readonly id: string | JsonNumber;
  readonly call: ToolCall;
  readonly isModern: boolean;
}

export function readPlainCall(body: Json, headers: IncomingHttpHeaders): PlainCall | undefined {
  const revision = headers['mcp-protocol-version'];
  const isModern = revision === modernRevision;
  const isPlain =
    (isModern || earlierRevisions.includes(revision)) &&
    /^application\/json, ?text\/event-stream$/.test(headers.accept ?? '') &&
    /^application\/json(; ?charset=utf-8)?$/.test(headers['content-type'] ?? '') &&
    hasOnly(body, ['jsonrpc', 'id', 'method', 'params']) &&
    body.jsonrpc === '2.0' &&
    body.method === 'tools/call';
  if (!isPlain || !hasOnly(body.params, ['name', 'arguments', '_meta'])) return undefined;
  const { id } = body;
  const { name, arguments: args = {}, _meta: meta = {} } = body.params;
  if (!isId(id) || typeof name !== 'string' || !isJsonObject(args) || !isPlainMeta(meta, isModern))
    return undefined;
  if (isModern && !hasValidEnvelope(new ExactWire().inbound(body), name, headers)) return undefined;
  return { id, call: { name, args, meta }, isModern };
}

/** A client's own keys mean nothing here. */
function isPlainMeta(meta: Json, isModern: boolean): meta is JsonObject {
  return (
    isJsonObject(meta) &&
    Object.entries(meta).every(([key, value]) => {
      if (key === 'progressToken') return isId(value);
      if (key === idempotencyKeyMeta) return typeof value === 'string';
      return !key.startsWith(protocolMeta) || (isModern && envelopeKeys.includes(key));
    })
  );
}

function hasValidEnvelope(body: unknown, name: string, headers: IncomingHttpHeaders): boolean {
  return (
    headers['mcp-method'] === 'tools/call' &&
    headers['mcp-name'] === name &&
    // In any other name, the header might be an encoding.
    /^[\w.-]+$/.test(name) &&
    classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader: modernRevision, body }).kind ===
      'modern'
  );
}

function hasOnly(json: Json | undefined, names: readonly string[]): json is JsonObject {
  return isJsonObject(json) && Object.keys(json).every((name) => names.includes(name));
}

function isId(json: Json | undefined): json is string | JsonNumber {
  return typeof json === 'string' || (json instanceof JsonNumber && /^\d{1,15}$/.test(json.text));
}
