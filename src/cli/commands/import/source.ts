import type { Json } from '../../../core/values/json.js';

/** A row as a file gives it. `null` stands for an empty cell. */
export interface SourceRow {
  /** Where it starts. */
  readonly line: number;
  readonly values: ReadonlyMap<string, Json>;
  /** Why it has no values. */
  readonly fault?: string;
}

export interface SourceOptions {
  readonly encoding: string;
  /** The column or key that holds the id. */
  readonly id: string;
  readonly ignore: readonly string[];
}

/** Names and enum values match whatever their case, spaces, hyphens and underscores. An exact one wins. */
export function matchName(text: string, names: readonly string[]): string | undefined {
  if (names.includes(text)) return text;
  const loose = (name: string): string => name.toLowerCase().replace(/[\s_\p{Cf}-]/gu, '');
  const [only, ...others] = names.filter((name) => loose(name) === loose(text));
  return others.length === 0 ? only : undefined;
}
