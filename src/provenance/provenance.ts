export const origins = ['user', 'untrusted', 'unknown'] as const;
export type Origin = (typeof origins)[number];

/** A value to look for in a conversation, in its stored form. */
export interface Sought {
  readonly type: 'text' | 'number' | 'date';
  readonly value: string;
}

export interface Provenance {
  readonly origin: Origin;
  /** For approvers only: a value of the conversation that this one nearly matches. No rule reads it. */
  readonly near?: { readonly text: string; readonly origin: Exclude<Origin, 'unknown'> };
}

/** What a conversation said at one moment, as far as one decision asked. */
export interface Recollection {
  readonly tainted: boolean;
  /** By `soughtKey`. */
  readonly values: Readonly<Record<string, Provenance>>;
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
