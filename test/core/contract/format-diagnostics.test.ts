import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { formatDiagnostics } from '../../../src/core/contract/format-diagnostics.js';

const show = (files, options) => formatDiagnostics(compileContract(files).diagnostics, files, options);
const files = [
  { path: 'a.yaml', text: 'roles:\n  経理: { kind: humn }\n' },
  { path: 'b.yaml', text: 'roles: { 経理: { kind: human } }\n' },
];

test('underlines each error, and shows both places of a duplicate', () => {
  expect(show(files)).toBe(`error[invalid_value]: \`humn\` is not a kind of role.
 --> a.yaml:2:15
  |
2 |   経理: { kind: humn }
  |                 ^^^^
  = hint: Did you mean \`human\`?

error[duplicate]: \`経理\` is defined twice.
 --> b.yaml:1:10
  |
1 | roles: { 経理: { kind: human } }
  |          ^^^^
 --> a.yaml:2:3
  |
2 |   経理: { kind: humn }
  |   ---- first defined here
  = hint: Remove or rename one of the two. Definitions are never combined.

The contract has 2 errors.`);
});

test('colour adds nothing but colour', () => {
  expect(show(files, { color: true })).not.toBe(show(files));
  expect(stripVTControlCharacters(show(files, { color: true }))).toBe(show(files));
});

test('spells out what a terminal would obey', () => {
  expect(show([{ path: 'a.yaml', text: '"\\e[2J": 1' }])).toContain('`\\u{1b}[2J` is not a key');
});
