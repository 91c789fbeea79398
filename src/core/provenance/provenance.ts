import type { FlagName } from './flags.js';

export const origins = ['user', 'untrusted', 'unknown'] as const;
export type ConversationOrigin = (typeof origins)[number];

/** A value to look for in a conversation, in its stored form. */
export interface Sought {
  readonly type: 'text' | 'number' | 'date';
  readonly value: string;
}

export interface Provenance {
  readonly origin: ConversationOrigin;
  /** For approvers only: a value of the conversation that this one nearly matches. No rule reads it. */
  readonly near?: { readonly text: string; readonly origin: Exclude<ConversationOrigin, 'unknown'> };
}

/** Where one supplied value came from. `path` starts with its field, as in `lines[2].iban`. */
export interface PlacedProvenance extends Provenance {
  readonly path: string;
}

/** For each raised flag, where the first and the last message with it stand among the flagged ones. */
export type RaisedFlags = Readonly<
  Partial<Record<FlagName, { readonly first: number; readonly last: number }>>
>;

/** Whether some message has the flag `name`. */
export interface FlagQuestion {
  readonly name: FlagName;
  readonly containing?: Sought;
  /** That message, or one before it, has this flag. */
  readonly after?: FlagName;
}

export interface Trace extends Provenance {
  /** Those of the messages that contain the value, if they have any. */
  readonly flags?: readonly FlagName[];
}

/** What a conversation said at one moment, as far as one decision asked. */
export interface Recollection {
  readonly tainted: boolean;
  /** Absent: nothing is known, so every flag counts as raised. */
  readonly flags?: RaisedFlags;
  /** By `soughtKey`. */
  readonly values: Readonly<Record<string, Trace>>;
}

export const maxSoughtValues = 1000;
/** A longer value is `unknown`. */
export const maxSoughtCharacters = 1000;

export function soughtKey({ type, value }: Sought): string {
  return `${type}:${value}`;
}

/** What a conversation that has gone says. */
export function nothingRecalled(values: readonly Sought[]): Recollection {
  return {
    tainted: true,
    values: Object.fromEntries(values.map((sought) => [soughtKey(sought), { origin: 'unknown' }])),
  };
}

export function merged(earlier: Recollection | undefined, later: Recollection): Recollection {
  return { ...later, values: { ...earlier?.values, ...later.values } };
}
