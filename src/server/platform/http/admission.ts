import type { IncomingMessage, ServerResponse } from 'node:http';
import { Stream } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import type { WorkClock } from '../../../store/work-clock.js';
import type { Connections } from './connections.js';
import { bodyLimitOf } from './json-body.js';
import { sendTimeoutMs } from '../limits.js';
import type { Quotas } from '../quotas/quotas.js';
import { fixedRequestBytes, maxWaitMs, smallAnswerBytes, type Ticket } from '../quotas/ticket.js';
import type { TimeShare } from '../quotas/time-share.js';
import { discardBody, waitForShare } from './pacing.js';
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
    /** False for one that is answered before it is admitted. */
    hasBegun: boolean;
  }
  interface FastifyInstance {
    /** Calls `send` once the share of the request's caller allows. */
    refuseInTurn(request: FastifyRequest, reply: FastifyReply, send: () => void): void;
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

const probePaths = ['/healthz', '/readyz'];
/** Less than a probe's usual time-out. */
const maxProbeWaitMs = 500;
/** What a refusal costs before it is known whose it is: reading its headers, and checking a signature on another thread. */
const refusalMs = 0.2;
/** What it costs to accept a connection and to close it, which both happen outside any request. */
export const connectionMs = 0.25;
/** What a byte of a long head or answer costs outside the service's own code: in Node's parser, and in the kernel. */
const msPerByte = 0.000005;

interface Parts {
  readonly quotas: Quotas;
  readonly connections: Connections;
  readonly clock: WorkClock;
}

/** Puts every route behind the quotas: after its token is checked, and before its body is read. */
export function admitRequests(fastify: FastifyInstance, { quotas, connections, clock }: Parts): void {
  fastify.server.prependListener('request', () => {
    clock.enterUnclaimed();
  });
  fastify.decorateRequest('hasBegun', false);

  fastify.addHook('preParsing', (request, reply, _payload, done) => {
    const { identity, headers, raw, method } = request;
    if (raw.socket.destroyed) throw malformedRequest;
    const isRead = method === 'GET' || method === 'HEAD';
    // Probes and the console's files must outlast any flood, so they are never refused. Their connections bound them.
    if (!identity && isRead) {
      request.hasBegun = true;
      const share = shareOf(request);
      if (!share.mustWait(claim(share, raw))) done();
      else {
        waitForShare(share, reply.raw, share === quotas.probes ? maxProbeWaitMs : maxWaitMs, () => {
          if (!raw.socket.destroyed) done();
        });
      }
      return;
    }
    const account = quotas.accountOf(identity ?? raw.socket.remoteAddress ?? '');
    const nowMs = claim(account.time, raw);
    const { config } = request.routeOptions;
    const declaredBytes = Number(headers['content-length'] ?? 0);
    // A body past the limit is refused unread.
    const bytes = headBytes(request) + (declaredBytes > bodyLimitOf(config) ? 0 : declaredBytes);
    const ticket = quotas.admit(account, config.places ?? 1, bytes);
    request.ticket = ticket;
    request.hasBegun = true;
    if (identity) connections.keep(reply.raw);
    // A long poll would spend its turn waiting.
    const needsTurn = isRead && !isLongPoll(request);
    if (!account.time.mustWait(nowMs)) begin(ticket, needsTurn, raw, done);
    else {
      waitForShare(account.time, reply.raw, maxWaitMs, (gaveUp) => {
        quotas.paced(account, performance.now() - nowMs);
        // Making an error for a client that has gone would let a flood of them take time while in debt.
        if (raw.socket.destroyed) ticket.release();
        else if (gaveUp) done(quotas.outOfTime(account));
        else begin(ticket, needsTurn, raw, done);
      });
    }
  });

  // A handler goes on, and holds its memory, after its client has gone. So a ticket lasts at least until here.
  fastify.addHook('onSend', (request, reply, payload, done) => {
    const { ticket, identity, raw } = request;
    request.ticket = undefined;
    if (!request.hasBegun) {
      refuseInTurn(request, reply, done);
      return;
    }
    if (raw.socket.destroyed) {
      ticket?.release();
      done();
      return;
    }
    const bytes = sizeOf(payload);
    if (!identity || bytes > smallAnswerBytes) closeIfStalled(reply.raw);
    if (bytes > smallAnswerBytes && !(payload instanceof Stream))
      shareOf(request).charge(bytes * msPerByte, performance.now());
    if (raw.readableFlowing === null) discardBody(raw, shareOf(request));
    if (!ticket) {
      done();
      return;
    }
    ticket.answered();
    reply.raw.once('close', () => {
      ticket.release();
    });
    // A stream goes on whenever its client has taken what was sent.
    if (payload instanceof Stream) reply.raw.prependListener('drain', () => clock.enter(ticket.account.time));
    done(null, ticket.holdAnswer(bytes) ? payload : dropAnswer(reply));
  });

  /** A refusal that came at once would let a flood of them take all the time. */
  function refuseInTurn(request: FastifyRequest, reply: FastifyReply, send: () => void): void {
    request.hasBegun = true;
    const share = shareOf(request);
    const nowMs = claim(share, request.raw);
    share.charge(refusalMs + headBytes(request) * msPerByte, nowMs);
    const refuse = (): void => {
      closeIfStalled(reply.raw);
      discardBody(request.raw, share);
      send();
    };
    if (request.raw.socket.destroyed) send();
    else if (share.mustWait(nowMs)) waitForShare(share, reply.raw, maxWaitMs, refuse);
    else refuse();
  }
  fastify.decorate('refuseInTurn', refuseInTurn);

  /** Charges for what a request has cost before it was known whose it is, its new connection included. Returns the time. */
  function claim(share: TimeShare, { socket }: IncomingMessage): number {
    const nowMs = clock.claim(share);
    if (connections.takeBill(socket)) share.charge(connectionMs, nowMs);
    return nowMs;
  }

  function shareOf({ identity, routeOptions }: FastifyRequest): TimeShare {
    if (identity) return quotas.accountOf(identity).time;
    return probePaths.includes(routeOptions.url ?? '') ? quotas.probes : quotas.strangers;
  }
}

function begin(
  ticket: Ticket,
  needsTurn: boolean,
  { socket }: IncomingMessage,
  done: (error?: Error | null) => void,
): void {
  const turn = needsTurn ? ticket.takeTurn() : undefined;
  if (!turn) done();
  else {
    turn.then(() => {
      done(socket.destroyed ? malformedRequest : null);
    }, done);
  }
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
