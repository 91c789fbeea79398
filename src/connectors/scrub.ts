import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../json/json.js';

const placeholder = '[secret]';
/** A piece of a secret that is shorter than this would match ordinary text. */
const minPieceChars = 8;
/** How many backslashes stand before a character that was escaped as JSON three times over. */
const maxBackslashes = 7;

/** Matches an ASCII secret as it is or in base64, with any of its characters escaped for JSON or a URL. */
export function echoPattern(secret: string): RegExp {
  const whole = [secret, basicCredentials(secret), btoa(secret)];
  const pieces = [secret, keyInPair(secret)].flatMap((text) => [text, ...base64Cores(text)]);
  const forms = new Set([...whole, ...pieces.filter(({ length }) => length >= minPieceChars)]);
  const longestFirst = [...forms].sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((form) => form.replace(/./g, spellings)).join('|'), 'gi');
}

/** A secret without a colon is a user name with no password, as APIs that take a key this way expect. */
export function basicCredentials(secret: string): string {
  return btoa(secret.includes(':') ? secret : `${secret}:`);
}

export function scrub(json: Json, echoes: RegExp): Json {
  if (typeof json === 'string') return json.replace(echoes, placeholder);
  if (json instanceof JsonNumber) return json.text.search(echoes) < 0 ? json : placeholder;
  if (isJsonArray(json)) return json.map((item) => scrub(item, echoes));
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([name, member]) => [name.replace(echoes, placeholder), scrub(member, echoes)]),
  );
}

/** Of `user:password`, the password; or the user, where the password is only a filler. Of `Token abc`, `abc`. */
function keyInPair(secret: string): string {
  const [, first = secret, second = ''] = /^([^: ]*)[: ](.*)$/.exec(secret) ?? [];
  return second.length >= minPieceChars ? second : first;
}

/** The characters that `text` alone decides within longer base64, at each of its three alignments. */
function base64Cores(text: string): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + text);
    return (['base64', 'base64url'] as const).map((alphabet) =>
      bytes.toString(alphabet).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3)),
    );
  });
}

function spellings(character: string): string {
  const hex = character.charCodeAt(0).toString(16);
  const literal = /["/\\]/.test(character) ? `\\\\{0,${maxBackslashes}}\\x${hex}` : `\\x${hex}`;
  return `(?:%(?:25)?${hex}|\\\\{1,${maxBackslashes}}u00${hex}|${literal}${character === ' ' ? '|\\+' : ''})`;
}
