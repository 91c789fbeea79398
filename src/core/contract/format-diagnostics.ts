import type { SourceFile } from './contract.js';
import { cleanText, type Diagnostic, type Excerpt } from './diagnostic.js';
import { counted } from './wording.js';

const maxShownLines = 4;
const maxContextCharacters = 100;
const styles = { error: '1;31', strong: '1', frame: '1;34', hint: '1;36' };

type Paint = (style: keyof typeof styles, text: string) => string;

/** Each diagnostic with its source line underlined, then a count. Safe to print on a terminal. */
export function formatDiagnostics(
  diagnostics: readonly Diagnostic[],
  files: readonly SourceFile[],
  {
    color = false,
    subject = 'The contract has',
  }: { readonly color?: boolean; readonly subject?: string } = {},
): string {
  const paint: Paint = (style, text) => (color ? `\x1b[${styles[style]}m${text}\x1b[0m` : text);
  const lines = new Map(files.map(({ path, text }) => [path, cleanText(text).split('\n')]));

  const blocks = diagnostics.map((diagnostic) => {
    const { code, message, hint, first, related } = diagnostic;
    const second = first ? { ...first, label: 'first defined here' } : related;
    const gutter = ' '.repeat(String(Math.max(lastLine(diagnostic), second ? lastLine(second) : 0)).length);
    const frame = (excerpt: Excerpt, underline: (width: number) => string): string[] =>
      framed(excerpt, lines.get(excerpt.file), gutter, paint, underline);
    return [
      paint('error', `error[${code}]`) + paint('strong', `: ${printable(message)}`),
      ...frame(diagnostic, (width) => paint('error', '^'.repeat(width))),
      ...(second
        ? frame(second, (width) => paint('frame', `${'-'.repeat(width)} ${printable(second.label)}`))
        : []),
      `${gutter} ${paint('frame', '=')} ${paint('hint', 'hint')}: ${printable(hint)}`,
    ].join('\n');
  });
  return [...blocks, paint('strong', `${subject} ${counted(diagnostics.length, 'error')}.`)].join('\n\n');
}

function lastLine(excerpt: Excerpt): number {
  return excerpt.line + excerpt.text.split('\n', maxShownLines).length - 1;
}

function framed(
  excerpt: Excerpt,
  lines: readonly string[] | undefined,
  gutter: string,
  paint: Paint,
  underline: (width: number) => string,
): string[] {
  if (!lines) return [];
  const { file, line, column, text } = excerpt;
  const bar = paint('frame', `${gutter} |`);
  const rows = text.split('\n', maxShownLines).flatMap((part, index) => {
    const source = lines[line - 1 + index] ?? '';
    const marked = index === 0 ? part : part.trimStart();
    const start = index === 0 ? offsetOfColumn(source, column) : part.length - marked.length;
    const cut = start > maxContextCharacters ? start - maxContextCharacters : 0;
    const before = printable((cut > 0 ? '…' : '') + source.slice(cut, start));
    const rest = source.slice(start, start + 2 * maxContextCharacters);
    const after = start + rest.length < source.length ? '…' : '';
    const width = Math.max(1, displayWidth(printable(marked.slice(0, rest.length))));
    return [
      `${paint('frame', `${String(line + index).padStart(gutter.length)} |`)} ${before}${printable(rest)}${after}`,
      `${bar} ${' '.repeat(displayWidth(before))}${underline(width)}`,
    ];
  });
  return [
    `${gutter}${paint('frame', '-->')} ${printable(file)}:${String(line)}:${String(column)}`,
    bar,
    ...rows,
  ];
}

function offsetOfColumn(line: string, column: number): number {
  let offset = 0;
  for (let at = 1; at < column; at += 1) offset += (line.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  return offset;
}

/** Spells out characters that a terminal would obey or hide. */
export function printable(text: string): string {
  return text
    .replaceAll('\t', '    ')
    .replace(
      /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u00A0]/gu,
      (hidden) => `\\u{${(hidden.codePointAt(0) ?? 0).toString(16)}}`,
    );
}

const wide = /[\u1100-\u115F\u2E80-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFF01-\uFF60\p{Emoji_Presentation}]/gu;

function displayWidth(text: string): number {
  return Array.from(text.replace(/\p{Mn}/gu, '').replace(wide, '  ')).length;
}
