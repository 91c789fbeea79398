import { STATUS_CODES } from 'node:http';
import { CountersignError } from '../../../core/error.js';

export const problemMediaType = 'application/problem+json';

/** An HTTP error that is not a decision. Its detail is sent as is, so it must hold none of the caller's text. */
export class Problem extends CountersignError {
  constructor(
    readonly status: number,
    code: string,
    detail: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(code, detail);
  }

  get title(): string {
    return STATUS_CODES[this.status] ?? 'Error';
  }

  /** The RFC 9457 document, as JSON text. */
  document(members?: object): string {
    const { title, status, code, message: detail } = this;
    return JSON.stringify({ type: 'about:blank', title, status, code, detail, ...members });
  }
}
