import type { JSX } from 'preact';
import type { Diagnostic, Excerpt } from '../../core/contract/diagnostic.js';
import { Worded } from './worded.js';

interface ProblemListProps {
  readonly label: string;
  readonly diagnostics: readonly Diagnostic[];
  readonly onReveal: (place: Excerpt) => void;
}

export function ProblemList({ label, diagnostics, onReveal }: ProblemListProps): JSX.Element | null {
  if (diagnostics.length === 0) return null;
  const link = (place: Excerpt): JSX.Element => (
    <button
      type="button"
      class="playground-place mono"
      onClick={() => {
        onReveal({ ...place });
      }}
    >
      {place.file}:{place.line}:{place.column}
    </button>
  );
  return (
    <ul class="playground-problems" aria-label={label}>
      {diagnostics.map((each, index) => (
        <li key={index}>
          <p>
            {link(each)} <Worded text={each.message} />
          </p>
          <p class="muted">
            <Worded text={each.hint} />
          </p>
          {each.first && <p class="muted">{link(each.first)} First defined here.</p>}
          {each.related && (
            <p class="muted">
              {link(each.related)} <Worded text={each.related.label} />
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}
