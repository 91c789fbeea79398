import { maxLineBytes } from './format.js';
import { refusal } from './failure.js';

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly bytes: Buffer;
  readonly terminated: boolean;
}

const [lineFeed, carriageReturn] = [0x0a, 0x0d];

/** The lines that each chunk completes, without their LF or CRLF. Empty ones are left out. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<Line[], void> {
  let number = 1;
  let parts: Buffer[] = [];
  let partBytes = 0;
  const take = (terminated: boolean): Line[] => {
    const whole = parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
    const bytes = whole.at(-1) === carriageReturn ? whole.subarray(0, -1) : whole;
    [parts, partBytes] = [[], 0];
    const line = { number: number++, bytes, terminated };
    return bytes.length > 0 ? [line] : [];
  };
  for await (const given of chunks) {
    const chunk = Buffer.from(given.buffer, given.byteOffset, given.length);
    const lines: Line[] = [];
    for (let at = 0; at < chunk.length;) {
      const found = chunk.indexOf(lineFeed, at);
      const end = found < 0 ? chunk.length : found;
      parts.push(chunk.subarray(at, end));
      partBytes += end - at;
      if (partBytes > maxLineBytes) {
        yield lines;
        throw refusal('malformed', `Line ${number} is longer than the limit of ${maxLineBytes} bytes.`);
      }
      if (found >= 0) lines.push(...take(true));
      at = end + 1;
    }
    yield lines;
  }
  yield take(false);
}

/** The text of a file's first line, or of a small file, without a byte order mark. */
export function leadingText(bytes: Buffer, what: string): string {
  if (['fffe', 'feff'].includes(bytes.toString('hex', 0, 2)) || bytes.subarray(0, 2).includes(0)) {
    throw refusal(
      'malformed',
      `${what} is UTF-16, as a redirect (>) in Windows PowerShell writes, or is not text. ` +
        'Have the program write the file itself (--output, --save, curl -o), or save it as UTF-8.',
    );
  }
  return new TextDecoder().decode(bytes);
}
