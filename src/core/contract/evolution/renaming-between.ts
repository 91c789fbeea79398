/** Works out from two contracts what the later one renames and removes. */
import type { Contract, Entity, Part, Shape } from '../contract.js';
import type { Conversion, Renaming, SubjectChange } from './renaming.js';

/** Each name, with what its `renamed_from` lists. */
type Names = ReadonlyMap<string, readonly string[]>;
type Subject = Pick<Entity, 'fields' | 'renamedFrom'>;

export function renamingBetween(previous: Contract, next: Contract): Renaming {
  return {
    entities: changesBetween(previous.entities, next.entities, true),
    actions: changesBetween(inputsOf(previous), inputsOf(next), false),
  };
}

function inputsOf({ actions }: Contract): Map<string, Subject> {
  return new Map(
    [...actions.values()].flatMap((action) => (action.kind === 'named' ? [[action.name, action.input]] : [])),
  );
}

function changesBetween(
  previous: ReadonlyMap<string, Subject>,
  next: ReadonlyMap<string, Subject>,
  isStored: boolean,
): SubjectChange[] {
  return [...successors(namesOf(previous), namesOf(next))].flatMap(([from, to]) => {
    const [old, later] = [previous.get(from), next.get(to)];
    const conversion = old && later && objectConversion(old.fields, later.fields, isStored);
    return conversion || from !== to ? [{ from, to, conversion: conversion ?? {} }] : [];
  });
}

function namesOf(named: ReadonlyMap<string, Pick<Part, 'renamedFrom'>>): Names {
  return new Map([...named].map(([name, { renamedFrom = [] }]) => [name, renamedFrom]));
}

/**
 * By earlier name, the later name of everything that stays. All renames happen at once, so two can swap.
 *
 * A `renamed_from` that the earlier contract already had has done its work. One that the earlier contract had
 * is undone if the old name is back in the place of the new, so that publishing an older folder goes back.
 * Only enum values `merge`: otherwise what is renamed to a name displaces what had it.
 */
function successors(previous: Names, next: Names, merge = false): Map<string, string> {
  const later = new Map<string, string>();
  for (const [name, sources] of next) {
    const fresh = sources.filter((source) => previous.has(source) && !previous.get(name)?.includes(source));
    for (const source of merge ? fresh : fresh.slice(0, 1)) later.set(source, name);
  }
  const taken = new Set(later.values());
  for (const [name, sources] of previous) {
    if (later.has(name)) continue;
    const successor = next.has(name) ? name : sources.find((each) => next.has(each) && !previous.has(each));
    if (successor !== undefined && (merge || !taken.has(successor))) later.set(name, successor);
  }
  return later;
}

function objectConversion(
  previous: ReadonlyMap<string, Part>,
  next: ReadonlyMap<string, Part>,
  isStored: boolean,
): Conversion | undefined {
  const later = successors(namesOf(previous), namesOf(next));
  const names: [string, string | null][] = [];
  const members: [string, Conversion][] = [];
  for (const { name, shape } of previous.values()) {
    const successor = next.get(later.get(name) ?? '');
    if (successor ? successor.name !== name : isStored) names.push([name, successor?.name ?? null]);
    const inner = successor && shapeConversion(shape, successor.shape, isStored);
    if (inner) members.push([successor.name, inner]);
  }
  if (names.length + members.length === 0) return undefined;
  return { names: Object.fromEntries(names), members: Object.fromEntries(members) };
}

function shapeConversion(previous: Shape, next: Shape, isStored: boolean): Conversion | undefined {
  if (previous.type === 'object' && next.type === 'object')
    return objectConversion(previous.fields, next.fields, isStored);
  if ('items' in previous && 'items' in next) {
    const items = shapeConversion(previous.items, next.items, isStored);
    return items && { items };
  }
  if (previous.type !== 'enum' || next.type !== 'enum') return undefined;
  const valuesOf = ({ values, renamedFrom }: typeof next): Names =>
    new Map(values.map((value) => [value, renamedFrom?.get(value) ?? []]));
  const moved = [...successors(valuesOf(previous), valuesOf(next), true)].filter(([from, to]) => from !== to);
  return moved.length > 0 ? { values: Object.fromEntries(moved) } : undefined;
}
