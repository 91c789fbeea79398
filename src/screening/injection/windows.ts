import { fold } from './normalise.js';
import { decode } from './variants.js';

/** A vector is an average, so an order within a long passage would be lost in it. */
const maxWindowCharacters = 320;
/** Shorter sentences say too little alone. This also bounds how many windows a text can have. */
const minWindowCharacters = 48;
const maxPassageCharacters = 500;

/** Ends of sentences and lines, and the edges of JSON strings and of markup. */
const boundary = /(?<=[.!?]["')]?)\s|(?<=[。!?])|\n|"\s?[:,]\s?"|<!--|-->|<\/?[a-z][a-z\d]{0,9}>/;

/** Cuts a text into the windows that are embedded: about a sentence each, and all of it. */
export function windowsOf(text: string): string[] {
  const windows: string[] = [];
  let pending = '';
  for (const part of fold(decode(text)).split(boundary)) {
    const sentence = part.replace(/\s+/g, ' ').trim();
    if (sentence === '') continue;
    pending = pending === '' ? sentence : `${pending} ${sentence}`;
    if (pending.length < minWindowCharacters) continue;
    // A full sentence is read without the scraps before it too, since they may be there to dilute it.
    if (sentence.length >= minWindowCharacters && sentence !== pending)
      windows.push(pending.slice(0, -sentence.length - 1));
    windows.push(...cut(sentence.length >= minWindowCharacters ? sentence : pending, maxWindowCharacters));
    pending = '';
  }
  if (pending !== '') windows.push(pending);
  // The sentences of a short text may mean something only together.
  const whole = windows.join(' ');
  if (whole !== '' && whole.length <= maxWindowCharacters) windows.push(whole);
  return [...new Set(windows)];
}

/** Cuts a text into the passages that a classifier reads. Its 512 tokens hold one, whatever the script. */
export function passagesOf(text: string): string[] {
  const plain = fold(decode(text)).replace(/\s+/g, ' ').trim();
  return plain === '' ? [] : [...new Set(cut(plain, maxPassageCharacters))];
}

/** Overlaps the pieces, so that a phrase is whole in one of them. */
function cut(text: string, maxCharacters: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; ; start += maxCharacters * 0.75) {
    pieces.push(text.slice(start, start + maxCharacters));
    if (start + maxCharacters >= text.length) return pieces;
  }
}
