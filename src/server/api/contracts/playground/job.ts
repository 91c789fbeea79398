import type { SourceFile } from '../../../../core/contract/contract.js';

export interface PlaygroundRequest {
  readonly files: readonly SourceFile[];
  /** Asks for a trial that this role could run. */
  readonly sample?: { readonly role: string; readonly action: string };
  /** YAML. See `readTrial`. */
  readonly trial?: string;
  readonly runTests: boolean;
}

/** All that the worker thread is ever given. */
export type Job =
  | ({ readonly kind: 'playground' } & PlaygroundRequest)
  | { readonly kind: 'exposure'; readonly id: string; readonly files: readonly SourceFile[] };

/** JSON text, so that the main thread neither copies a large tree nor serialises one. */
export type JobAnswer = { readonly json: string } | { readonly refusal: Refusal };

export type Refusal = 'stored_contract' | 'unknown_sample';
