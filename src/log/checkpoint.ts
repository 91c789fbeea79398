import { hashBytes } from './merkle.js';
import { isSignedBy, parseBase64, parseNote, type VerifierKey } from './signed-note.js';

/** A C2SP checkpoint: the root of a log's first `size` entries. */
export interface Checkpoint {
  readonly origin: string;
  readonly size: number;
  readonly root: Buffer;
}

/** The text that is signed. */
export function formatCheckpoint({ origin, size, root }: Checkpoint): string {
  return `${origin}\n${size}\n${root.toString('base64')}\n`;
}

/** Reads a note's text. Lines after the third are extensions, which the format lets a reader pass over. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const [, origin, digits, encoded] = /^([^\n]+)\n(0|[1-9]\d*)\n([^\n]+)\n(?:[^\n]+\n)*$/.exec(text) ?? [];
  const [size, root] = [Number(digits), parseBase64(encoded)];
  if (origin === undefined || !Number.isSafeInteger(size) || root?.length !== hashBytes) return undefined;
  return { origin, size, root };
}

/** The checkpoint in a signed note, if one of these keys signed it and is named for its origin. */
export function openCheckpoint(signed: string, keys: readonly VerifierKey[]): Checkpoint | undefined {
  const note = parseNote(signed);
  const checkpoint = note && parseCheckpoint(note.text);
  return note && keys.some((key) => key.name === checkpoint?.origin && isSignedBy(note, key))
    ? checkpoint
    : undefined;
}
