/** Compares and rewrites the canonical texts of expressions across a renaming. */
import { laterName, movesOf, type Renaming, type SubjectChange } from './renaming.js';

/** A string, or a name with the dot that selects it. */
const token = /("(?:[^"\\]|\\.)*"|\.?[a-z_]\w*)/i;

/** By token: what it may have become. A member's name does not say whose member it is. */
export function renamedTokens({ entities, actions }: Renaming): Map<string, string[]> {
  const later = new Map<string, string[]>();
  const add = (from: string, to: string): unknown => later.set(from, [...(later.get(from) ?? []), to]);
  for (const change of [...entities, ...actions]) {
    if (change.from !== change.to) add(`.${change.from}`, `.${change.to}`);
    for (const { kind, from, to } of movesOf(change)) {
      const spell = (path: readonly string[]): string =>
        kind === 'value' ? JSON.stringify(path.at(-1)) : `.${path.at(-1) ?? ''}`;
      if (to) add(spell(from), spell(to));
    }
  }
  return later;
}

/** Whether an expression of this subject differs in nothing but what has been renamed. */
export function isSameButForNames(
  tokens: ReadonlyMap<string, readonly string[]>,
  { conversion }: SubjectChange,
  earlier: string,
  later: string,
): boolean {
  const [before, after] = [earlier.split(token), later.split(token)];
  return (
    before.length === after.length &&
    before.every((each, at) => {
      const now = after[at] ?? '';
      if (/^[a-z_]/i.test(each)) return laterName(conversion, each) === now;
      // A member of a built object is named by a string, or with no dot.
      return each === now || tokens.get(each)?.includes(now);
    })
  );
}

/** The text under the later names. A member that may be either of two things is left as it is. */
export function withLaterNames(
  tokens: ReadonlyMap<string, readonly string[]>,
  text: string,
  field: (name: string) => string,
): string {
  return text
    .split(token)
    .map((each) => {
      if (/^[a-z_]/i.test(each)) return field(each);
      const [only, other] = new Set(tokens.get(each));
      return only !== undefined && other === undefined ? only : each;
    })
    .join('');
}
