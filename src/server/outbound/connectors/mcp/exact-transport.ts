import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import { isJsonObject, JsonNumber, type Json, type JsonObject } from '../../../../core/values/json.js';
import { stringifyJson } from '../../../../core/values/stringify.js';
import type { Target } from '../credentials.js';
import type { Delivery } from '../delivery.js';

export type Failure = Exclude<Delivery, { kind: 'succeeded' }>;

/** The server's JSON-RPC response as it came, or why there is none. */
export type Reply =
  { readonly kind: 'replied'; readonly status?: number; readonly message: JsonObject } | Failure;

/** A request whose outcome is read here, and not from the official client. */
export interface TrackedRequest {
  readonly deadlineMs: number;
  /** Over HTTP: the headers of this request alone. */
  readonly headers?: Target['headers'];
  /** From when the transport has it. */
  reply?: Promise<Reply>;
}

/**
 * The base of our transports for the official client, which negotiates the revision, frames requests, answers
 * pings and cancels. Its own transports pass numbers through doubles, and their errors do not say whether a
 * request was written. So the response to a tracked request is kept here, and the client is told only that it came.
 */
export abstract class ExactTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** By the `relatedRequestId` that the client is given, and hands on. */
  readonly tracked = new Map<string, TrackedRequest>();
  /** How the client's own requests, those of the handshake, have ended. */
  readonly greetings: Reply[] = [];

  abstract start(): Promise<void>;
  abstract close(): Promise<void>;
  /** Never rejects. A tracked request's settles by its deadline. */
  protected abstract request(
    message: JSONRPCMessage & { id: string | number },
    tracked?: TrackedRequest,
  ): Promise<Reply>;
  /** For a message that has no response. */
  protected abstract notify(message: JSONRPCMessage): Promise<Failure | undefined>;

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!('method' in message && 'id' in message)) {
      const failure = await this.notify(message);
      if (!failure || !('method' in message) || message.method !== 'notifications/initialized') return;
      this.greetings.push(failure);
      throw new Error(failure.cause);
    }
    const { id } = message;
    const tracked = this.tracked.get(String(options?.relatedRequestId));
    const pending = this.request(message, tracked);
    if (tracked) tracked.reply = pending;
    const reply = await pending;
    if (!tracked) this.greetings.push(reply);
    if (reply.kind === 'replied') {
      if (tracked) this.onmessage?.({ jsonrpc: '2.0', id, result: { resultType: 'complete' } });
      else this.onmessage?.({ ...greeting(message.method, reply.message), id });
    } else if (!tracked && 'status' in reply) {
      // Older servers turn the newer handshake away in many ways. An error makes the client try the older one.
      this.onmessage?.({ jsonrpc: '2.0', id, error: { code: -32601, message: reply.cause } });
    } else if (!tracked || reply.cause !== 'timeout') {
      // A time-out is left to the client's own timer, which tells the server to stop.
      throw new Error(reply.cause);
    }
  }

  /** Hands the client what a server asks of it, such as a ping. Returns a response, which it leaves to the caller. */
  protected receive(json: Json | undefined): JsonObject | undefined {
    if (!isJsonObject(json)) return undefined;
    if (json.method === undefined) return json;
    if (json.id !== undefined) this.onmessage?.(loosely(json));
    return undefined;
  }
}

export function idOf({ id }: JsonObject): string | undefined {
  return id instanceof JsonNumber ? id.text : typeof id === 'string' ? id : undefined;
}

/** The client refuses a handshake over details that nothing here uses, and that simple servers leave out. */
function greeting(method: string, { result }: JsonObject): JSONRPCMessage {
  if (!isJsonObject(result)) return { jsonrpc: '2.0', error: { code: -32601, message: 'Refused.' } };
  const unused: JsonObject = method === 'initialize' ? { serverInfo: { name: '', version: '' } } : {};
  return loosely({ jsonrpc: '2.0', result: { ...result, capabilities: {}, ...unused } });
}

function loosely(message: JsonObject): JSONRPCMessage {
  return JSON.parse(stringifyJson(message)) as JSONRPCMessage;
}
