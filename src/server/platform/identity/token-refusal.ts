import { ServiceError } from '../errors/service-error.js';

export function missingToken(): ServiceError {
  return new ServiceError('unauthenticated', 'Send a token in the header "Authorization: Bearer <JWT>".');
}

/** `reason` goes to the caller, so it must repeat nothing from the token. */
export function invalidToken(reason: string): ServiceError {
  return new ServiceError('invalid_token', reason);
}
