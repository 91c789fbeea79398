import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { bugs } from './bugs.js';

// The planted suite is slow and seldom run, so a change to the source that outdates a bug shows here.
it.each(bugs)('the text that plants $name occurs once in its file', ({ file, text }) => {
  const source = readFileSync(new URL(`../../../${file}`, import.meta.url), 'utf8');
  expect(source.split(text).length - 1, `Update bugs.js: ${file} must hold \`${text}\` once`).toBe(1);
});
