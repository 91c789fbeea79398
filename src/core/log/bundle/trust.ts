import { refusal } from './failure.js';
import { leadingText } from './lines.js';
import { openCheckpoint, parseCheckpoint, type Checkpoint } from '../checkpoint.js';
import { parseNote, parseVerifierKey, type VerifierKey } from '../signed-note.js';

/** One key on each line. */
export function readKeys(bytes: Buffer, what: string): VerifierKey[] {
  const lines = leadingText(bytes, what).trim().split(/\s+/);
  return lines.map((line) => {
    const key = parseVerifierKey(line);
    if (key) return key;
    throw refusal(
      'malformed',
      `${what} must hold verifier keys, one on each line, as GET /v1/audit/key gives them: <name>+<key id>+<base64>.`,
    );
  });
}

/** A signed note as it was signed, from a file whose line ends an editor may have changed. */
export function readNote(bytes: Buffer, what: string): string {
  return `${leadingText(bytes, what).replaceAll('\r\n', '\n').trim()}\n`;
}

/** What a checkpoint says of itself, whoever signed it. */
export function claimOf(signed: string, what: string): Checkpoint {
  const note = parseNote(signed);
  const checkpoint = note && parseCheckpoint(note.text);
  if (checkpoint) return checkpoint;
  throw refusal(
    'malformed',
    /\n\n[^—\s]{1,6} \S+ \S+\n/.test(signed)
      ? `${what} has lost the dash (—) that begins its signature: it was saved in a code page other than UTF-8.`
      : `${what} is not a signed checkpoint.`,
  );
}

export function trustCheckpoint(signed: string, keys: readonly VerifierKey[], what: string): Checkpoint {
  const checkpoint = openCheckpoint(signed, keys);
  if (checkpoint) return checkpoint;
  claimOf(signed, what);
  const signers = parseNote(signed)?.signatures ?? [];
  if (signers.some(({ name, id }) => keys.some((key) => key.name === name && key.id.equals(id)))) {
    throw refusal('untrusted', `${what} was changed after it was signed: its signature is wrong.`);
  }
  const names = signers.map(({ name, id }) => `${name}+${id.toString('hex')}`).join(', ');
  throw refusal(
    'untrusted',
    `${what} is signed by none of the keys that you gave, but names ${names}. ` +
      'If the key was rotated, get that version from a source that you trust and add it with --key.',
  );
}
