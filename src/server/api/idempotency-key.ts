import { ServiceError } from '../platform/errors/service-error.js';

const maxKeyLength = 255;

/** `Idempotency-Key`, bare or as an RFC 8941 string. Both spellings are one key. */
export function readIdempotencyKey(header: string | string[] | undefined): string | undefined {
  if (header === undefined) return undefined;
  const text = String(header);
  const key = /^"((?:[^"\\]|\\["\\])*)"$/.exec(text)?.[1]?.replace(/\\(.)/g, '$1') ?? text;
  if (key.length > 0 && key.length <= maxKeyLength) return key;
  throw new ServiceError(
    'invalid_idempotency_key',
    `Idempotency-Key must have 1 to ${maxKeyLength} characters.`,
  );
}
