import { parse } from 'yaml';
import type { Span } from '../../expression/node.js';
import type { Location } from '../diagnostic.js';
import type { Scalar } from './tree.js';

const spellings = {
  plain: /\S/g,
  block: /\S/g,
  single: /''|\S/g,
  double: /\\(?:x.{2}|u.{4}|U.{8}|[^])|\S/g,
};

/**
 * Where a span of a scalar's text was written. Folding and indentation change only white space, so
 * the nth visible character of the text is the nth one spelled in the file.
 */
export function locateSpan(scalar: Scalar, span: Span, fileText: string): Location {
  const characters = visibleCharacters(scalar, fileText);
  const from = countVisible(scalar.text.slice(0, span.start));
  const to = countVisible(scalar.text.slice(0, span.end));
  const first = characters[from] ?? characters.at(-1);
  if (!first) return scalar.at;
  const last = (to > from ? characters[to - 1] : undefined) ?? first;
  return { file: scalar.at.file, start: first.start, end: last.end };
}

function visibleCharacters({ style, at }: Scalar, fileText: string): Span[] {
  const quote = style === 'single' || style === 'double' ? 1 : 0;
  const bodyStart = style === 'block' ? fileText.indexOf('\n', at.start) + 1 || at.end : at.start + quote;
  return [...fileText.slice(bodyStart, at.end - quote).matchAll(spellings[style])].flatMap((match) => {
    const start = bodyStart + match.index;
    const isEscape = style === 'double' && match[0].length > 1;
    const units = isEscape ? countVisible(String(parse(`"${match[0]} "`))) : 1;
    return Array.from({ length: units }, () => ({ start, end: start + match[0].length }));
  });
}

function countVisible(text: string): number {
  return text.replace(/\s/g, '').length;
}
