import { parseJson } from '../../../core/values/parse.js';
import type { Json } from '../../../core/values/json.js';
import type { Delivery } from './delivery.js';
import type { Answered } from './exchange.js';

/** These say "ask elsewhere". 302 and 303 are also how servers say "done, see there". */
const redirectsBeforeActing = [301, 307, 308];
/**
 * The 4xx statuses whose standard meaning is that the request was turned away. Not among them: a time-out (408),
 * a clash with an attempt that may be under way (409, 423), a gateway's word for a failure behind it (424), and
 * the numbers that proxies make up for a lost connection.
 */
const refusals = [
  400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 412, 413, 414, 415, 416, 417, 421, 422, 426, 428, 431,
  451,
];
const tryLater = [425, 429];

/** What a status says of the call. `undefined` is success. */
export function failureOf(
  answer: Pick<Answered, 'status' | 'headers'> & Partial<Answered>,
  nowMs = Date.now(),
): Exclude<Delivery, { kind: 'succeeded' }> | undefined {
  const { status, headers, body, interrupted } = answer;
  if (status < 300) return undefined;
  // A body that was cut off may end in a part of a secret, which scrubbing would not recognise.
  const text = body?.length && !interrupted ? readText({ headers, body }) : undefined;
  const retryAfterMs = readRetryAfter(headers['retry-after'], nowMs);
  if (status < 400)
    return {
      kind: redirectsBeforeActing.includes(status) ? 'refused' : 'uncertain',
      status,
      cause: 'redirect',
    };
  if (tryLater.includes(status))
    return { kind: 'not_sent', cause: 'rate_limited', status, text, retryAfterMs };
  if (refusals.includes(status)) return { kind: 'refused', status, cause: 'status', text };
  return { kind: 'uncertain', status, cause: 'status', text, retryAfterMs };
}

/** Seconds, or an HTTP date. The caller bounds it. */
export function readRetryAfter(header: string | undefined, nowMs: number): number | undefined {
  const text = header?.trim() ?? '';
  const waitMs = /^\d+(\.\d+)?$/.test(text)
    ? Math.ceil(Number(text) * 1000)
    : Date.parse(text.endsWith(' GMT') ? text : '') - nowMs;
  return Number.isFinite(waitMs) ? Math.max(0, waitMs) : undefined;
}

/** `undefined` for bytes that are not text in the charset that the answer names, or else in UTF-8. */
export function readText({ headers, body }: Pick<Answered, 'headers' | 'body'>): string | undefined {
  const charset = /;\s*charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1] ?? 'utf-8';
  try {
    const text = new TextDecoder(charset, { fatal: true }).decode(body);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** `undefined` for anything but JSON in UTF-8. */
export function readJson(body: Buffer | string): Json | undefined {
  try {
    return parseJson(
      typeof body === 'string' ? body : new TextDecoder('utf-8', { fatal: true }).decode(body),
    );
  } catch {
    return undefined;
  }
}
