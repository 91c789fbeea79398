import { setTimeout as sleep } from 'node:timers/promises';
import type { Program } from '../../../platform/settings/connector-settings.js';
import type { Target } from '../credentials.js';
import type { Failure, Reply, TrackedRequest } from './exact-transport.js';
import { HttpTransport } from './http-transport.js';
import { Session, type Handshake } from './session.js';
import { StdioTransport } from './stdio-transport.js';

/** `npx` and `uvx` may first have to download the server. A call waits only as long as its own time-out. */
const startTimeoutMs = 120_000;
/** A server that is busy with a call may answer late. One that is silent for this long is replaced. */
const pingTimeoutMs = 60_000;
const firstRestartDelayMs = 250;
const maxRestartDelayMs = 30_000;

/** `output` is given only if the process ended before any call was sent to it, so it holds no argument. */
export type EndListener = (ending: string, output?: string) => void;

/** An MCP server, with a session that is kept open, and replaced when it is lost. */
export class McpServer {
  #session: Session | undefined;
  #opening: Promise<Session | Failure> | undefined;
  /** Every session that is not closed yet. */
  readonly #sessions = new Set<Session>();
  #isPinging = false;
  #isClosed = false;
  /** The processes that have been started since a request was last answered. */
  #starts = 0;
  #nextStartAtMs = 0;

  /** Over HTTP, `place` is replaced at each call, since a token expires. */
  constructor(
    public place: Program | Target,
    private readonly onEnded?: EndListener,
  ) {}

  /** Starts a process ahead of the first call. */
  start(): void {
    void this.#open();
  }

  /** Never rejects, and settles by the request's deadline. */
  async request(method: string, params: Record<string, unknown>, request: TrackedRequest): Promise<Reply> {
    const reply = await this.#attempt(method, params, request);
    return wasLost(reply) ? this.#attempt(method, params, request) : reply;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#session = undefined;
    await Promise.all([...this.#sessions].map(({ transport }) => transport.close()));
  }

  async #attempt(method: string, params: Record<string, unknown>, request: TrackedRequest): Promise<Reply> {
    const session = this.#session ?? (await this.#openBy(request.deadlineMs));
    if (!(session instanceof Session)) return session;
    if (session.transport instanceof HttpTransport && 'url' in this.place)
      session.transport.target = this.place;
    const reply = await session.request(method, params, request);
    if (reply.kind === 'replied') this.#starts = this.#nextStartAtMs = 0;
    const isForgotten = await wasForgotten(session, reply, request.deadlineMs);
    if (isForgotten || wasLost(reply)) this.#retire(session);
    else if (!isHealthy(reply)) void this.#checkOn(session);
    return isForgotten ? { kind: 'not_sent', cause: 'mcp_session' } : reply;
  }

  async #openBy(deadlineMs: number): Promise<Session | Failure> {
    const waitMs = this.#opening ? 0 : this.#nextStartAtMs - performance.now();
    // Half of the time is left for the call.
    if (waitMs > 0 && waitMs > (deadlineMs - performance.now()) / 2)
      return { kind: 'not_sent', cause: 'process', retryAfterMs: waitMs };
    if (waitMs > 0) await sleep(waitMs);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<Failure>((resolve) => {
      timer = setTimeout(resolve, deadlineMs - performance.now(), {
        kind: 'not_sent',
        cause: 'connect_timeout',
      });
    });
    const opened = await Promise.race([this.#session ?? this.#open(), late]);
    clearTimeout(timer);
    return opened;
  }

  #open(): Promise<Session | Failure> {
    return (this.#opening ??= this.#connect().finally(() => (this.#opening = undefined)));
  }

  async #connect(): Promise<Session | Failure> {
    if ('url' in this.place) return this.#greet('auto');
    // Some servers exit at a request that comes before `initialize`, so over stdio that goes first.
    const first = await this.#greet('legacy');
    const opened = first instanceof Session || first.kind !== 'refused' ? first : await this.#greet('auto');
    const delayMs = this.#starts > 0 ? firstRestartDelayMs * 2 ** (this.#starts - 1) : 0;
    this.#starts++;
    this.#nextStartAtMs = performance.now() + Math.min(delayMs, maxRestartDelayMs);
    return opened instanceof Session || opened.kind === 'refused'
      ? opened
      : { kind: 'not_sent', cause: 'process' };
  }

  async #greet(handshake: Handshake): Promise<Session | Failure> {
    if (this.#isClosed) return { kind: 'not_sent', cause: 'connect' };
    const { place } = this;
    const transport = 'url' in place ? new HttpTransport(place) : new StdioTransport(place);
    const session = new Session(transport, handshake);
    this.#sessions.add(session);
    const failure = await session.open(
      'url' in place ? place.deadlineMs - performance.now() : startTimeoutMs,
    );
    if (failure) this.#sessions.delete(session);
    else this.#session = session;
    if (transport instanceof StdioTransport) {
      void transport.ended.then((ending) => {
        const wasExpected = this.#isClosed || failure?.kind === 'refused';
        if (!wasExpected) this.onEnded?.(ending, failure && transport.errorOutput);
        this.#retire(session);
      });
    }
    return failure ?? session;
  }

  /** The server may hang, or have been replaced by one that knows neither the session nor its revision. */
  async #checkOn(session: Session): Promise<void> {
    if (this.#isPinging) return;
    this.#isPinging = true;
    const reply = await session.ping(performance.now() + pingTimeoutMs);
    this.#isPinging = false;
    if (!isHealthy(reply) && reply.status !== 429) this.#retire(session);
  }

  #retire(session: Session): void {
    if (this.#session !== session) return;
    this.#session = undefined;
    void session.drain().then(() => this.#sessions.delete(session));
  }
}

/** The request was not sent, and needs a new session. */
function wasLost(reply: Reply): boolean {
  return (
    reply.kind === 'not_sent' &&
    reply.retryAfterMs === undefined &&
    ['mcp_session', 'process'].includes(reply.cause)
  );
}

function isHealthy({ kind, status = 200 }: Reply): boolean {
  return kind === 'replied' && status < 300;
}

/**
 * Many servers answer 400, and not 404, for a session that they do not know. Such an error names no
 * request, and a ping gets the same.
 */
async function wasForgotten(session: Session, reply: Reply, deadlineMs: number): Promise<boolean> {
  const isStray = (each: Reply): boolean =>
    each.status === 400 && (each.kind === 'refused' || (each.kind === 'replied' && !each.message.id));
  const hasSession = session.transport instanceof HttpTransport && session.transport.sessionId !== undefined;
  return hasSession && isStray(reply) && isStray(await session.ping(deadlineMs));
}
