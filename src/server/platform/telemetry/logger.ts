import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import type { LogLevel } from '../settings/settings.js';
import { token } from '../provider.js';

export type { Logger };

/** What Nest knows the logger by. */
export const loggerToken = token<Logger>('logger');

const maxCauseDepth = 3;

interface LoggedError {
  readonly name: string;
  readonly code?: string;
  readonly frames?: string[];
  readonly cause?: LoggedError;
}

/** JSON lines. An error under `err` or `error` is written without its message, which may quote a value. */
export function createLogger(
  level: LogLevel,
  stream: DestinationStream = destination({ fd: process.stderr.fd, sync: true }),
): Logger {
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError, error: describeError },
      hooks: {
        logMethod(args, log) {
          // Given an error and no text, pino would use the error's message as the text.
          if (typeof args[0] === 'object') args[1] ??= '';
          log.apply(this, args);
        },
      },
    },
    stream,
  );
}

function describeError(error: unknown, depth = 0): LoggedError {
  if (!(error instanceof Error)) return { name: typeof error };
  return {
    name: error.name,
    code: 'code' in error && typeof error.code === 'string' ? error.code : undefined,
    frames: framesOf(error),
    cause:
      error.cause === undefined || depth >= maxCauseDepth ? undefined : describeError(error.cause, depth + 1),
  };
}

function framesOf({ stack = '', message }: Error): string[] {
  // The message goes first, since its own lines may look like frames.
  return stack
    .replace(message, '')
    .split('\n')
    .filter((line) => line.startsWith('    at '))
    .map((line) => line.trim());
}
