import { ServiceError } from '../../platform/errors/service-error.js';

export const maxWaitSeconds = 60;

/** `?wait=<seconds>`, in milliseconds. */
export function readWaitMs({ wait = '0', ...unknown }: Record<string, unknown>): number {
  const isSeconds = typeof wait === 'string' && /^\d+(\.\d+)?$/.test(wait) && Number(wait) <= maxWaitSeconds;
  if (isSeconds && Object.keys(unknown).length === 0) return Number(wait) * 1000;
  throw new ServiceError(
    'invalid_query',
    `The only parameter is "wait": a number of seconds from 0 to ${maxWaitSeconds}.`,
  );
}
