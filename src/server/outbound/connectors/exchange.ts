import { errors, type Dispatcher } from 'undici';

export const maxAnswerBytes = 1024 * 1024;

export interface OutboundRequest {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** For all of it, from looking up the name to the answer's last byte. */
  readonly timeoutMs: number;
  /** Ends it early, as if the time were up. */
  readonly signal?: AbortSignal;
  /** Sees the body as it arrives, up to the cap. */
  readonly onChunk?: (head: Pick<Answered, 'status' | 'headers'>, chunk: Buffer) => void;
}

type Interruption = 'timeout' | 'connection_lost' | 'too_large';

export interface Answered {
  readonly kind: 'answered';
  readonly status: number;
  /** By lower-case name. Like `body`, they are the other side's text and may echo a secret. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Buffer;
  /** Why `body` is only the start of what was sent. */
  readonly interrupted?: Interruption;
}

export type Exchange =
  | Answered
  | { readonly kind: 'refused'; readonly cause: 'egress' | 'address' | 'invalid_request' }
  /** No byte of the request was written. */
  | { readonly kind: 'not_sent'; readonly cause: 'dns' | 'tls' | 'connect' | 'connect_timeout' }
  | { readonly kind: 'uncertain'; readonly cause: Interruption };

export class AddressRefused extends Error {}

/** One request. It uses undici's lowest interface, since only that tells whether writing has begun. */
export function exchange(dispatcher: Dispatcher, request: OutboundRequest): Promise<Exchange> {
  const { url, method, headers, body, timeoutMs, signal, onChunk } = request;
  return new Promise((resolve) => {
    let writing: Dispatcher.DispatchController | undefined;
    let head: Pick<Answered, 'status' | 'headers'> | undefined;
    let settled = false;
    const chunks: Buffer[] = [];
    let bytes = 0;

    const timer = setTimeout(giveUp, timeoutMs);
    signal?.addEventListener('abort', giveUp);
    if (signal?.aborted || timeoutMs <= 0) giveUp();

    function giveUp(): void {
      if (writing) interrupt('timeout');
      else settle({ kind: 'not_sent', cause: 'connect_timeout' });
    }

    function settle(outcome: Exchange): void {
      settled = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(outcome);
    }

    function interrupt(cause: Interruption): void {
      if (settled) return;
      settle(
        head
          ? { kind: 'answered', ...head, body: Buffer.concat(chunks), interrupted: cause }
          : { kind: 'uncertain', cause },
      );
      writing?.abort(new errors.RequestAbortedError());
    }

    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers, body, idempotent: false },
      {
        onRequestStart(controller) {
          // A connection that comes up late must not carry what was reported as not sent.
          if (settled) controller.abort(new errors.RequestAbortedError());
          else writing = controller;
        },
        onResponseStart(_controller, status, received) {
          const joined = Object.entries(received).map(([name, value]) => [name, String(value)] as const);
          if (status >= 200) head = { status, headers: Object.fromEntries(joined) };
        },
        onResponseData(_controller, chunk) {
          bytes += chunk.length;
          if (bytes > maxAnswerBytes) {
            interrupt('too_large');
            return;
          }
          chunks.push(chunk);
          if (head) onChunk?.(head, chunk);
        },
        onResponseEnd() {
          if (head) settle({ kind: 'answered', ...head, body: Buffer.concat(chunks) });
          else interrupt('connection_lost');
        },
        onResponseError(_controller, error) {
          if (writing) interrupt('connection_lost');
          else settle(failureBeforeWriting(error));
        },
      },
    );
  });
}

function failureBeforeWriting(error: NodeJS.ErrnoException): Exchange {
  if (error instanceof AddressRefused) return { kind: 'refused', cause: 'address' };
  if (error instanceof errors.InvalidArgumentError || error instanceof errors.NotSupportedError)
    return { kind: 'refused', cause: 'invalid_request' };
  if (error instanceof errors.ConnectTimeoutError) return { kind: 'not_sent', cause: 'connect_timeout' };
  if (error.syscall === 'getaddrinfo') return { kind: 'not_sent', cause: 'dns' };
  return { kind: 'not_sent', cause: /CERT|SSL|TLS|SIGNATURE/.test(error.code ?? '') ? 'tls' : 'connect' };
}
