import type { SourceFile } from '../../core/contract/contract.js';

/** An item of `contracts.files`. */
interface StoredFile {
  readonly path: string;
  readonly text: string;
}

export function encodeFiles(files: readonly SourceFile[]): StoredFile[] {
  return files.map(({ path, text }) => ({ path, text }));
}

export function decodeFiles(stored: unknown): SourceFile[] {
  return (stored as StoredFile[]).map(({ path, text }) => ({ path, text }));
}
