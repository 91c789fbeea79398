import type { FastifyInstance, FastifyRequest } from 'fastify';
import { CountersignError } from '../error.js';
import type { Json } from '../json/json.js';
import { parseJson } from '../json/parse.js';
import { Problem } from './problem.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** A route that needs no body. Many clients send a JSON content type all the same. */
    optionalBody?: boolean;
  }
}

const jsonMediaTypes = ['application/json', /^application\/[^;\s]+\+json\s*(;|$)/];
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Makes `parseJson` the only way in, so no route can see a rounded number or a duplicate key. */
export function acceptOnlyJson(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  for (const mediaType of jsonMediaTypes) {
    fastify.addContentTypeParser<Buffer>(mediaType, { parseAs: 'buffer' }, (request, bytes, done) => {
      // Queues and quotas go by this header, which a chunked request lacks.
      request.headers['content-length'] ??= String(bytes.length);
      let body: Json | undefined;
      try {
        const isAbsent = bytes.length === 0 && request.routeOptions.config.optionalBody;
        body = isAbsent ? undefined : parseJson(textOf(request, bytes));
      } catch (error) {
        done(bodyProblem(error as Error));
        return;
      }
      done(null, body);
    });
  }
}

function textOf(request: FastifyRequest, bytes: Buffer): string {
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Problem(415, 'unsupported_media_type', 'Send the body without a Content-Encoding.');
  }
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Problem(400, 'invalid_json', 'The body must be UTF-8.');
  }
}

function bodyProblem(error: Error): Error {
  if (error instanceof Problem || !(error instanceof CountersignError)) return error;
  return new Problem(400, error.code, error.message);
}
