import { HttpException } from '@nestjs/common';
import { isDatabaseOutage } from './database-outage.js';
import { maxBodyBytes, maxHeaderBytes, maxPathParameterCharacters, retryAfterSeconds } from './limits.js';
import { Problem } from './problem.js';

const unsupportedMediaType = new Problem(
  415,
  'unsupported_media_type',
  'Send the body as JSON, with "Content-Type: application/json".',
);

export const malformedRequest = new Problem(400, 'malformed_request', 'The request is not well-formed HTTP.');

export const bodyTooLarge = new Problem(
  413,
  'body_too_large',
  `The body may have at most ${String(maxBodyBytes)} bytes, or when publishing, a contract of the largest size.`,
);

/** Fastify's and Node's own messages quote the request, so each is replaced. */
const problemsByCode = new Map<unknown, Problem>([
  ['FST_ERR_CTP_INVALID_MEDIA_TYPE', unsupportedMediaType],
  ['FST_ERR_BAD_URL', new Problem(400, 'invalid_url', 'The path must be percent-encoded UTF-8.')],
  [
    'FST_ERR_MAX_PARAM_LENGTH',
    new Problem(
      414,
      'path_too_long',
      `A part of the path may have at most ${String(maxPathParameterCharacters)} characters.`,
    ),
  ],
  [
    'HPE_HEADER_OVERFLOW',
    new Problem(
      431,
      'headers_too_large',
      `The URL and headers together may have at most ${String(maxHeaderBytes)} bytes.`,
    ),
  ],
  ['ERR_HTTP_REQUEST_TIMEOUT', new Problem(408, 'request_timeout', 'The request did not arrive in time.')],
]);

export function transportProblem(error: unknown): Problem | undefined {
  return error instanceof Error && 'code' in error ? problemsByCode.get(error.code) : undefined;
}

export function unavailable(code: string, detail: string): Problem {
  return new Problem(503, code, detail, { 'retry-after': String(retryAfterSeconds) });
}

export function databaseUnavailable(): Problem {
  return unavailable('database_unavailable', 'The database is not answering. Try again shortly.');
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  // Nest wraps the client errors that Fastify raises.
  if (error instanceof HttpException && error.getStatus() < 500) {
    if (error.getStatus() === 403) return new Problem(403, 'forbidden', 'This token may not use this route.');
    return transportProblem(error.cause) ?? malformedRequest;
  }
  if (isDatabaseOutage(error)) return databaseUnavailable();
  return new Problem(500, 'internal_error', 'The service failed to answer. Its log says where.');
}
