import { HttpException } from '@nestjs/common';
import { maxBodyBytes, maxHeaderBytes, maxPathParameterCharacters } from '../limits.js';
import { ServiceError, toServiceError } from '../errors/service-error.js';

const unsupportedMediaType = new ServiceError(
  'unsupported_media_type',
  'Send the body as JSON, with "Content-Type: application/json".',
);

export const malformedRequest = new ServiceError('malformed_request', 'The request is not well-formed HTTP.');

export const bodyTooLarge = new ServiceError(
  'body_too_large',
  `The body may have at most ${String(maxBodyBytes)} bytes, or more only where it holds a contract or images.`,
);

/** Fastify's and Node's own messages quote the request, so each is replaced. */
const errorsByCode = new Map<unknown, ServiceError>([
  ['FST_ERR_CTP_INVALID_MEDIA_TYPE', unsupportedMediaType],
  ['FST_ERR_BAD_URL', new ServiceError('invalid_url', 'The path must be percent-encoded UTF-8.')],
  [
    'FST_ERR_MAX_PARAM_LENGTH',
    new ServiceError(
      'path_too_long',
      `A part of the path may have at most ${String(maxPathParameterCharacters)} characters.`,
    ),
  ],
  [
    'HPE_HEADER_OVERFLOW',
    new ServiceError(
      'headers_too_large',
      `The URL and headers together may have at most ${String(maxHeaderBytes)} bytes.`,
    ),
  ],
  ['ERR_HTTP_REQUEST_TIMEOUT', new ServiceError('request_timeout', 'The request did not arrive in time.')],
]);

export function transportError(error: unknown): ServiceError | undefined {
  return error instanceof Error && 'code' in error ? errorsByCode.get(error.code) : undefined;
}

/** What a caller may be told of any error that ends a request. */
export function requestError(error: unknown): ServiceError {
  // Nest wraps the client errors that Fastify raises.
  if (!(error instanceof HttpException) || error.getStatus() >= 500) return toServiceError(error);
  if (error.getStatus() === 403) return new ServiceError('forbidden', 'This token may not use this route.');
  return transportError(error.cause) ?? malformedRequest;
}
