import type { FastifyContextConfig, FastifyInstance, FastifyRequest } from 'fastify';
import { CountersignError } from '../../../core/error.js';
import type { Json } from '../../../core/values/json.js';
import { maxJsonValues, parseJson } from '../../../core/values/parse.js';
import { maxBodyBytes } from '../limits.js';
import type { ErrorCode } from '../errors/codes.js';
import { ServiceError } from '../errors/service-error.js';
import { paceBody } from './pacing.js';
import { bodyTooLarge, malformedRequest } from './transport-errors.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** A route that needs no body. Many clients send a JSON content type all the same. */
    optionalBody?: boolean;
  }
}

const jsonMediaTypes = ['application/json', /^application\/[^;\s]+\+json\s*(;|$)/];
const utf8 = new TextDecoder('utf-8', { fatal: true });
/** About what a parsed value takes beyond its text. */
const bytesPerValue = 64;
const [quote, backslash, comma, openBracket, openBrace, space, tab] = Buffer.from('"\\,[{ \t');
const maxBlankRunBytes = 64 * 1024;

export function bodyLimitOf({ largeBody }: FastifyContextConfig): number {
  return largeBody?.maxBytes ?? maxBodyBytes;
}

/** Makes `parseJson` the only way in, so no route can see a rounded number or a duplicate key. */
export function acceptOnlyJson(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  for (const mediaType of jsonMediaTypes) {
    fastify.addContentTypeParser(mediaType, (request, _payload, done) => {
      const { config } = request.routeOptions;
      receive(request, bodyLimitOf(config), (bytes) => {
        let body: Json | undefined;
        try {
          if (bytes instanceof Error) throw bytes;
          // The writer's queue goes by this header, which a chunked request lacks.
          request.headers['content-length'] ??= String(bytes.length);
          const values = prepareToParse(bytes);
          request.ticket?.take(values * bytesPerValue);
          body = bytes.length === 0 && config.optionalBody ? undefined : parseJson(textOf(request, bytes));
        } catch (error) {
          done(bodyProblem(error as Error));
          return;
        }
        done(null, body);
      });
    });
  }
}

/**
 * Reads a body into one buffer, and charges its ticket for what was not declared. Fastify's reader keeps
 * each chunk, so a body that is sent a byte at a time would take over a hundred times its size.
 */
function receive(
  { raw, headers, ticket }: FastifyRequest,
  maxBytes: number,
  done: (result: Buffer | Error) => void,
): void {
  const declaredBytes = Number(headers['content-length'] ?? 0);
  if (declaredBytes > maxBytes) {
    done(bodyTooLarge);
    return;
  }
  let buffer = Buffer.allocUnsafe(declaredBytes);
  let length = 0;

  function onData(chunk: Buffer): void {
    const neededBytes = length + chunk.length;
    try {
      if (neededBytes > maxBytes) throw bodyTooLarge;
      if (neededBytes > buffer.length) {
        const grownBytes = Math.min(maxBytes, Math.max(neededBytes, 2 * buffer.length));
        ticket?.take(grownBytes - buffer.length);
        buffer = Buffer.concat([buffer], grownBytes);
      }
      length += chunk.copy(buffer, length);
    } catch (error) {
      finish(error as Error);
    }
  }
  function onEnd(): void {
    finish(buffer.subarray(0, length));
  }
  function onClose(): void {
    finish(malformedRequest);
  }
  function finish(result: Buffer | Error): void {
    raw.off('data', onData).off('end', onEnd).off('close', onClose);
    // Parsing is most of what a large body costs.
    const pace = ticket?.account.time.resume();
    if (!pace) done(result);
    else {
      void pace.then(() => {
        done(result);
      });
    }
  }
  if (ticket) paceBody(raw, ticket.account.time);
  raw.on('data', onData).on('end', onEnd).on('close', onClose);
}

/**
 * Returns no fewer than the values that parsing would make, the outermost aside. It also puts line breaks into
 * long runs of blanks between values: the parser takes 32 bytes for each blank until its run ends.
 */
function prepareToParse(bytes: Buffer): number {
  let values = 0;
  let blanks = 0;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === quote) isInString = !isInString;
    else if (isInString) at += byte === backslash ? 1 : 0;
    else if (byte === comma || byte === openBracket || byte === openBrace) values += 1;
    else if (byte !== space && byte !== tab) blanks = 0;
    else if (++blanks % maxBlankRunBytes === 0) bytes.write('\n', at);
  }
  return Math.min(values, maxJsonValues);
}

function textOf(request: FastifyRequest, bytes: Buffer): string {
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new ServiceError('unsupported_media_type', 'Send the body without a Content-Encoding.');
  }
  try {
    return utf8.decode(bytes);
  } catch {
    throw new ServiceError('invalid_json', 'The body must be UTF-8.');
  }
}

function bodyProblem(error: Error): Error {
  if (error instanceof ServiceError || !(error instanceof CountersignError)) return error;
  return new ServiceError(error.code as ErrorCode, error.message);
}
