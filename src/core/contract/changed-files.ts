import { structuredPatch, type StructuredPatchHunk } from 'diff';
import type { SourceFile } from './contract.js';
import { cleanText, compareText } from './diagnostic.js';

const contextLines = 3;
/** Finding the shortest difference takes time by the square of its length. */
const maxEditedLines = 2000;

export interface ChangedFile {
  readonly path: string;
  readonly fate: 'Added' | 'Removed' | 'Changed';
  /** One without a `range` replaces the whole file. Each line starts with `+`, `-` or a space. */
  readonly hunks: readonly {
    readonly range?: Omit<StructuredPatchHunk, 'lines'>;
    readonly lines: string[];
  }[];
}

/** How two versions of a contract differ. Line ends and byte-order marks do not count. */
export function changedFiles(old: readonly SourceFile[], next: readonly SourceFile[]): ChangedFile[] {
  const [before, after] = [textsByPath(old), textsByPath(next)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort(compareText)
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({
      path,
      fate: !before.has(path) ? 'Added' : !after.has(path) ? 'Removed' : 'Changed',
      hunks: hunksOf(before.get(path) ?? '', after.get(path) ?? ''),
    }));
}

function hunksOf(before: string, after: string): ChangedFile['hunks'] {
  const options = { context: contextLines, maxEditLength: maxEditedLines };
  const patch = structuredPatch('', '', before, after, '', '', options);
  if (!patch) return [{ lines: [...marked('-', before), ...marked('+', after)] }];
  return patch.hunks.map(({ lines, ...range }) => ({ range, lines }));
}

function textsByPath(files: readonly SourceFile[]): Map<string, string> {
  return new Map(files.map(({ path, text }) => [path, cleanText(text).replace(/(?<!\n)$/, '\n')]));
}

function marked(sign: string, text: string): string[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => sign + line);
}
