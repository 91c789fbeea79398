import type { Json } from '../../../core/values/json.js';

/** All of an answer, in the form of an MCP tool's result. */
export type RawResult = Readonly<{ content: readonly Json[]; structured?: Json }>;

/** Why an attempt did not succeed. `cause` is a fixed code, and `text` is the other side's own words. */
interface Failure {
  readonly cause: string;
  readonly status?: number;
  readonly text?: string;
}

/** How one attempt ended. Once it leaves `ConnectorClient`, no secret is left in it. */
export type Delivery =
  | {
      readonly kind: 'succeeded';
      readonly status?: number;
      /** What `output` is read from. */
      readonly body: Json | undefined;
      /** Absent if `body` is all of the answer. */
      readonly result?: RawResult;
      /** Why the answer could not be read, as a fixed code. */
      readonly unread?: string;
    }
  /** It did not happen, and trying again would not help. */
  | (Failure & { readonly kind: 'refused' })
  /** It did not happen, and may be tried again. */
  | (Failure & { readonly kind: 'not_sent'; readonly retryAfterMs?: number })
  /** It may have happened. */
  | (Failure & { readonly kind: 'uncertain'; readonly retryAfterMs?: number });

/** Passes all that the other side wrote through `scrub`, which keeps the form of what it is given. */
export function scrubbed(delivery: Delivery, scrub: (json: Json) => Json): Delivery {
  if (delivery.kind !== 'succeeded')
    return delivery.text === undefined ? delivery : { ...delivery, text: scrub(delivery.text) as string };
  const { body, result } = delivery;
  const clean = body === undefined ? undefined : scrub(body);
  if (!result) return { ...delivery, body: clean };
  const structured = result.structured === body ? clean : result.structured && scrub(result.structured);
  return { ...delivery, body: clean, result: { content: result.content.map(scrub), structured } };
}
