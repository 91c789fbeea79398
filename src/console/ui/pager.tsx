import type { JSX } from 'preact';
import { useLocation } from '../app/location.js';

export function Pager({ next }: { next: string | null | undefined }): JSX.Element | null {
  const { pathname, searchParams } = useLocation();
  const isFirst = !searchParams.has('cursor');
  if (isFirst && !next) return null;
  const linkTo = (cursor?: string): string => {
    const query = new URLSearchParams(searchParams);
    // A mark belongs to one page.
    query.delete('marked');
    if (cursor) query.set('cursor', cursor);
    else query.delete('cursor');
    return query.size > 0 ? `${pathname}?${query.toString()}` : pathname;
  };
  return (
    <nav class="row" aria-label="Pages">
      {!isFirst && (
        <a class="button" href={linkTo()}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={linkTo(next)}>
          Next page
        </a>
      )}
    </nav>
  );
}
