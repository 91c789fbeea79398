import { ServiceError } from '../../server/platform/errors/service-error.js';
import { statusOf } from '../../server/platform/http/problem.js';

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

/** OpenAI's clients read the member `error`, which a problem document may have beside its own. */
export function openAiError(problem: ServiceError): object {
  const { message } = problem;
  const {
    type = statusOf(problem) < 500 ? 'invalid_request_error' : 'server_error',
    code = problem.code,
    param = null,
  } = problem instanceof ModelError ? problem.labels : {};
  return { error: { message, type, code, param } };
}
