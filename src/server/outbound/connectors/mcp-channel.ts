import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { failureOf, readJson } from './classify.js';
import type { Delivery } from './delivery.js';
import type { Answered, Egress } from './egress.js';
import type { Target } from './http-call.js';

const sessionEndTimeoutMs = 1000;
/** These refuse a request by its credentials or its envelope, before any server reads what it asks for. */
const turnedAway = [301, 307, 308, 401, 403, 405, 406, 413, 415];

export type Failure = Exclude<Delivery, { kind: 'succeeded' }>;
type Reply = { readonly kind: 'replied'; readonly status: number; readonly message: JsonObject } | Failure;

/** JSON-RPC over Streamable HTTP, for the length of one call. Its requests share the connector's time-out. */
export class McpChannel {
  revision: string | undefined;
  #session: string | undefined;
  readonly #egress: Egress;
  readonly #target: Target;
  readonly #deadlineMs: number;

  constructor(egress: Egress, target: Target) {
    this.#egress = egress;
    this.#target = target;
    this.#deadlineMs = performance.now() + target.timeoutMs;
  }

  async request(method: string, params: object, headers: Target['headers'] = {}): Promise<Reply> {
    const id = randomUUID();
    const answer = await this.#post({ id, method, params }, { ...headers, 'mcp-method': method });
    if (answer.kind !== 'answered') return answer;
    const { status } = answer;
    const messages = messagesIn(answer).filter(isJsonObject);
    const message = messages.find((candidate) => candidate.id === id && candidate.method === undefined);
    const failure = this.#failureOf(answer);
    if (failure && method !== 'tools/call') return failure;
    // Servers also give an error status to what a tool threw, so a reply to the call outranks its status.
    if (failure && !message) {
      if (failure.kind !== 'refused' || turnedAway.includes(status)) return failure;
      if (answer.interrupted) return { kind: 'uncertain', status, cause: answer.interrupted };
      const error = messages.find((candidate) => isJsonObject(candidate.error));
      return error ? { kind: 'replied', status, message: error } : failure;
    }
    if (method === 'initialize') this.#session = answer.headers['mcp-session-id'];
    // The status comes before the tool runs, so here a 2xx alone says nothing.
    if (!message) return { kind: 'uncertain', status, cause: answer.interrupted ?? 'unreadable' };
    return { kind: 'replied', status, message };
  }

  async notify(method: string): Promise<Failure | undefined> {
    const answer = await this.#post({ method }, {});
    return answer.kind === 'answered' ? this.#failureOf(answer) : answer;
  }

  /** Lets the server forget the session. How that ends has no bearing on the call. */
  async end(): Promise<void> {
    if (this.#session === undefined) return;
    const timeoutMs = Math.min(sessionEndTimeoutMs, Math.max(0, this.#deadlineMs - performance.now()));
    await this.#egress.request({
      url: this.#target.url,
      method: 'DELETE',
      headers: this.#headers(),
      timeoutMs,
    });
  }

  async #post(message: object, headers: Target['headers']): Promise<Answered | Failure> {
    const timeoutMs = this.#deadlineMs - performance.now();
    if (timeoutMs <= 0) return { kind: 'not_sent', cause: 'timeout' };
    return this.#egress.request({
      url: this.#target.url,
      method: 'POST',
      headers: {
        ...this.#headers(),
        ...headers,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: stringifyJson({ jsonrpc: '2.0', ...message }),
      timeoutMs,
    });
  }

  #failureOf(answer: Answered): Failure | undefined {
    if (answer.status === 404 && this.#session !== undefined)
      return { kind: 'not_sent', cause: 'mcp_session' };
    return failureOf(answer);
  }

  #headers(): Target['headers'] {
    return {
      ...this.#target.headers,
      ...(this.revision && { 'mcp-protocol-version': this.revision }),
      ...(this.#session && { 'mcp-session-id': this.#session }),
    };
  }
}

function messagesIn({ headers, body }: Answered): (Json | undefined)[] {
  if (!headers['content-type']?.toLowerCase().startsWith('text/event-stream')) return [readJson(body)];
  const messages: (Json | undefined)[] = [];
  createParser({ onEvent: ({ data }) => messages.push(readJson(data)) }).feed(new TextDecoder().decode(body));
  return messages;
}
