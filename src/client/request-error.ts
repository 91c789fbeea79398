import { CountersignError } from '../core/error.js';

/** The service gave no decision. `code` is its problem's, or `unreachable` or `unexpected_answer`. */
export class RequestError extends CountersignError {
  readonly status: number | undefined;
  /** The proposal may have been decided. Send it again under this key to find out safely. */
  readonly idempotencyKey: string | undefined;

  constructor(
    code: string,
    message: string,
    { status, idempotencyKey, ...options }: ErrorOptions & { status?: number; idempotencyKey?: string },
  ) {
    super(code, message, options);
    this.status = status;
    this.idempotencyKey = idempotencyKey;
  }
}
