import { structuredPatch } from 'diff';
import type { SourceFile } from '../../../core/contract/contract.js';
import { cleanText, compareText } from '../../../core/contract/diagnostic.js';
import { visible } from '../../terminal.js';

const contextLines = 3;
/** Finding the shortest difference takes time by the square of its length. */
const maxEditedLines = 2000;

/** A unified diff that is safe to print. Line ends and byte-order marks do not count. */
export function contractDiff(old: readonly SourceFile[], next: readonly SourceFile[]): string {
  const before = textsByPath(old);
  const after = textsByPath(next);
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort(compareText)
    .filter((path) => before.get(path) !== after.get(path))
    .flatMap((path) => [
      `--- ${before.has(path) ? `active/${path}` : '/dev/null'}`,
      `+++ ${after.has(path) ? `new/${path}` : '/dev/null'}`,
      ...changedLines(before.get(path) ?? '', after.get(path) ?? ''),
    ])
    .map(visible)
    .join('\n');
}

function textsByPath(files: readonly SourceFile[]): Map<string, string> {
  return new Map(files.map(({ path, text }) => [path, cleanText(text).replace(/(?<!\n)$/, '\n')]));
}

function changedLines(before: string, after: string): string[] {
  const options = { context: contextLines, maxEditLength: maxEditedLines };
  const patch = structuredPatch('', '', before, after, '', '', options);
  if (!patch) return ['@@ the whole file @@', ...marked('-', before), ...marked('+', after)];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

function marked(sign: string, text: string): string[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => sign + line);
}
