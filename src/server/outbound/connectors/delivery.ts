import type { Json } from '../../../core/values/json.js';

/** How one attempt ended. `cause` is a fixed code, never the other side's text. */
export type Delivery =
  /** No secret is left in `body`. */
  | { readonly kind: 'succeeded'; readonly status?: number; readonly body: Json | undefined }
  /** It did not happen, and trying again would not help. */
  | { readonly kind: 'refused'; readonly status?: number; readonly cause: string }
  /** It did not happen, and may be tried again. */
  | { readonly kind: 'not_sent'; readonly cause: string; readonly retryAfterMs?: number }
  /** It may have happened. */
  | {
      readonly kind: 'uncertain';
      readonly status?: number;
      readonly cause: string;
      readonly retryAfterMs?: number;
    };
