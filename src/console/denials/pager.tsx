import type { JSX } from 'preact';
import { Button } from '../ui/button.js';
import type { Pages } from './use-pages.js';

export function Pager({ pages, next }: { pages: Pages; next: string | null }): JSX.Element | null {
  const isNewest = pages.cursor === undefined;
  if (isNewest && next === null) return null;
  return (
    <div class="row denials-pager">
      <Button disabled={isNewest} onClick={pages.newest}>
        Newest
      </Button>
      <Button disabled={isNewest} icon="back" onClick={pages.newer}>
        Newer
      </Button>
      <Button
        disabled={next === null}
        icon="forward"
        onClick={() => {
          if (next) pages.older(next);
        }}
      >
        Older
      </Button>
    </div>
  );
}
