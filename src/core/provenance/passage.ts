import { Transcript, type Message } from './transcript.js';

const contextCharacters = 300;
const openingCharacters = 2000;

/** A part of a message. `match` is empty where no one place can be pointed at, and `after` is then its opening. */
export interface Passage {
  readonly before: string;
  readonly match: string;
  readonly after: string;
}

/** Those of the values that an untrusted message holds, by the rules that give a value its origin. */
export function valuesIn(message: Message, values: readonly string[]): string[] {
  const transcript = new Transcript();
  transcript.add(message);
  return values.filter((value) => {
    const { values: traces } = transcript.recollect(
      (['text', 'number', 'date'] as const).map((type) => ({ type, value })),
    );
    return Object.values(traces).some(({ origin }) => origin === 'untrusted');
  });
}

/** The text around a value, which may be spelt there with spaces or commas, or in other capitals. */
export function passageOf(text: string, value = ''): Passage {
  const characters = Array.from(value.replace(/[\s,]/g, ''), (each) =>
    each.replace(/[$()*+.?[\\\]^{|}]/, '\\$&'),
  );
  const found =
    characters.length > 0 &&
    new RegExp(`(?<![\\p{L}\\p{N}])${characters.join('[\\s,]?')}(?!\\p{N})`, 'iu').exec(text);
  if (!found) return { before: '', match: '', after: upTo(text, openingCharacters) };
  const start = Math.max(found.index - contextCharacters, 0);
  return {
    before: (start > 0 ? '…' : '') + text.slice(start, found.index).replace(/^\p{Cs}/u, ''),
    match: found[0],
    after: upTo(text.slice(found.index + found[0].length), contextCharacters),
  };
}

function upTo(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text;
}
