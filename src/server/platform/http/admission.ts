import type { ServerResponse } from 'node:http';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import type { Connections } from './connections.js';
import { bodyLimitOf } from './json-body.js';
import { sendTimeoutMs } from '../limits.js';
import type { Quotas } from '../quotas/quotas.js';
import { fixedRequestBytes, smallAnswerBytes, type Ticket } from '../quotas/ticket.js';
import { unavailable } from '../errors/service-error.js';
import { malformedRequest } from './transport-errors.js';
import { problemMediaType, problemOf } from './problem.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** How many requests in flight a request to this route counts as. Default: 1. */
    places?: number;
  }
  interface FastifyRequest {
    identity?: Identity;
    /** Absent only from a request with neither a token nor a body. */
    ticket?: Ticket;
  }
}

/** A streamed answer holds one page of rows at a time. */
const streamBytes = 2 * 1024 * 1024;

const answerDropped = problemOf(
  unavailable(
    'answer_dropped',
    'The request was carried out, but its answer was dropped: too many earlier answers are waiting to be ' +
      'received. A read can be repeated, and so can a proposal with the same Idempotency-Key.',
  ),
);

/** Puts every route behind the quotas: after its token is checked, and before its body is read. */
export function admitRequests(fastify: FastifyInstance, quotas: Quotas, connections: Connections): void {
  fastify.addHook('preParsing', (request, reply, _payload, done) => {
    const { identity, headers, raw, method } = request;
    if (raw.socket.destroyed) throw malformedRequest;
    const isRead = method === 'GET' || method === 'HEAD';
    // Probes and the console's files must outlast any flood. Their connections bound them.
    if (!identity && isRead) {
      done();
      return;
    }
    const { config } = request.routeOptions;
    const declaredBytes = Number(headers['content-length'] ?? 0);
    // A body past the limit is refused unread.
    const bytes = headBytes(request) + (declaredBytes > bodyLimitOf(config) ? 0 : declaredBytes);
    const ticket = quotas.admit(identity ?? raw.socket.remoteAddress ?? '', config.places ?? 1, bytes);
    request.ticket = ticket;
    if (identity) connections.keep(reply.raw);
    // A long poll would spend its turn waiting.
    const turn = isRead && !isLongPoll(request) ? ticket.takeTurn() : undefined;
    if (!turn) done();
    else {
      turn.then(() => {
        done(raw.socket.destroyed ? malformedRequest : null);
      }, done);
    }
  });

  // A handler goes on, and holds its memory, after its client has gone. So a ticket lasts at least until here.
  fastify.addHook('onSend', (request, reply, payload, done) => {
    const { ticket, identity, raw } = request;
    request.ticket = undefined;
    if (raw.socket.destroyed) {
      ticket?.release();
      done();
      return;
    }
    const bytes = sizeOf(payload);
    if (!identity || bytes > smallAnswerBytes) closeIfStalled(reply.raw);
    if (!ticket) {
      done();
      return;
    }
    reply.raw.once('close', () => {
      ticket.release();
    });
    done(null, ticket.holdAnswer(bytes) ? payload : dropAnswer(reply));
  });
}

/** What the URL and headers take beyond those of an ordinary request. */
function headBytes({ raw, url }: FastifyRequest): number {
  let bytes = url.length;
  for (const text of raw.rawHeaders) bytes += text.length;
  return Math.max(0, bytes - fixedRequestBytes / 2);
}

function isLongPoll({ query, routeOptions }: FastifyRequest): boolean {
  return routeOptions.url === '/v1/proposals/:id' && 'wait' in (query as object);
}

function closeIfStalled(response: ServerResponse): void {
  // The next request on this connection may be a long poll. Node sets its keep-alive time-out after this.
  response.setTimeout(sendTimeoutMs).prependOnceListener('finish', () => response.req.socket.setTimeout(0));
}

function sizeOf(payload: unknown): number {
  if (typeof payload === 'string' || Buffer.isBuffer(payload)) return payload.length;
  return payload ? streamBytes : 0;
}

function dropAnswer(reply: FastifyReply): string {
  void reply
    .code(answerDropped.status)
    .headers(answerDropped.headers)
    .removeHeader('content-disposition')
    .type(problemMediaType);
  return answerDropped.body;
}
