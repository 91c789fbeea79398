import { ServiceError } from '../../platform/errors/service-error.js';

export function noSuchConversation(): ServiceError {
  return new ServiceError('not_found', 'There is no such conversation that this token may use.');
}
