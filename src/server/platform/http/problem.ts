import { STATUS_CODES } from 'node:http';
import { statusByCode, type ErrorCode } from '../errors/codes.js';
import type { ServiceError } from '../errors/service-error.js';

export const problemMediaType = 'application/problem+json';

/** An error as an HTTP answer, with an RFC 9457 document for its body. */
export interface Problem {
  readonly status: number;
  readonly title: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

const challenges: Partial<Record<ErrorCode, string>> = {
  unauthenticated: 'Bearer',
  invalid_token: 'Bearer error="invalid_token"',
};

export function statusOf({ code, extras }: ServiceError): number {
  return extras.upstreamStatus ?? statusByCode[code];
}

export function problemOf(error: ServiceError, members?: object): Problem {
  const { code, message: detail, extras } = error;
  const status = statusOf(error);
  const title = STATUS_CODES[status] ?? 'Error';
  const headers: Record<string, string> = {};
  if (challenges[code]) headers['www-authenticate'] = challenges[code];
  if (extras.retryAfterSeconds !== undefined) headers['retry-after'] = String(extras.retryAfterSeconds);
  if (extras.isFinal) headers['x-should-retry'] = 'false';
  const document = { type: 'about:blank', title, status, code, detail, ...extras.evidence, ...members };
  return { status, title, headers, body: JSON.stringify(document) };
}
