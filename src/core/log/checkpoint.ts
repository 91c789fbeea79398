import { hashBytes } from './merkle.js';
import { splitCheckpoint } from './note-syntax.js';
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

/** Reads a note's text. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const parts = splitCheckpoint(text);
  const root = parseBase64(parts?.root);
  return parts && root?.length === hashBytes ? { ...parts, root } : undefined;
}

/** The checkpoint in a signed note, if one of these keys signed it and is named for its origin. */
export function openCheckpoint(signed: string, keys: readonly VerifierKey[]): Checkpoint | undefined {
  const note = parseNote(signed);
  const checkpoint = note && parseCheckpoint(note.text);
  return note && keys.some((key) => key.name === checkpoint?.origin && isSignedBy(note, key))
    ? checkpoint
    : undefined;
}
