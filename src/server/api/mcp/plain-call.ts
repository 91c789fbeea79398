import type { IncomingHttpHeaders } from 'node:http';
import { isJsonObject, JsonNumber, type Json, type JsonObject } from '../../../core/values/json.js';
import type { ToolCall } from './tool-runner.js';

/*
 * Nearly every request is one well-formed tool call. A server, a transport and web streams for it would cost more
 * than deciding it does, so that one form is recognised here. Whatever differs from it in any way is the library's.
 */

const revisions = ['2025-11-25', '2025-06-18'];

export interface PlainCall {
  readonly id: string | JsonNumber;
  readonly call: ToolCall;
}

export function readPlainCall(body: Json, headers: IncomingHttpHeaders): PlainCall | undefined {
  const isPlain =
    revisions.includes(String(headers['mcp-protocol-version'])) &&
    headers.accept === 'application/json, text/event-stream' &&
    headers['content-type'] === 'application/json' &&
    hasOnly(body, ['jsonrpc', 'id', 'method', 'params']) &&
    body.jsonrpc === '2.0' &&
    body.method === 'tools/call';
  if (!isPlain || !hasOnly(body.params, ['name', 'arguments', '_meta'])) return undefined;
  const { id } = body;
  const { name, arguments: args = {}, _meta: meta = {} } = body.params;
  if (!isId(id) || typeof name !== 'string' || !isJsonObject(args)) return undefined;
  if (!hasOnly(meta, ['progressToken']) || !(meta.progressToken === undefined || isId(meta.progressToken)))
    return undefined;
  return { id, call: { name, args, meta: undefined } };
}

function hasOnly(json: Json | undefined, names: readonly string[]): json is JsonObject {
  return isJsonObject(json) && Object.keys(json).every((name) => names.includes(name));
}

function isId(json: Json | undefined): json is string | JsonNumber {
  return typeof json === 'string' || (json instanceof JsonNumber && /^\d{1,15}$/.test(json.text));
}
