import { Problem } from '../http/problem.js';

export function missingToken(): Problem {
  return new Problem(401, 'unauthenticated', 'Send a token in the header "Authorization: Bearer <JWT>".', {
    'www-authenticate': 'Bearer',
  });
}

/** `reason` goes to the caller, so it must repeat nothing from the token. */
export function invalidToken(reason: string): Problem {
  return new Problem(401, 'invalid_token', reason, { 'www-authenticate': 'Bearer error="invalid_token"' });
}
