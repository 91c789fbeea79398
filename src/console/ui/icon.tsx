import type { JSX } from 'preact';

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z';

/** Strokes on a grid of 24 by 24. */
const strokes = {
  alert: 'M12 4 2.5 20h19L12 4ZM12 10v4.5M12 17.3v.2',
  arrow: 'M4 12h16m-6-6 6 6-6 6',
  back: 'm14 6-6 6 6 6',
  ban: `${ring}M5.7 5.7l12.6 12.6`,
  check: 'm5 12.5 4.5 4.5L19 7',
  clock: `${ring}M12 7v5l3 2`,
  close: 'M6 6l12 12M18 6 6 18',
  code: 'm8 7-5 5 5 5m8-10 5 5-5 5',
  countersign: 'm7 10.5 3.3 3.3L17 6.5M6.5 18h11',
  document: 'M14 3H5v18h14V8l-5-5Zm0 0v5h5M9 13h6m-6 4h6',
  download: 'M12 4v11m-5-4 5 5 5-5M4 20h16',
  exit: 'M10 4H4v16h6m0-8h11m-4-4 4 4-4 4',
  forward: 'm10 6 6 6-6 6',
  gauge: 'M4.5 19a9 9 0 1 1 15 0M12 14l4-5',
  inbox: 'M3 13 6 5h12l3 8v6H3v-6Zm0 0h5l1.5 3h5l1.5-3h5',
  info: `${ring}M12 11v5.5M12 7.6v.2`,
  lock: 'M5 11h14v10H5V11Zm3 0V7a4 4 0 0 1 8 0v4',
  moon: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5Z',
  pause: 'M8 5v14m8-14v14',
  play: 'M7 4.5v15L19 12 7 4.5Z',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM15.5 15.5 20 20',
  send: 'M21 3 3 10l7.5 3.5L14 21l7-18Zm0 0L10.5 13.5',
  shield: 'M12 3 4.5 6v6c0 4.5 3 7.5 7.5 9 4.5-1.5 7.5-4.5 7.5-9V6L12 3Zm-3 9 2 2 4-4',
  snowflake: 'M12 2.5v19M3.8 7.3l16.4 9.4M3.8 16.7l16.4-9.4M9.5 4 12 6.5 14.5 4m-5 16 2.5-2.5 2.5 2.5',
  speech: 'M4 5h16v11h-9l-4.5 4v-4H4V5Z',
  sun: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8Zm0-5.5v2m0 15v2M2.5 12h2m15 0h2M5.3 5.3l1.4 1.4m10.6 10.6 1.4 1.4m0-13.4-1.4 1.4M6.7 17.3l-1.4 1.4',
  undo: 'M9 4 4 9l5 5M4 9h10.5a5.5 5.5 0 0 1 0 11H10',
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={strokes[name]} />
    </svg>
  );
}
