import stringWidth from 'string-width';
import { table, visible } from '../../terminal.js';

export const pageColumns = 100;
const minLastColumns = 30;

export function section(title: string, blocks: readonly string[]): string[] {
  const shown = blocks.filter((block) => block !== '');
  return shown.length > 0 ? [`${title}\n${shown.join('\n\n')}`] : [];
}

/** Indented, with its last column wrapped to the page. Empty if it has no rows. */
export function wrappedTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const widths = headings
    .slice(0, -1)
    .map((heading, at) =>
      rows.reduce((widest, row) => Math.max(widest, stringWidth(row[at] ?? '')), heading.length),
    );
  const room = widths.reduce((left, width) => left - width - 2, pageColumns - 2);
  const lines = rows.flatMap((row) =>
    wrap(row.at(-1) ?? '', Math.max(room, minLastColumns)).map((line, at) => [
      ...row.slice(0, -1).map((cell) => (at === 0 ? cell : '')),
      line,
    ]),
  );
  return table(headings, lines).replace(/^/gm, '  ');
}

export function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of text
    .trim()
    .split(/[ \n]+/)
    .map(visible)) {
    const last = lines.at(-1);
    if (last !== undefined && stringWidth(`${last} ${word}`) <= columns)
      lines.splice(-1, 1, `${last} ${word}`);
    else lines.push(word);
  }
  return lines;
}
