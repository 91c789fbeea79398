import type { JSX } from 'preact';
import { useLocation } from '../app/location.js';

export function Pager({ next }: { next: string | null | undefined }): JSX.Element | null {
  const { pathname, searchParams } = useLocation();
  const isFirst = !searchParams.has('cursor');
  if (isFirst && !next) return null;
  return (
    <nav class="row" aria-label="Pages">
      {!isFirst && (
        <a class="button" href={pathname}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={`${pathname}?cursor=${encodeURIComponent(next)}`}>
          Next page
        </a>
      )}
    </nav>
  );
}
