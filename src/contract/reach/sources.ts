/**
 * How far an input decides a value. `free`: it may be anything. `picked`: it is a record that the agent
 * picked in its scope. `chosen`: it comes from such a record, or from a place in a stored list.
 */
export type Sway = 'free' | 'picked' | 'chosen';

/** An action's input, or a field of the record being written. `old`: as it stood before the write. */
export interface InputSource {
  readonly kind: 'input';
  readonly name: string;
  readonly sway: Sway;
  readonly old?: true;
}

/** Something that the value of an expression depends on. */
export type Source =
  | InputSource
  /** A stored field. `path`: a further record is read through it. */
  | {
      readonly kind: 'field';
      readonly entity: string;
      readonly field: string;
      readonly use: 'value' | 'path';
    }
  /** Which ids an entity's records have, or that one is `present` or `absent` where that makes a condition true. */
  | { readonly kind: 'record'; readonly entity: string; readonly use: 'id' | 'present' | 'absent' }
  /** Which records the agent may read, as it names one by a reference (`pick`) or by a key (`search`). */
  | { readonly kind: 'pick' | 'search'; readonly entity: string };

/** Each source once. */
export function union(...lists: (readonly Source[])[]): Source[] {
  return [...new Map(lists.flat().map((source) => [JSON.stringify(source), source])).values()];
}

export function inputsOf(sources: readonly Source[]): InputSource[] {
  return sources.filter((source) => source.kind === 'input');
}

/** The sources of a value that these only select. */
export function selecting(sources: readonly Source[], sway: 'picked' | 'chosen'): Source[] {
  return sources.map((source) =>
    source.kind === 'input' && source.sway !== 'chosen' ? { ...source, sway } : source,
  );
}

export function negated(sources: readonly Source[]): Source[] {
  return sources.map((source) =>
    source.kind === 'record' && source.use !== 'id'
      ? { ...source, use: source.use === 'present' ? 'absent' : 'present' }
      : source,
  );
}

/** For a value of which one cannot tell whether a record's existence helps the agent or hinders it. */
export function eitherWay(sources: readonly Source[]): Source[] {
  return union(sources, negated(sources));
}

/** What `body` comes to over a whole list. The list's length counts, unless each item only makes a choice. */
export function repeated(body: readonly Source[], list: readonly Source[]): Source[] {
  const used = new Set(inputsOf(body).map(({ name }) => name));
  return union(
    body,
    list.filter((source) => source.kind !== 'input' || !used.has(source.name)),
  );
}
