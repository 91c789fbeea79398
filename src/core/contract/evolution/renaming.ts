/**
 * What one activation renamed and removed. The ledger keeps each, so that what was written under earlier
 * names can be read under today's. These types are a stored form.
 */
import { isJsonArray, isJsonObject, type Json } from '../../values/json.js';
import { own } from '../../values/value.js';

/** How a value changes. What it does not mention stays as it is. */
export interface Conversion {
  /** Of a record or an object: each earlier member's new name, or `null` if it is removed. */
  readonly names?: Readonly<Record<string, string | null>>;
  /** By new name. */
  readonly members?: Readonly<Record<string, Conversion>>;
  readonly items?: Conversion;
  /** Of an enum: each earlier value's new one. */
  readonly values?: Readonly<Record<string, string>>;
}

/** An entity, or a named action with its input. */
export interface SubjectChange {
  readonly from: string;
  readonly to: string;
  readonly conversion: Conversion;
}

export interface Renaming {
  readonly entities: readonly SubjectChange[];
  readonly actions: readonly SubjectChange[];
}

export interface PastRenaming extends Renaming {
  /** The activation's place in the log, and its time. */
  readonly position: number;
  readonly at_ms: number;
}

export const noRenaming: Renaming = { entities: [], actions: [] };

export function isEmptyRenaming({ entities, actions }: Renaming): boolean {
  return entities.length + actions.length === 0;
}

/** Oldest first. */
export function pastRenamings({
  ledger,
}: {
  readonly ledger?: { readonly renamings?: readonly PastRenaming[] };
}): readonly PastRenaming[] {
  return ledger?.renamings ?? [];
}

/** What became of the subject that had this name. `undefined` if it is gone, and another has its name. */
export function changeFrom(changes: readonly SubjectChange[], name: string): SubjectChange | undefined {
  return changes.find(({ from }) => from === name) ?? unlessTaken(changes, name);
}

/** Where the subject that has this name came from. `undefined` if it is new, and another had its name. */
export function changeTo(changes: readonly SubjectChange[], name: string): SubjectChange | undefined {
  return changes.find(({ to }) => to === name) ?? unlessTaken(changes, name);
}

function unlessTaken(changes: readonly SubjectChange[], name: string): SubjectChange | undefined {
  const isTaken = changes.some(({ from, to }) => from === name || to === name);
  return isTaken ? undefined : { from: name, to: name, conversion: {} };
}

/** `undefined` if the member is removed. */
export function laterName({ names = {} }: Conversion, name: string): string | undefined {
  const later = own(names, name);
  if (later !== undefined) return later ?? undefined;
  return Object.values(names).includes(name) ? undefined : name;
}

/** `undefined` if the member is new, and another had its name. */
export function earlierName({ names = {} }: Conversion, name: string): string | undefined {
  const moved = Object.keys(names).find((earlier) => names[earlier] === name);
  return moved ?? (Object.hasOwn(names, name) ? undefined : name);
}

export function memberConversion({ members = {} }: Conversion, name: string): Conversion {
  return own(members, name) ?? {};
}

/** A part that is not of the expected form is left as it is. */
export function convert<T extends Json>(conversion: Conversion, value: T): T;
export function convert(conversion: Conversion, value: Json): Json {
  const { names, members, items, values } = conversion;
  if (typeof value === 'string') return (values && own(values, value)) ?? value;
  if (isJsonArray(value)) return items ? value.map((item) => convert(items, item)) : value;
  if (!isJsonObject(value) || !(names ?? members ?? items)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      const later = laterName(conversion, name);
      return later === undefined
        ? []
        : [[later, convert(items ?? memberConversion(conversion, later), member)]];
    }),
  );
}

/** Undoes the renames. Of several values that became one, it gives one. */
export function inverse(conversion: Conversion): Conversion {
  const { names, members, items, values } = conversion;
  const flipped = (pairs: Readonly<Record<string, string | null>>): Record<string, string> =>
    Object.fromEntries(Object.entries(pairs).flatMap(([from, to]) => (to === null ? [] : [[to, from]])));
  const inverted = Object.entries(members ?? {}).map(
    ([name, member]) => [earlierName(conversion, name) ?? name, inverse(member)] as const,
  );
  return {
    names: names && flipped(names),
    members: members && Object.fromEntries(inverted),
    items: items && inverse(items),
    values: values && flipped(values),
  };
}

/** A member or an enum value, by its path, such as `order.lines.sku`. */
export interface Move {
  readonly kind: 'member' | 'value';
  readonly from: readonly string[];
  /** `null` if it is removed. */
  readonly to: readonly string[] | null;
}

export function movesOf({ from, to, conversion }: SubjectChange): Move[] {
  const walk = (each: Conversion, earlier: string[], later: string[]): Move[] => {
    const listed = (kind: Move['kind'], pairs: Conversion['names'] = {}): Move[] =>
      Object.entries(pairs).map(([old, name]) => ({
        kind,
        from: [...earlier, old],
        to: name === null ? null : [...later, name],
      }));
    return [
      ...listed('member', each.names),
      ...listed('value', each.values),
      ...(each.items ? walk(each.items, earlier, later) : []),
      ...Object.entries(each.members ?? {}).flatMap(([name, member]) =>
        walk(member, [...earlier, earlierName(each, name) ?? name], [...later, name]),
      ),
    ];
  };
  return walk(conversion, [from], [to]);
}

/** Each rename, with the names as a contract's author would write them. */
export function listRenames({ entities, actions }: Renaming): { from: string; to: string }[] {
  return [...entities, ...actions].flatMap((change) => [
    ...(change.from === change.to ? [] : [{ from: change.from, to: change.to }]),
    ...movesOf(change).flatMap(({ from, to }) => (to ? [{ from: from.join('.'), to: to.join('.') }] : [])),
  ]);
}
