import type { JSX } from 'preact';
import { VisibleText } from '../ui/visible-text.js';

/** Null means any. */
export interface FreezeTarget {
  readonly actor: string | null;
  readonly agent: string | null;
}

export function TargetName({ target: { actor, agent } }: { target: FreezeTarget }): JSX.Element {
  return (
    <span>
      <strong>{agent === null ? 'Every agent' : <VisibleText text={agent} />}</strong>{' '}
      <span class="muted">acting for</span>{' '}
      <strong>{actor === null ? 'anyone' : <VisibleText text={actor} />}</strong>
    </span>
  );
}
