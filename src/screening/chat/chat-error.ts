import { ServiceError } from '../../server/platform/errors/service-error.js';

/** The model's server refused a request. Its words have been scrubbed and screened. */
export class ModelError extends ServiceError {
  constructor(
    status: number,
    message: string,
    readonly labels: { readonly type?: string; readonly code?: string; readonly param?: string },
    retryAfterSeconds: number | undefined,
  ) {
    super('model_error', message, { upstreamStatus: status, retryAfterSeconds });
  }
}
