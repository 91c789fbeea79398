import { own } from '../../../core/values/value.js';
import {
  isJsonArray,
  isJsonObject,
  JsonNumber,
  type Json,
  type JsonObject,
} from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { readJson } from './classify.js';
import type { Delivery } from './delivery.js';

/** "Parse error" and "method not found". Servers also give "invalid params" for a tool's output, after it ran. */
const errorsBeforeActing = ['-32700', '-32601'];

/** What the JSON-RPC reply to `tools/call` says of the call. `status` is that of the HTTP answer, if there was one. */
export function outcomeOf({ result, error }: JsonObject, status?: number): Delivery {
  if (!isJsonObject(result)) {
    const [code, message] = [member(error, 'code'), member(error, 'message')];
    const didNothing = code instanceof JsonNumber && errorsBeforeActing.includes(code.text);
    const text = typeof message === 'string' ? message : undefined;
    return { kind: didNothing ? 'refused' : 'uncertain', status, cause: 'mcp_error', text };
  }
  const content = isJsonArray(result.content) ? result.content : [];
  const structured = result.structuredContent ?? undefined;
  // A server reports whatever a tool throws this way, also half-way through its work.
  if (result.isError === true) {
    const text = textOf(content) || (structured === undefined ? undefined : stringifyJson(structured));
    return { kind: 'uncertain', status, cause: 'tool_error', text };
  }
  if ((result.resultType ?? 'complete') !== 'complete')
    return { kind: 'uncertain', status, cause: 'tool_incomplete' };
  return { kind: 'succeeded', status, body: bodyOf(content, structured), result: { content, structured } };
}

/** Tools without structured output give JSON as text, or prose, which is offered as `text`. */
function bodyOf(content: readonly Json[], structured: Json | undefined): Json {
  if (structured === undefined) return readProse(textOf(content));
  // Python's SDK wraps a tool's `str` as `{ result }`, so an output may name either the wrapper or what is in it.
  const wrapped = member(structured, 'result');
  if (typeof wrapped !== 'string' || !isJsonObject(structured) || Object.keys(structured).length > 1)
    return structured;
  return { ...Object.fromEntries<Json>(Object.entries(readProse(wrapped))), ...structured };
}

function readProse(text: string): JsonObject | readonly Json[] {
  const json = /^\s*[[{]/.test(text) ? readJson(text) : undefined;
  return isJsonObject(json) || isJsonArray(json) ? json : { text };
}

function textOf(content: readonly Json[]): string {
  return content
    .map((block) => member(block, 'text'))
    .filter((part) => typeof part === 'string')
    .join('\n');
}

export function member(json: Json | undefined, name: string): Json | undefined {
  return isJsonObject(json) ? own(json, name) : undefined;
}
