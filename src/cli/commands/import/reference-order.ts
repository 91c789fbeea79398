/**
 * Orders rows that refer to each other, so that each is written after what it names. Where they form a circle,
 * one is first created without the references that it can do without, and completed afterwards.
 */
import { referencesIn } from '../../../core/contract/references.js';
import { recordKey } from '../../../core/decision/state/state.js';
import type { JsonObject } from '../../../core/values/json.js';
import { own, type Value } from '../../../core/values/value.js';
import { inspectValue } from '../../../core/contract/field-value.js';
import type { Column, Layout } from '../../../server/api/imports/layout.js';

export interface Link {
  /** By `recordKey`. */
  readonly target: string;
  /** The field that holds it, if a record can be created without that. */
  readonly spareField: string | undefined;
}

export interface Placement {
  readonly key: string;
  /** Present if the row only creates the record, without these fields. */
  readonly without?: readonly string[];
}

/** What stands in for a field until its references exist: nothing, or an empty list or map. `null` if nothing can. */
export function standIn({ shape, optional }: Column): [] | JsonObject | undefined | null {
  if (optional) return undefined;
  if (!('items' in shape) || shape.minLength > 0) return null;
  return shape.type === 'list' ? [] : {};
}

export function linksOf({ fields }: Layout, input: JsonObject, entities: ReadonlySet<string>): Link[] {
  return fields.flatMap((column) => {
    const json = own(input, column.name);
    const value: Value | undefined =
      json === undefined || column.bound ? undefined : inspectValue(column.shape, json).value;
    const spareField = standIn(column) === null ? undefined : column.name;
    return referencesIn(column.shape, value)
      .filter(({ entity }) => entities.has(entity))
      .map(({ entity, id }) => ({ target: recordKey(entity, id), spareField }));
  });
}

/** A call that may make further ones. They are run from a list, since a chain of rows can be longer than the stack. */
type Visit = Generator<Visit, void, undefined>;

/** `rows` is by `recordKey`, in the files' order. A circle of required references is left for the service to refuse. */
export function inReferenceOrder(rows: ReadonlyMap<string, readonly Link[]>): Placement[] {
  const placed: (Placement & { level: number })[] = [];
  /** By key: the level at which the record comes to exist. Rows of one level and entity share requests. */
  const levels = new Map<string, number>();
  const [begun, creating, whole] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const linksFrom = (key: string): Link[] => (rows.get(key) ?? []).filter(({ target }) => rows.has(target));

  const place = (key: string, without?: readonly string[]): void => {
    const level = linksFrom(key).reduce(
      (highest, { target }) => {
        const after = levels.get(target);
        return after === undefined
          ? highest
          : Math.max(highest, after + (entityOf(target) === entityOf(key) ? 0 : 1));
      },
      levels.get(key) ?? 0,
    );
    placed.push({ key, level, ...(without && { without }) });
    if (!levels.has(key)) levels.set(key, level);
    if (!without) whole.add(key);
  };

  function* create(key: string): Visit {
    if (levels.has(key) || creating.has(key)) return;
    creating.add(key);
    for (const { target, spareField } of linksFrom(key)) if (spareField === undefined) yield create(target);
    const waiting = linksFrom(key).flatMap(({ target, spareField }) =>
      levels.has(target) ? [] : (spareField ?? []),
    );
    place(key, waiting.length > 0 ? [...new Set(waiting)] : undefined);
  }

  function* complete(key: string): Visit {
    begun.add(key);
    for (const { target } of linksFrom(key)) yield begun.has(target) ? create(target) : complete(target);
    if (!whole.has(key)) place(key);
  }

  for (const key of rows.keys()) {
    const stack = begun.has(key) ? [] : [complete(key)];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.next();
      if (next.done) stack.pop();
      else stack.push(next.value);
    }
  }
  const byEntity = (a: Placement, b: Placement): number =>
    entityOf(a.key).localeCompare(entityOf(b.key), 'en');
  return placed.sort((a, b) => a.level - b.level || byEntity(a, b));
}

function entityOf(key: string): string {
  return key.slice(0, key.indexOf('/'));
}
