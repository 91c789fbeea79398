import { structuredPatch } from 'diff';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { SourceFile } from './versions.js';
import { cleanText, compareText } from '../../core/contract/diagnostic.js';
import { Badge } from '../ui/badge.js';
import { VisibleText } from '../ui/visible-text.js';

const contextLines = 3;
/** Finding the shortest difference takes time by the square of its length. */
const maxEditedLines = 2000;

interface Hunk {
  readonly newStart: number;
  /** Each starts with `+`, `-` or a space. */
  readonly lines: readonly string[];
}

export function VersionDiff({
  before,
  after,
}: Record<'before' | 'after', readonly SourceFile[]>): JSX.Element {
  const changes = useMemo(() => {
    const [old, next] = [textsByPath(before), textsByPath(after)];
    return [...new Set([...old.keys(), ...next.keys()])]
      .sort(compareText)
      .filter((path) => old.get(path) !== next.get(path))
      .map((path) => ({
        path,
        fate: !old.has(path) ? 'Added' : !next.has(path) ? 'Removed' : 'Changed',
        hunks: hunksOf(old.get(path) ?? '', next.get(path) ?? ''),
      }));
  }, [before, after]);
  return (
    <div class="stack">
      {changes.map(({ path, fate, hunks }) => (
        <div key={path} class="contract-diff">
          <h3 class="row">
            <code>
              <VisibleText text={path} />
            </code>
            <Badge>{fate}</Badge>
          </h3>
          {hunks.map(({ newStart, lines }) => (
            <div key={newStart} class="mono">
              <p class="contract-diff-place">From line {newStart}</p>
              {lines.map((line, index) => {
                const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'div';
                return (
                  <Line key={index} class="contract-diff-line">
                    <span>{line[0]}</span>
                    <VisibleText text={line.slice(1) || ' '} />
                  </Line>
                );
              })}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}

function textsByPath(files: readonly SourceFile[]): Map<string, string> {
  return new Map(files.map(({ path, text }) => [path, cleanText(text).replace(/(?<!\n)$/, '\n')]));
}

function hunksOf(before: string, after: string): readonly Hunk[] {
  const options = { context: contextLines, maxEditLength: maxEditedLines };
  const marked = (sign: string, text: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => sign + line);
  return (
    structuredPatch('', '', before, after, '', '', options)?.hunks ?? [
      { newStart: 1, lines: [...marked('-', before), ...marked('+', after)] },
    ]
  );
}
