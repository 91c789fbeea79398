import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../../../core/values/json.js';

const placeholder = '[secret]';
/** A piece of a secret that is shorter than this would match ordinary text. */
const minPieceChars = 8;

/** The forms in which a secret may come back. */
export interface Echoes {
  /** Longest first, since one may be a part of another. */
  readonly exact: readonly string[];
  readonly unescaped: readonly string[];
}

export function echoesOf(secret: string): Echoes {
  const whole = [secret, encodeURIComponent(secret), basicCredentials(secret), base64(secret)];
  const pieces = [secret, keyInPair(secret)].flatMap((text) => [text, ...base64Cores(text)]);
  const forms = new Set([...whole, ...pieces.filter(({ length }) => length >= minPieceChars)]);
  const exact = [...forms].sort((a, b) => b.length - a.length);
  return { exact, unescaped: exact.map(withoutEscapes).filter((form) => form !== '') };
}

/** A secret without a colon is a user name with no password, as APIs that take a key this way expect. */
export function basicCredentials(secret: string): string {
  return base64(secret.includes(':') ? secret : `${secret}:`);
}

function holdsEcho(text: string, echoes: Echoes): boolean {
  return scrubText(text, echoes) !== text;
}

export function scrub(json: Json, echoes: Echoes): Json {
  if (typeof json === 'string') return scrubText(json, echoes);
  if (json instanceof JsonNumber) return holdsEcho(json.text, echoes) ? placeholder : json;
  if (isJsonArray(json)) return json.map((item) => scrub(item, echoes));
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([name, member]) => [scrubText(name, echoes), scrub(member, echoes)]),
  );
}

/** Of `user:password`, the password; or the user, where the password is only a filler. Of `Token abc`, `abc`. */
function keyInPair(secret: string): string {
  const [, first = secret, second = ''] = /^([^: ]*)[: ](.*)$/.exec(secret) ?? [];
  return second.length >= minPieceChars ? second : first;
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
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

/** An exact echo is cut out. A text with an otherwise escaped one is dropped whole. */
function scrubText(text: string, { exact, unescaped }: Echoes): string {
  const rest = exact.reduce((left, form) => left.replaceAll(form, placeholder), text);
  const plain = withoutEscapes(rest);
  return unescaped.some((form) => plain.includes(form)) ? placeholder : rest;
}

/** The same for a text and for any escaping of it for JSON or a URL, however often that was applied. */
function withoutEscapes(text: string): string {
  return text
    .replace(/(?:%(?:25)*|\\u00)([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    .replaceAll('\\', '')
    .replaceAll('+', ' ')
    .toLowerCase();
}
