import { closest } from '../expression/suggest.js';

const maxQuotedCharacters = 80;
const maxListedNames = 12;

export function quoted(text: string): string {
  return `\`${text.length > maxQuotedCharacters ? `${text.slice(0, maxQuotedCharacters)}…` : text}\``;
}

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, maxListedNames).map(quoted).join(', ');
  return names.length > maxListedNames ? `${shown}, …` : shown;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}

/** The hint for a word that is not one of `candidates`. */
export function suggestion(word: string, candidates: Iterable<string>): string {
  const names = [...candidates];
  const match = closest(word, names);
  if (match !== undefined) return `Did you mean ${quoted(match)}?`;
  return names.length > 0 ? `Use one of ${listed(names)}.` : 'None is defined yet: define it first.';
}
