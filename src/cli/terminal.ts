import stringWidth from 'string-width';
import { stringifyJson } from '../core/values/stringify.js';

/** Control and format characters (escapes, bidi overrides, zero widths), line separators and lone surrogates. */
const invisible = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** Text that cannot move the cursor, change colours or reorder a line in a terminal. */
export function visible(text: string): string {
  return text.replace(invisible, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);
}

/** JSON that is as safe to print, and parses to the same value. */
export function visibleJson(value: unknown): string {
  return escapeInvisible(JSON.stringify(value, null, 2));
}

/** The same on one line, for a value from `parseJson`, whose numbers it keeps digit for digit. */
export function visibleExactJson(value: unknown): string {
  return escapeInvisible(stringifyJson(value));
}

function escapeInvisible(json: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(invisible, (character) =>
    character === '\n' ? character : character.split('').map(escape).join(''),
  );
}

/** Aligned columns under their headings, with no final newline. A `null` cell is shown as `-`. */
export function table(headings: readonly string[], rows: readonly (readonly (string | null)[])[]): string {
  const lines = [headings, ...rows].map((row) =>
    row.map((cell) => visible(cell ?? '-')).map((text) => ({ text, width: stringWidth(text) })),
  );
  const widths = headings.map((_, column) =>
    lines.reduce((widest, cells) => Math.max(widest, cells[column]?.width ?? 0), 0),
  );
  return lines
    .map((cells) =>
      cells
        .map(({ text, width }, column) => text + ' '.repeat((widths[column] ?? width) - width))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function indentedTable(headings: string[], rows: (string | null)[][]): string[] {
  if (rows.length === 0) return [];
  return table(headings, rows)
    .split('\n')
    .map((line) => `    ${line}`);
}
