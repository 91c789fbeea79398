import type { Socket } from 'node:net';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Lifecycle } from '../lifecycle.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { acceptOnlyJson } from './json-body.js';
import * as limits from '../limits.js';
import { cacheForever, replyHeaders, sendProblem } from './problem-filter.js';
import { malformedRequest, transportError } from './transport-errors.js';
import { problemMediaType, problemOf } from './problem.js';

export function createAdapter(lifecycle: Lifecycle): FastifyAdapter {
  const adapter = new FastifyAdapter({
    // There is no Nest middleware, so no request need pay for its engine.
    skipMiddie: true,
    requestTimeout: limits.requestTimeoutMs,
    keepAliveTimeout: limits.keepAliveTimeoutMs,
    // A request that reaches a closing server is still answered: the writer outlives the listener.
    return503OnClosing: false,
    // The router counts UTF-16 units after decoding, and a character may take two.
    routerOptions: { maxParamLength: 2 * limits.maxPathParameterCharacters },
    http: {
      // Checked below instead: Node's own refusals would escape the bound on pipelining.
      requireHostHeader: false,
      maxHeaderSize: limits.maxHeaderBytes,
      headersTimeout: limits.headersTimeoutMs,
      connectionsCheckingInterval: limits.timeoutCheckIntervalMs,
    },
    frameworkErrors: (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => {
      // No hook runs for these.
      fastify.refuseInTurn(request, reply, () => {
        sendProblem(reply, transportError(error) ?? malformedRequest);
      });
    },
    clientErrorHandler: refuseConnection,
  });
  const fastify = adapter.getInstance();
  acceptOnlyJson(fastify);
  fastify.addHook('onRequest', ({ raw }, _reply, done) => {
    done(raw.headers.host === undefined && raw.httpVersion === '1.1' ? malformedRequest : undefined);
  });
  fastify.setReplySerializer((payload) => stringifyJson(payload));
  fastify.addHook('onSend', (_request, reply, _payload, done) => {
    const isImmutable = reply.getHeader('cache-control') === cacheForever;
    void reply.headers(isImmutable ? { ...replyHeaders, 'cache-control': cacheForever } : replyHeaders);
    if (lifecycle.stopping) void reply.header('connection', 'close');
    done();
  });
  return adapter;
}

/** Node could not read a request, so there is no reply object, only the socket. */
function refuseConnection(error: Error, socket: Socket): void {
  if (socket.writable) {
    const { status, title, body } = problemOf(transportError(error) ?? malformedRequest);
    const headers = Object.entries({
      ...replyHeaders,
      'content-type': problemMediaType,
      'content-length': String(Buffer.byteLength(body)),
      connection: 'close',
    }).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 ${String(status)} ${title}\r\n${headers.join('')}\r\n${body}`);
  }
  socket.destroy();
}
