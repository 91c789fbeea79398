import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from '../telemetry/logger.js';
import { ServiceError } from '../errors/service-error.js';
import { requestError } from './transport-errors.js';
import { problemMediaType, problemOf, statusOf } from './problem.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Further members of this route's problem documents, for clients that expect another shape. */
    problemMembers?: (problem: ServiceError) => object;
  }
}

export const replyHeaders = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
/** The one exception to `no-store`, for a public file whose name holds a hash of its content. */
export const cacheForever = 'public, max-age=31536000, immutable';

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    const request = http.getRequest<FastifyRequest>();
    const reply = http.getResponse<FastifyReply>();
    const problem = request.is404 ? noRoute(request, reply) : requestError(error);
    // The route's pattern is ours; the URL is the caller's.
    const entry = { method: request.method, route: request.routeOptions.url, code: problem.code };
    if (statusOf(problem) >= 500 && problem !== error) {
      this.logger.error({ ...entry, err: error }, 'request failed');
    } else {
      this.logger.debug(entry, 'request refused');
    }
    sendProblem(reply, problem, request.routeOptions.config.problemMembers?.(problem));
  }
}

export function sendProblem(reply: FastifyReply, error: ServiceError, members?: object): void {
  const { status, headers, body } = problemOf(error, members);
  void reply
    .code(status)
    .headers({ ...replyHeaders, ...headers })
    .type(problemMediaType)
    .send(body);
}

function noRoute({ server, url, method }: FastifyRequest, reply: FastifyReply): ServiceError {
  // `findRoute` returns null for a miss, though its type does not say so.
  const allowed = server.supportedMethods.filter((other) =>
    Boolean(server.findRoute({ method: other, url })),
  );
  if (allowed.length === 0 || allowed.includes(method)) {
    return new ServiceError('route_not_found', 'There is no such route. /openapi.json lists them.');
  }
  const allow = allowed.join(', ');
  void reply.header('allow', allow);
  return new ServiceError('method_not_allowed', `This route takes: ${allow}.`);
}
