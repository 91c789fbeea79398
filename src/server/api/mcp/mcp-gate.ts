import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { sendProblem } from '../../platform/http/problem-filter.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { Configuration } from '../../platform/configuration.js';
import { mcpPath, metadataPath, PublicAddress } from './public-address.js';

const preflightHeaders = {
  'access-control-allow-methods': 'GET, POST',
  'access-control-allow-headers':
    'authorization, content-type, idempotency-key, mcp-method, mcp-name, mcp-protocol-version, traceparent, tracestate',
};

/** What MCP asks of HTTP around the token check: the Origin rule before it, and the challenge after it. */
@Injectable()
export class McpGate {
  /** The hooks are added here so that they precede the access guard's, which it adds once modules start. */
  constructor(
    private readonly configuration: Configuration,
    private readonly address: PublicAddress,
    host: HttpAdapterHost<FastifyAdapter>,
  ) {
    const fastify = host.httpAdapter.getInstance();
    fastify.addHook('onRequest', (request, reply, done) => {
      const { origin } = request.headers;
      if (origin === undefined || !isMcpRoute(request)) done();
      else if (!this.#allows(origin)) sendProblem(reply, forbidden());
      else {
        void reply.headers({
          'access-control-allow-origin': origin,
          'access-control-expose-headers': 'www-authenticate',
          vary: 'origin',
        });
        if (request.method === 'OPTIONS') void reply.code(204).headers(preflightHeaders).send();
        else done();
      }
    });
    fastify.addHook('onSend', (request, reply, _payload, done) => {
      if (reply.statusCode === 401 && request.routeOptions.url === mcpPath) this.#challenge(reply);
      done();
    });
  }

  #allows(origin: string): boolean {
    return origin === this.address.origin || (this.configuration.settings.mcpOrigins ?? []).includes(origin);
  }

  #challenge(reply: FastifyReply): void {
    const error = String(reply.getHeader('www-authenticate')).slice('Bearer '.length);
    const metadata = `Bearer resource_metadata="${this.address.origin}${metadataPath}${mcpPath}"`;
    const scopes = this.configuration.settings.mcpOAuth?.scopes;
    const parts = [metadata, scopes && `scope="${scopes.join(' ')}"`, error];
    void reply.header('www-authenticate', parts.filter(Boolean).join(', '));
  }
}

/** A preflight matches no route, so it is known by its URL. */
function isMcpRoute({ routeOptions, url }: FastifyRequest): boolean {
  return [mcpPath, metadataPath, metadataPath + mcpPath].includes(routeOptions.url ?? url);
}

function forbidden(): ServiceError {
  return new ServiceError('origin_not_allowed', 'This Origin is not listed in COUNTERSIGN_MCP_ORIGINS.');
}
