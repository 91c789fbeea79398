import type { SourceFile } from '../../../../core/contract/contract.js';
import type { PlaygroundRequest } from './playground.schemas.js';

/** All that the worker thread is ever given. */
export type Job =
  | ({ readonly kind: 'playground' } & PlaygroundRequest)
  | { readonly kind: 'exposure'; readonly id: string; readonly files: readonly SourceFile[] };

/** JSON text, so that the main thread neither copies a large tree nor serialises one. */
export type JobAnswer = { readonly json: string } | { readonly refusal: Refusal };

export type Refusal = 'stored_contract' | 'unknown_sample';
