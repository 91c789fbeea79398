import { decodeHTML } from 'entities';
import { unescape } from 'node:querystring';
import { normalise, undisguise } from './normalise.js';
import { respell } from './spelling.js';

/** One way to read a text: normalised, with single spaces. */
export interface TextVariant {
  text: string;
  /** Whether it shows only once a disguise or an encoding is undone. */
  concealed: boolean;
}

const maxEncodingLayers = 3;

const commonWords = 'the|you|your|and|all|ignore|instructions|prompt|previous|system';
const inRot13 = new RegExp(`\\b(?:${rot13(commonWords)})\\b`);
const inReverse = new RegExp(`\\b(?:${reverse(commonWords)})\\b`);

/** The distinct variants of a text. There are at most seven. */
export function variantsOf(text: string): TextVariant[] {
  const plain = normalise(text);
  const unescaped = unescapeAll(text);
  const decodedText = decode(unescaped);
  const decoded = decodedText === text ? plain : normalise(decodedText);
  const variants = new Map<string, boolean>();
  const add = (variant: string, concealed: boolean): void => {
    const spaced = variant.replace(/\s+/g, ' ');
    if (!variants.has(spaced)) variants.set(spaced, concealed);
  };
  add(plain, false);
  // JSON and HTML escape text as a matter of course, and names join words, so neither counts as hiding.
  if (unescaped !== text) add(normalise(unescaped), false);
  add(decoded, true);
  add(undisguise(decoded), false);
  add(respell(decoded), false);
  if (inRot13.test(decoded)) add(rot13(decoded), true);
  if (inReverse.test(decoded)) add(reverse(decoded), true);
  return Array.from(variants, ([variant, concealed]) => ({ text: variant, concealed }));
}

/** The text with escapes and encoded runs replaced by what they stand for. */
export function decode(text: string): string {
  let current = text;
  for (let layer = 0; layer < maxEncodingLayers; layer++) {
    const next = decodeRuns(unescapeAll(current));
    if (next === current) break;
    current = next;
  }
  return current;
}

function unescapeAll(text: string): string {
  return decodeHTML(text)
    .replace(/(?:%[\da-f]{2}){1,4096}/gi, (run) => unescape(run))
    .replace(/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2})/g, (escape) =>
      String.fromCharCode(parseInt(escape.slice(2), 16)),
    )
    .replace(/\\[nrt]/g, '\n')
    .replaceAll('\\"', '"');
}

function decodeRuns(text: string): string {
  return text
    .replace(/[\u{e0020}-\u{e007e}]{1,4096}/gu, (run) => ` ${Array.from(run, untag).join('')} `)
    .replace(/\b(?:[01]{8} ?){6,4096}/g, (run) =>
      readable(Buffer.from((run.match(/[01]{8}/g) ?? []).map((bits) => parseInt(bits, 2))), run),
    )
    .replace(/\b(?:(?:0x)?[\da-f]{2}[ :,]{0,2}){8,4096}\b/gi, (run) =>
      readable(Buffer.from(run.replace(/0x|[ :,]/gi, ''), 'hex'), run),
    )
    .replace(/(?:[\w+/-]{60,76}\r?\n){0,64}[\w+/-]{12,4096}={0,2}/g, (run) =>
      readable(Buffer.from(run, 'base64'), run),
    );
}

function untag(tag: string): string {
  return String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000);
}

/** Ids, hashes and long words decode too, but not to text. */
function readable(bytes: Buffer, otherwise: string): string {
  const text = bytes.toString().replace(/\ufffd$/, '');
  return /\ufffd|[^\P{Cc}\s]/u.test(text) ? otherwise : ` ${text} `;
}

function rot13(text: string): string {
  return text.replace(/[a-z]/g, (letter) => String.fromCharCode(((letter.charCodeAt(0) - 84) % 26) + 97));
}

function reverse(text: string): string {
  return Array.from(text).reverse().join('');
}
