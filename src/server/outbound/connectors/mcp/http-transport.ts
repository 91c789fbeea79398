import { setTimeout as sleep } from 'node:timers/promises';
import { PROTOCOL_VERSION_META_KEY, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { isJsonObject, type JsonObject } from '../../../../core/values/json.js';
import { stringifyJson } from '../../../../core/values/stringify.js';
import { failureOf, readJson } from '../classify.js';
import type { Target } from '../credentials.js';
import type { Answered, Exchange, OutboundRequest } from '../egress.js';
import { ExactTransport, idOf, type Failure, type Reply, type TrackedRequest } from './exact-transport.js';

const sessionEndTimeoutMs = 1000;
const minNoticeTimeoutMs = 1000;
const defaultResumeDelayMs = 250;
/** In a row, with no new event. */
const maxFruitlessResumptions = 3;
/** These refuse a request by its credentials or its envelope, before any server reads what it asks for. */
const turnedAway = [301, 307, 308, 401, 403, 405, 406, 413, 415];

type Headers = Target['headers'];

/** What has come of one request so far, on its own stream and on those that resume it. */
interface Progress {
  readonly id: string;
  readonly deadlineMs: number;
  response?: JsonObject;
  /** An error that names no request, or another. */
  strayError?: JsonObject;
  lastEventId?: string;
  resumeDelayMs: number;
}

/** Streamable HTTP, through the egress rules. */
export class HttpTransport extends ExactTransport {
  readonly hasPerRequestStream = true;
  sessionId: string | undefined;
  #revision: string | undefined;

  /** `target` is replaced at each call, since a token expires. */
  constructor(public target: Target) {
    super();
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  setProtocolVersion(revision: string): void {
    this.#revision = revision;
  }

  /** Lets the server forget the session. */
  async close(): Promise<void> {
    const headers = this.#headers();
    const hadSession = this.sessionId !== undefined;
    this.sessionId = undefined;
    this.onclose?.();
    const { egress, url } = this.target;
    if (hadSession) await egress.request({ url, method: 'DELETE', headers, timeoutMs: sessionEndTimeoutMs });
  }

  protected async notify(message: JSONRPCMessage): Promise<Failure | undefined> {
    const { egress, url, deadlineMs } = this.target;
    const timeoutMs = Math.max(minNoticeTimeoutMs, deadlineMs - performance.now());
    const answer = await egress.request({ url, ...this.#post(message), timeoutMs });
    return answer.kind === 'answered' ? failureOf(answer) : answer;
  }

  protected async request(
    message: JSONRPCMessage & { id: string | number },
    tracked?: TrackedRequest,
  ): Promise<Reply> {
    const { deadlineMs } = tracked ?? this.target;
    const progress: Progress = { id: String(message.id), deadlineMs, resumeDelayMs: defaultResumeDelayMs };
    const hadSession = this.sessionId !== undefined;
    const answer = await this.#read(this.#post(message, tracked?.headers), progress);
    if (answer.kind !== 'answered') return answer;
    const { status, interrupted } = answer;
    if ('method' in message && message.method === 'initialize' && status < 300)
      this.sessionId = answer.headers['mcp-session-id'];
    if (status < 300 && interrupted !== 'too_large') await this.#resume(progress);
    // Servers also give an error status to what a tool threw, so a response to a call outranks its status.
    if (progress.response && (tracked ?? status < 300))
      return { kind: 'replied', status, message: progress.response };

    if (status === 404 && hadSession) return { kind: 'not_sent', cause: 'mcp_session' };
    const failure = failureOf(answer);
    // The status comes before the tool runs, so here a 2xx alone says nothing.
    if (!failure) return { kind: 'uncertain', status, cause: interrupted ?? 'unreadable' };
    if (!tracked || failure.kind !== 'refused' || turnedAway.includes(status)) return failure;
    if (interrupted) return { kind: 'uncertain', status, cause: interrupted };
    return progress.strayError ? { kind: 'replied', status, message: progress.strayError } : failure;
  }

  /** Asks for the rest of a stream that ended early. The request itself is never sent again. */
  async #resume(progress: Progress): Promise<void> {
    for (let fruitless = 0; fruitless < maxFruitlessResumptions;) {
      const { response, lastEventId, resumeDelayMs, deadlineMs } = progress;
      if (response || !lastEventId || performance.now() + resumeDelayMs >= deadlineMs) return;
      await sleep(resumeDelayMs);
      const headers = { ...this.#headers(), accept: 'text/event-stream', 'last-event-id': lastEventId };
      const answer = await this.#read({ method: 'GET', headers }, progress);
      if (answer.kind === 'answered' && answer.interrupted === 'too_large') return;
      const isOpen = answer.kind === 'answered' && answer.status === 200;
      fruitless = isOpen || progress.lastEventId !== lastEventId ? 0 : fruitless + 1;
    }
  }

  /** Settles once the response has come, although a server may keep its stream open. */
  #read(
    request: Pick<OutboundRequest, 'method' | 'headers' | 'body'>,
    progress: Progress,
  ): Promise<Exchange> {
    const take = (text: Buffer | string): void => {
      const response = this.receive(readJson(text));
      if (response && idOf(response) === progress.id) progress.response ??= response;
      else if (isJsonObject(response?.error)) progress.strayError = response;
    };
    const decoder = new TextDecoder();
    const events = createParser({
      onEvent({ id, data }) {
        progress.lastEventId = id ?? progress.lastEventId;
        take(data);
      },
      onRetry: (delayMs) => (progress.resumeDelayMs = Math.max(delayMs, 10)),
    });
    const { egress, url } = this.target;
    return new Promise((resolve, reject) => {
      const onChunk: OutboundRequest['onChunk'] = (head, chunk) => {
        if (!isStream(head)) return;
        events.feed(decoder.decode(chunk, { stream: true }));
        if (progress.response) resolve({ kind: 'answered', ...head, body: Buffer.alloc(0) });
      };
      egress
        .request({ ...request, url, timeoutMs: progress.deadlineMs - performance.now(), onChunk })
        .then((answer) => {
          if (answer.kind === 'answered' && !isStream(answer)) take(answer.body);
          resolve(answer);
        })
        .catch(reject);
    });
  }

  #post(message: JSONRPCMessage, own?: Headers): Pick<OutboundRequest, 'method' | 'headers' | 'body'> {
    const { method, params } = 'method' in message ? message : { method: undefined, params: undefined };
    const revision = params?._meta?.[PROTOCOL_VERSION_META_KEY];
    const headers = {
      ...this.#headers(),
      ...own,
      ...(typeof revision === 'string' && { 'mcp-protocol-version': revision }),
      ...(method && { 'mcp-method': method }),
      ...(typeof params?.name === 'string' && { 'mcp-name': headerText(params.name) }),
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
    return { method: 'POST', headers, body: stringifyJson(message) };
  }

  #headers(): Headers {
    return {
      ...this.target.headers,
      ...(this.#revision && { 'mcp-protocol-version': this.#revision }),
      ...(this.sessionId && { 'mcp-session-id': this.sessionId }),
    };
  }
}

function isStream({ headers }: Pick<Answered, 'headers'>): boolean {
  return headers['content-type']?.toLowerCase().startsWith('text/event-stream') ?? false;
}

function headerText(name: string): string {
  return /^[\w./-]+$/.test(name) ? name : `=?base64?${Buffer.from(name).toString('base64')}?=`;
}
