import type { Json } from '../../../core/values/json.js';
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { CountersignError } from '../../../core/error.js';

/** A row as a file gives it. `null` stands for an empty cell. */
export interface SourceRow {
  /** The line on which the row starts. */
  readonly line: number;
  /** Which record it is, where a line may hold many. */
  readonly item?: string;
  readonly values: ReadonlyMap<string, Json>;
  /** Why the row could not be read. It then has no values. */
  readonly fault?: string;
}

export interface SourceOptions {
  readonly encoding: string;
  /** The column or key that holds the id. */
  readonly id: string;
  readonly ignore: readonly string[];
}

/** Names and enum values match whatever their case, spaces, hyphens and underscores. An exact one wins. */
export function matchName(text: string, names: readonly string[]): string | undefined {
  if (names.includes(text)) return text;
  const loose = (name: string): string => name.toLowerCase().replace(/[\s_\p{Cf}-]/gu, '');
  const [only, ...others] = names.filter((name) => loose(name) === loose(text));
  return others.length === 0 ? only : undefined;
}

export const maxRowBytes = 512 * 1024;
const chunkBytes = 16 * 1024;

/** A fault that keeps the rest of the file from being read. */
export function unreadable(message: string): CountersignError {
  return new CountersignError('unreadable_file', message);
}

/** The encoding that the file's byte order mark declares, or else the given one. */
export async function encodingOf(path: string, given = 'utf-8'): Promise<string> {
  const file = await open(path).catch((error: unknown) => {
    throw unreadable(`Cannot open ${path} (${String((error as NodeJS.ErrnoException).code)}).`);
  });
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw unreadable(`${path} must be a file, since it is read twice.`);
    if (stats.size === 0) throw unreadable(`${path} is empty.`);
    const start = (await file.read(Buffer.alloc(4), 0, 4, 0)).buffer.toString('hex');
    if (['504b0304', 'd0cf11e0'].includes(start)) {
      throw unreadable(`${path} is a workbook or an archive. Save the sheet as "CSV UTF-8".`);
    }
    if (start.startsWith('efbbbf')) return 'utf-8';
    return start.startsWith('fffe') ? 'utf-16le' : start.startsWith('feff') ? 'utf-16be' : given;
  } finally {
    await file.close();
  }
}

export async function* readText(path: string, encoding: string): AsyncGenerator<string> {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const bytes of createReadStream(path, { highWaterMark: chunkBytes })) {
      yield decoder.decode(bytes as Buffer, { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_NOT_SUPPORTED') throw unreadable(`--encoding ${encoding} is not known.`);
    if (code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw unreadable(
      `${path} is not ${encoding.toUpperCase()}. Save it as UTF-8, or name its encoding, such as --encoding windows-1252.`,
    );
  }
}
