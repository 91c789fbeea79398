import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Badge } from '../ui/badge.js';
import { VisibleText } from '../ui/visible-text.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { changedFiles } from '../../core/contract/changed-files.js';

export function VersionDiff({
  before,
  after,
}: Record<'before' | 'after', readonly SourceFile[]>): JSX.Element {
  const changes = useMemo(() => changedFiles(before, after), [before, after]);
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
          {hunks.map(({ range, lines }) => (
            <div key={range?.newStart} class="mono">
              <p class="contract-diff-place">From line {range?.newStart ?? 1}</p>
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
