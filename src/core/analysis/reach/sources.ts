import { isNumeric, type Type } from '../../expression/type.js';

/**
 * How far an input decides a value. `free`: it may be anything. `picked`: it is a record that the agent
 * picked in its scope. `chosen`: it comes from such a record, or from a place in a stored list.
 */
export type Influence = 'free' | 'picked' | 'chosen';

/**
 * The expression grows, or comes true, as the source `rises` or as it `falls`. A list rises by gaining items. `presence`: it only asks
 * whether the source is set. Absent: any change of the source may work either way.
 */
export type Sense = 'rises' | 'falls' | 'presence';

/** An action's input, or a field of the record being written. `old`: as it stood before the write. */
export interface InputSource {
  readonly kind: 'input';
  readonly name: string;
  readonly influence: Influence;
  readonly old?: true;
  readonly sense?: Sense;
}

/** A stored field. `path`: a further record is read through it. */
export interface FieldSource {
  readonly kind: 'field';
  readonly entity: string;
  readonly field: string;
  readonly use: 'value' | 'path';
  /** It is read of each item in a list of referrers, and perhaps only to be `summed`. */
  readonly ofReferrer?: true | 'summed';
  readonly sense?: Sense;
}

/** Something that the value of an expression depends on. */
export type Source =
  | InputSource
  | FieldSource
  /** Which ids an entity's records have, or that one is `present` or `absent` where that makes a condition true. */
  | {
      readonly kind: 'record';
      readonly entity: string;
      readonly use: 'id' | 'present' | 'absent';
      /** It is about a list of referrers: which records refer to a given one by this field. */
      readonly through?: string;
      /** `use` is the only direction as long as none of these fields can be negative. */
      readonly amounts?: readonly { readonly entity: string; readonly field: string }[];
    }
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
export function selecting(sources: readonly Source[], influence: 'picked' | 'chosen'): Source[] {
  return sources.map((source) =>
    source.kind === 'input' && source.influence !== 'chosen' ? { ...source, influence } : source,
  );
}

export function negated(sources: readonly Source[]): Source[] {
  return sources.map((source): Source => {
    if (hasDirection(source)) return { ...source, sense: source.sense === 'rises' ? 'falls' : 'rises' };
    if (source.kind !== 'record' || source.use === 'id') return source;
    return { ...source, use: source.use === 'present' ? 'absent' : 'present' };
  });
}

/** For a value of which one cannot tell whether a source helps the agent or hinders it. */
export function eitherWay(sources: readonly Source[]): Source[] {
  const undirected = sources.map((source) =>
    hasDirection(source) ? { ...source, sense: undefined } : source,
  );
  return union(undirected, negated(undirected));
}

/** The sources of a value of this type. Only a number or a time has a direction. */
export function asValue(type: Type, sources: readonly Source[]): readonly Source[] {
  return isOrdered(type) ? sources : eitherWay(sources);
}

export function isOrdered(type: Type): boolean {
  return isNumeric(type) || ['date', 'datetime', 'duration'].includes(type.kind);
}

/** The sources of a value, for an expression that reads the value in this sense. */
export function inSense(sense: Sense | undefined, sources: readonly Source[]): readonly Source[] {
  return sense === 'rises' ? sources : sense === 'falls' ? negated(sources) : eitherWay(sources);
}

/** Which records are in scope matters only to an expression that reads one of them, or looks for one. */
export function relevant(sources: readonly Source[]): Source[] {
  const entitiesOf = (kinds: readonly Source['kind'][]): Set<string> =>
    new Set(
      sources.flatMap((source) => ('entity' in source && kinds.includes(source.kind) ? source.entity : [])),
    );
  const matters = { pick: entitiesOf(['field']), search: entitiesOf(['field', 'record']) };
  return sources.filter(
    (source) =>
      (source.kind !== 'pick' && source.kind !== 'search') || matters[source.kind].has(source.entity),
  );
}

function hasDirection(
  source: Source,
): source is Extract<Source, { kind: 'input' | 'field' }> & { sense: 'rises' | 'falls' } {
  return 'sense' in source && (source.sense === 'rises' || source.sense === 'falls');
}

/** What `body` comes to over a whole list. The list's length counts, unless each item only makes a choice. */
export function repeated(body: readonly Source[], list: readonly Source[]): Source[] {
  const used = new Set(inputsOf(body).map(({ name }) => name));
  return union(
    body,
    list.filter((source) => source.kind !== 'input' || !used.has(source.name)),
  );
}
