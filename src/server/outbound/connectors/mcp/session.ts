import { Client } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { version } from '../../../platform/version.js';
import type { ExactTransport, Failure, Reply, TrackedRequest } from './exact-transport.js';

/** `legacy` is the handshake of 2025 and before. `auto` tries the newer one first. */
export type Handshake = 'auto' | 'legacy';

const anyResult = z.unknown();

/** One connection to an MCP server, which many calls share. */
export class Session {
  readonly #client: Client;
  readonly #underWay = new Set<Promise<unknown>>();
  #tickets = 0;

  constructor(
    readonly transport: ExactTransport,
    handshake: Handshake,
  ) {
    this.#client = new Client({ name: 'countersign', version }, { versionNegotiation: { mode: handshake } });
  }

  /** Resolves to why it could not be opened, if so. No tool has been asked for, whatever became of the handshake. */
  async open(timeoutMs: number): Promise<Failure | undefined> {
    try {
      await this.#client.connect(this.transport, { timeout: timeoutMs });
      return undefined;
    } catch {
      await this.transport.close();
      const { greetings } = this.transport;
      const last = greetings.at(-1) ?? { kind: 'not_sent', cause: 'connect_timeout' };
      // A current server that was only unwell refuses the older handshake.
      const isUnwell = (reply: Reply): boolean => reply.kind === 'uncertain' || reply.kind === 'not_sent';
      const failure = greetings.find(isUnwell) ?? last;
      if (failure.kind === 'replied') return { kind: 'refused', cause: 'mcp_handshake' };
      if (failure.kind !== 'uncertain') return failure;
      return { kind: 'not_sent', cause: failure.cause, retryAfterMs: failure.retryAfterMs };
    }
  }

  /** Settles by the request's deadline. */
  async request(method: string, params: Record<string, unknown>, request: TrackedRequest): Promise<Reply> {
    const timeout = request.deadlineMs - performance.now();
    if (timeout <= 0) return { kind: 'not_sent', cause: 'connect_timeout' };
    const ticket = String(++this.#tickets);
    const tracked: TrackedRequest = { reply: undefined, ...request };
    this.transport.tracked.set(ticket, tracked);
    const asked = this.#client
      .request({ method, params }, anyResult, { relatedRequestId: ticket, timeout })
      // The transport's account is the exact one.
      .catch(() => undefined);
    this.#underWay.add(asked);
    await asked;
    this.#underWay.delete(asked);
    this.transport.tracked.delete(ticket);
    return tracked.reply ?? { kind: 'not_sent', cause: 'mcp_session' };
  }

  /** Asks something that changes nothing. The current revision has no `ping`. */
  ping(deadlineMs: number): Promise<Reply> {
    return this.request(
      this.#client.getProtocolEra() === 'modern' ? 'server/discover' : 'ping',
      {},
      { deadlineMs },
    );
  }

  /** Lets the requests that are under way end first. */
  async drain(): Promise<void> {
    await Promise.all(this.#underWay);
    await this.transport.close();
  }
}
