import type { FlagName } from '../core/provenance/flags.js';
import type { ApiClient, Method, RequestOptions } from './api-client.js';

export interface Message {
  /** `user` is only for what the user wrote themselves. An attachment is a `document`. */
  readonly source: 'system' | 'user' | 'tool' | 'document' | 'model';
  /** Required unless there is an image. */
  readonly text?: string;
  /** A PNG, JPEG, GIF or WebP, in base64. The text in it counts as a `document`, whatever the source. */
  readonly image?: string;
  /** For a `document`: what its chunk was given at ingestion. */
  readonly signature?: string;
}

export interface Flag {
  readonly name: FlagName;
  /** From 0 to 1. */
  readonly score: number;
  readonly reason: string;
}

export interface Screened {
  readonly flags: readonly Flag[];
  /** With its secrets redacted, or the refusal that replaces it. */
  readonly text: string;
}

export interface OpenedConversation {
  readonly id: string;
  readonly handle: string;
  readonly expires_at: string;
}

/** The orchestrator's side of a conversation. Give the agent only `agent`, or `handle`. */
export class Conversation<Agent> {
  readonly id: string;
  /** The agent's bearer token, for HTTP and MCP. */
  readonly handle: string;
  readonly expiresAt: Date;
  /** A client whose token is the handle. */
  readonly agent: Agent;
  readonly #api: ApiClient;
  #lastRequest: Promise<unknown> = Promise.resolve();

  constructor(api: ApiClient, opened: OpenedConversation, agent: Agent) {
    this.#api = api;
    this.id = opened.id;
    this.handle = opened.handle;
    this.expiresAt = new Date(opened.expires_at);
    this.agent = agent;
  }

  /** Adds all or none, once. Await it before the model sees them. Resolves to each one's screening. */
  async add(...messages: readonly Message[]): Promise<readonly Screened[]> {
    if (messages.length === 0) return [];
    const path = `/v1/conversations/${this.id}/messages`;
    const posted = await this.#sendInTurn('POST', path, {
      body: { messages },
      idempotencyKey: crypto.randomUUID(),
    });
    return (posted as { screened: Screened[] }).screened;
  }

  /** Voids the handle and erases the text. A held proposal can still be approved. */
  async close(): Promise<void> {
    await this.#sendInTurn('DELETE', `/v1/conversations/${this.id}`);
  }

  /** A request that is being retried is not overtaken by a later one. */
  #sendInTurn(method: Method, path: string, options?: RequestOptions): Promise<unknown> {
    const sent = this.#lastRequest.then(() => this.#api.request(method, path, options));
    this.#lastRequest = sent.catch(() => undefined);
    return sent;
  }
}
