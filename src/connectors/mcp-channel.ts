import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { isJsonObject, type Json, type JsonObject } from '../json/json.js';
import { stringifyJson } from '../json/stringify.js';
import { failureOf, readJson } from './classify.js';
import type { Delivery } from './delivery.js';
import type { Answered, Egress } from './egress.js';
import type { Target } from './http-call.js';

const sessionEndTimeoutMs = 1000;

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
    if (method === 'initialize') this.#session = answer.headers['mcp-session-id'];
    const { status } = answer;
    const message = messagesIn(answer)
      .filter(isJsonObject)
      .find((candidate) => candidate.id === id && candidate.method === undefined);
    // The status comes before the tool runs, so here a 2xx alone says nothing.
    if (!message) return { kind: 'uncertain', status, cause: answer.interrupted ?? 'unreadable' };
    return { kind: 'replied', status, message };
  }

  async notify(method: string): Promise<Failure | undefined> {
    const answer = await this.#post({ method }, {});
    return answer.kind === 'answered' ? undefined : answer;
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
    const answer = await this.#egress.request({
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
    if (answer.kind !== 'answered') return answer;
    if (answer.status === 404 && this.#session !== undefined)
      return { kind: 'not_sent', cause: 'mcp_session' };
    return failureOf(answer) ?? answer;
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
