import type { Screened } from '../../store/conversations/conversation.js';
import type { Flag } from '../flag.js';
import { apiKeysIn } from './api-keys.js';
import { cardNumbersIn } from './card-numbers.js';
import { nationalIdsIn } from './national-ids.js';

const finders = { api_key: apiKeysIn, card_number: cardNumbersIn, national_id: nationalIdsIn };

const invisible = /\p{Default_Ignorable_Code_Point}/gu;

/** A string, with the colon after it if it is a key, or else a number. */
const jsonLiteral = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|-?\d[\d.eE+-]*/g;

interface Secret {
  readonly start: number;
  end: number;
  readonly label: string;
}

/** Replaces each secret by the name of its kind, and leaves every other character as it was. JSON stays valid. */
export function redact(text: string): Screened {
  const { plain, offsets } = plainView(text);
  const spans = Object.entries(finders)
    .flatMap(([name, find]) => find(plain).map((span) => ({ name, ...span })))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const flags = new Map<string, Flag>();
  const secrets: Secret[] = [];
  for (const { name, reason, ...span } of spans) {
    const start = offsets[span.start] ?? 0;
    const end = (offsets[span.end - 1] ?? 0) + 1;
    const last = secrets.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else {
      secrets.push({ start, end, label: `[redacted ${name.replace('_', ' ')}]` });
      if (!flags.has(name)) flags.set(name, { name, score: 1, reason });
    }
  }
  const replace = secrets.length > 0 && isJson(text) ? replaceInJson : replaceInText;
  return { flags: [...flags.values()], text: replace(text, secrets) };
}

function replaceInText(text: string, secrets: readonly Secret[]): string {
  const heads = secrets.map(({ start, label }, at) => text.slice(secrets[at - 1]?.end ?? 0, start) + label);
  return heads.join('') + text.slice(secrets.at(-1)?.end ?? 0);
}

/** Changes only literals, and keeps the type of each, since a client checks it: a secret number becomes 0. */
function replaceInJson(text: string, secrets: readonly Secret[]): string {
  let next = 0;
  /** It is asked from left to right. */
  function secretIn(start: number, length: number): Secret | undefined {
    while ((secrets[next]?.end ?? Infinity) <= start) next++;
    return (secrets[next]?.start ?? Infinity) < start + length ? secrets[next] : undefined;
  }
  return text.replace(
    jsonLiteral,
    (literal, body: string | undefined, colon: string | undefined, at: number) => {
      const first = secretIn(at, literal.length);
      // A private key with no end runs on over every later member, whose names the client needs.
      if (!first || (colon && first.start < at)) return literal;
      if (body === undefined) return '0';
      let last: Secret | undefined;
      const kept = body.replace(/\\u.{4}|\\.|[^]/g, (character, offset: number) => {
        const previous = last;
        last = secretIn(at + 1 + offset, character.length);
        return !last ? character : last === previous ? '' : last.label;
      });
      return `"${kept}"${colon ?? ''}`;
    },
  );
}

/** A bare number is taken for text. */
function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) !== 'number';
  } catch {
    return false;
  }
}

/** The text as a reader takes it, with the place in `text` of each of its characters. */
function plainView(text: string): { plain: string; offsets: number[] } {
  const aligned = text
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\\[nrt]/g, '\n\n')
    .replace(invisible, ({ length }) => '\0'.repeat(length));
  const offsets: number[] = [];
  for (let at = 0; at < aligned.length; at++) if (aligned[at] !== '\0') offsets.push(at);
  return { plain: aligned.replaceAll('\0', ''), offsets };
}
