import { expect, test } from 'vitest';
import { formatCheckpoint, openCheckpoint } from '../../../src/core/log/checkpoint.js';
import {
  formatVerifierKey,
  parseVerifierKey,
  signerKeyOf,
  signNote,
} from '../../../src/core/log/signed-note.js';

const origin = 'example.com/log';
const [key, stranger] = [1, 2].map((fill) => signerKeyOf(origin, Buffer.alloc(32, fill)));
const checkpoint = { origin, size: 12, root: Buffer.alloc(32, 0xfb) };
const text = formatCheckpoint(checkpoint);
const note = signNote(text, [key]);

test('a checkpoint opens with its key, whoever else signed it', () => {
  expect(note).toMatch(/^example\.com\/log\n12\n[\w+/]{43}=\n\n— example\.com\/log [\w+/]{91}=\n$/);
  expect(openCheckpoint(signNote(text, [stranger, key]), [key])).toEqual(checkpoint);
  expect(openCheckpoint(note, [stranger])).toBeUndefined();
});

test('no character of it can be changed or left out', () => {
  for (let at = 0; at < note.length; at++) {
    for (const put of ['', note[at] === '3' ? '4' : '3']) {
      expect(openCheckpoint(note.slice(0, at) + put + note.slice(at + 1), [key]), `at ${at}`).toBeUndefined();
    }
  }
});

test.each([
  ['another origin', text.replace(origin, 'other')],
  ['a leading zero', text.replace('12', '012')],
  ['an inexact size', text.replace('12', '9007199254740993')],
  ['a short root', `${origin}\n12\nAAAA\n`],
  ['a control character', `${text}\u001b\n`],
])('one with %s is refused, though signed', (_, bad) => {
  expect(openCheckpoint(signNote(bad, [key]), [key])).toBeUndefined();
});

test("a verifier key's id must fit its name and bytes", () => {
  const formatted = formatVerifierKey(key);
  expect(parseVerifierKey(formatted)).toEqual({ name: origin, id: key.id, publicKey: key.publicKey });
  for (const bad of [`x${formatted}`, formatted.slice(0, -1), ''])
    expect(parseVerifierKey(bad)).toBeUndefined();
});
