import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from '../telemetry/logger.js';
import { problemOf } from './problem-of.js';
import { Problem, problemMediaType } from './problem.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Further members of this route's problem documents, for clients that expect another shape. */
    problemMembers?: (problem: Problem) => object;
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
    const problem = request.is404 ? noRoute(request) : problemOf(error);
    // The route's pattern is ours; the URL is the caller's.
    const entry = { method: request.method, route: request.routeOptions.url, code: problem.code };
    if (problem.status >= 500 && problem !== error) {
      this.logger.error({ ...entry, err: error }, 'request failed');
    } else {
      this.logger.debug(entry, 'request refused');
    }
    sendProblem(
      http.getResponse<FastifyReply>(),
      problem,
      request.routeOptions.config.problemMembers?.(problem),
    );
  }
}

export function sendProblem(reply: FastifyReply, problem: Problem, members?: object): void {
  void reply
    .code(problem.status)
    .headers({ ...replyHeaders, ...problem.headers })
    .type(problemMediaType)
    .send(problem.document(members));
}

function noRoute({ server, url, method }: FastifyRequest): Problem {
  // `findRoute` returns null for a miss, though its type does not say so.
  const allowed = server.supportedMethods.filter((other) =>
    Boolean(server.findRoute({ method: other, url })),
  );
  if (allowed.length === 0 || allowed.includes(method)) {
    return new Problem(404, 'route_not_found', 'There is no such route. /openapi.json lists them.');
  }
  const allow = allowed.join(', ');
  return new Problem(405, 'method_not_allowed', `This route takes: ${allow}.`, { allow });
}
