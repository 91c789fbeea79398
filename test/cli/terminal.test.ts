import { expect, test } from 'vitest';
import { table, visible, visibleJson } from '../../src/cli/terminal.js';

const hostile = 'a\u001b[2J\n\u009b\u202e\u2066\u200b\u2028\u{e0041}z';

test('columns line up by the width that a terminal shows', () => {
  const rows = [
    ['山田太', 'x'],
    ['e\u0301', null],
  ];
  expect(table(['NAME', 'B'], rows)).toBe('NAME    B\n山田太  x\ne\u0301       -');
});

test('characters that steer a terminal are spelt out', () => {
  const spelt = String.raw`a\u{1b}[2J\u{a}\u{9b}\u{202e}\u{2066}\u{200b}\u{2028}\u{e0041}z`;
  expect(visible(hostile)).toBe(spelt);
  expect(table(['A'], [[hostile]])).toBe(`A\n${spelt}`);
});

test('JSON is escaped without changing its value', () => {
  const text = visibleJson({ hostile });
  expect(text).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(text)).toEqual({ hostile });
});
