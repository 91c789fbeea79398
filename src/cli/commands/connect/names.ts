/** Names that a contract accepts, for things that another system has named. */
import { maxNameCharacters } from '../../../core/contract/bounds.js';

/** Leaves room for what `freeName` adds. */
const maxStemCharacters = maxNameCharacters - 12;

/** `OrderID` is `order_id`, and `Größe` is `grosse`. A name with no Latin letter in it is `fallback`. */
export function snakeCase(text: string, fallback: string): string {
  if (/^[a-z][a-z\d_]*$/.test(text)) return text;
  const name = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replaceAll('ß', 'ss')
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '_')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');
  if (name === '') return fallback;
  return (/^\d/.test(name) ? `${fallback}_${name}` : name).slice(0, maxNameCharacters);
}

/** `wanted`, or the first of `wanted_<suffix>`, `wanted_2`, `wanted_3`… that is free. It is added to `taken`. */
export function freeName(
  wanted: string,
  suffix: string,
  taken: Set<string>,
  isReserved: (name: string) => boolean,
): string {
  const stem = wanted.slice(0, maxStemCharacters);
  let name = isReserved(wanted) ? `${stem}_${suffix}` : wanted;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${String(number)}`;
  taken.add(name);
  return name;
}

/** Those whose own name is usable come first, so that `order_id` keeps its name beside `"OrderId"`. */
export function exactNamesFirst<T>(items: readonly T[], nameOf: (item: T) => string): T[] {
  const rank = (item: T): number => Number(snakeCase(nameOf(item), '') !== nameOf(item));
  return items.toSorted((a, b) => rank(a) - rank(b));
}
