import { useState } from 'preact/hooks';

export interface Pages {
  /** Undefined on the newest page. */
  readonly cursor?: string;
  readonly older: (cursor: string) => void;
  readonly newer: () => void;
  readonly newest: () => void;
}

/** A place in a listing, of which one page is held at a time. It starts again when `listing` changes. */
export function usePages(listing: string): Pages {
  const [place, setPlace] = useState({ listing, cursors: [] as string[] });
  const cursors = place.listing === listing ? place.cursors : [];
  const go = (to: string[]): void => {
    setPlace({ listing, cursors: to });
  };
  if (place.listing !== listing) go([]);
  return {
    cursor: cursors.at(-1),
    older: (cursor) => {
      go([...cursors, cursor]);
    },
    newer: () => {
      go(cursors.slice(0, -1));
    },
    newest: () => {
      go([]);
    },
  };
}
