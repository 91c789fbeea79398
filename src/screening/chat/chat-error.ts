import { Problem } from '../../server/platform/http/problem.js';

/** The model's server refused a request. Its words have been scrubbed and screened. */
export class ModelError extends Problem {
  constructor(
    status: number,
    message: string,
    readonly labels: { readonly type?: string; readonly code?: string; readonly param?: string },
    headers: Readonly<Record<string, string>>,
  ) {
    super(status, 'model_error', message, headers);
  }
}

/** OpenAI's clients read the member `error`, which a problem document may have beside its own. */
export function openAiError(problem: Problem): object {
  const { message, status } = problem;
  const {
    type = status < 500 ? 'invalid_request_error' : 'server_error',
    code = problem.code,
    param = null,
  } = problem instanceof ModelError ? problem.labels : {};
  return { error: { message, type, code, param } };
}
