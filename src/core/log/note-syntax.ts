// The text of C2SP notes, keys and checkpoints. Base64 is left as it is, so that a browser can use this too.

/** The byte that stands before an Ed25519 key. */
export const ed25519 = 0x01;
export const keyIdBytes = 4;
const maxSignatures = 100;

export function splitVerifierKey(text: string): { name: string; id: string; encoded: string } | undefined {
  const [, name, id = '', encoded = ''] = /^([^\s+]+)\+([\da-f]{8})\+(\S+)$/.exec(text) ?? [];
  return name === undefined ? undefined : { name, id, encoded };
}

export function splitNote(
  note: string,
): { text: string; signatures: { name: string; encoded: string }[] } | undefined {
  const split = note.lastIndexOf('\n\n');
  if (split < 0 || !note.endsWith('\n') || !note.isWellFormed() || /[^\n -\uffff]/.test(note))
    return undefined;
  const lines = note.slice(split + 2, -1).split('\n');
  if (lines.length > maxSignatures) return undefined;
  const signatures = [];
  for (const line of lines) {
    const [, name, encoded = ''] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    if (name === undefined) return undefined;
    signatures.push({ name, encoded });
  }
  return { text: note.slice(0, split + 1), signatures };
}

/** Lines after the third are extensions, which the format lets a reader pass over. */
export function splitCheckpoint(text: string): { origin: string; size: number; root: string } | undefined {
  const [, origin, digits, root = ''] = /^([^\n]+)\n(0|[1-9]\d*)\n([^\n]+)\n(?:[^\n]+\n)*$/.exec(text) ?? [];
  const size = Number(digits);
  return origin === undefined || !Number.isSafeInteger(size) ? undefined : { origin, size, root };
}
