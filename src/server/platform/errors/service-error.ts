import { CountersignError } from '../../../core/error.js';
import type { ErrorCode } from './codes.js';
import { isDatabaseOutage } from './database-outage.js';

export interface ErrorExtras {
  /** Shown to the caller beside the message, such as a contract's diagnostics. */
  readonly evidence?: object;
  readonly retryAfterSeconds?: number;
  /** Asking again cannot help, though some clients would. */
  readonly isFinal?: boolean;
  /** The status of another server's refusal, where that is passed on. */
  readonly upstreamStatus?: number;
}

/** A failure that is not a decision. Its message is sent as is, so it must hold none of the caller's text. */
export class ServiceError extends CountersignError {
  declare readonly code: ErrorCode;

  constructor(
    code: ErrorCode,
    message: string,
    readonly extras: ErrorExtras = {},
  ) {
    super(code, message);
  }
}

/** A failure that is expected to pass in a moment. */
export function unavailable(code: ErrorCode, message: string): ServiceError {
  return new ServiceError(code, message, { retryAfterSeconds: 1 });
}

export function databaseUnavailable(): ServiceError {
  return unavailable('database_unavailable', 'The database is not answering. Try again shortly.');
}

/** What a caller may be told of `error`. Any other error's message might quote a value. */
export function toServiceError(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  if (
    error instanceof CountersignError &&
    (error.code === 'record_locked' || error.code === 'record_unreadable')
  )
    return unavailable(error.code === 'record_locked' ? error.code : 'database_unavailable', error.message);
  if (error instanceof CountersignError && error.code === 'contract_unreadable')
    return unavailable(error.code, error.message);
  if (isDatabaseOutage(error)) return databaseUnavailable();
  return new ServiceError('internal_error', 'The service failed to answer. Its log says where.');
}

export function missingToken(): ServiceError {
  return new ServiceError('unauthenticated', 'Send a token in the header "Authorization: Bearer <JWT>".');
}

/** `reason` goes to the caller, so it must repeat nothing from the token. */
export function invalidToken(reason: string): ServiceError {
  return new ServiceError('invalid_token', reason);
}
