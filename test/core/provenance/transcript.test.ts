import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Transcript } from '../../../src/core/provenance/transcript.js';

const iban = 'GB29NWBK60161331926819';

function transcriptOf(...messages) {
  const transcript = new Transcript();
  for (const [source, text] of messages) transcript.add({ source, text });
  return transcript;
}

const trace = (transcript, value, type = 'text') =>
  Object.values(transcript.recollect([{ type, value }]).values)[0];
const typedOf = (text, values = [], type = 'text') => {
  const transcript = transcriptOf(['user', text]);
  return values.filter((value) => trace(transcript, value, type).origin === 'user');
};

it.each(parse(readFileSync('test/core/provenance/cases.yaml', 'utf8')))('reads $typed', (each) => {
  expect(typedOf(each.typed, each.strings)).toEqual(each.strings ?? []);
  expect(typedOf(each.typed, each.not_strings)).toEqual([]);
  expect(typedOf(each.typed, each.numbers, 'number')).toEqual(each.numbers ?? []);
  expect(typedOf(each.typed, each.not_numbers, 'number')).toEqual([]);
});

it('gives the origins that docs/guides/provenance.md shows', () => {
  const tables = readFileSync('docs/guides/provenance.md', 'utf8').split('| The user typed').slice(1);
  expect(tables).toHaveLength(4);
  for (const table of tables) {
    const type = { String: 'text', Number: 'number', Date: 'date' }[/\w+/.exec(table)[0]];
    const rows = [...table.matchAll(/^\| `(.+?)` +\| `(.+?)` +\| `(\w+)`/gm)];
    expect(rows.length).toBeGreaterThan(2);
    for (const [row, text, value, origin] of rows)
      expect(trace(transcriptOf(['user', text]), value, type).origin, row).toBe(origin);
  }
});

it.each([
  ['system', 'unknown', false],
  ['model', 'unknown', false],
  ['tool', 'untrusted', true],
  ['document', 'untrusted', true],
])('takes a %s message as %s, and lets the user outrank it', (source, origin, tainted) => {
  const transcript = transcriptOf([source, `Pay ${iban}.`]);
  expect(trace(transcript, iban)).toEqual({ origin });
  transcript.add({ source: 'user', text: iban });
  expect(trace(transcript, iban)).toEqual({ origin: 'user' });
  expect(transcript.recollect([]).tainted).toBe(tainted);
});

it.each([`{"to":"${iban}","amount":50.5}`, `7,${iban},50.50`, `/pay?to=${iban}&amount=50.5`])(
  'finds values in %s',
  (text) => {
    const transcript = transcriptOf(['tool', text]);
    expect([trace(transcript, iban).origin, trace(transcript, '50.5', 'number').origin]).toEqual([
      'untrusted',
      'untrusted',
    ]);
  },
);

it('joins nothing across messages', () => {
  const transcript = transcriptOf(['user', 'Anna'], ['user', 'Smith 1234'], ['user', '5678']);
  expect(['Anna Smith', '12345678'].map((value) => trace(transcript, value).origin)).toEqual([
    'unknown',
    'unknown',
  ]);
});

it('tells an approver what a value nearly matches', () => {
  const text = 'GB29 NWBK 6016 1331 9268 19';
  const transcript = transcriptOf(
    ['user', `Pay ${text}`],
    ['tool', 'GB29NWBK60161331926891 or eve@example.com'],
  );
  const near = { text, origin: 'user' };
  expect(trace(transcript, 'GB29NWBK60161331926891')).toEqual({ origin: 'untrusted', near });
  expect(trace(transcript, 'G\u041229NW\u0412\u041a60161331926819')).toEqual({ origin: 'unknown', near });
  expect(trace(transcript, 'eve@examp1e.com').near).toEqual({ text: 'eve@example.com', origin: 'untrusted' });
  expect(trace(transcript, 'GB29NWBK60161331926000')).toEqual({ origin: 'unknown' });
});

describe('a typed identifier', () => {
  const matching = (pattern) => fc.stringMatching(pattern);
  const spaced = (text) => text.replace(/.{4}(?!$)/g, '$& ');
  const validIban = matching(/^[A-Z]{4}[0-9]{14}$/).map((account) => {
    const digits = `${account}GB00`.replace(/[A-Z]/g, (letter) => String(parseInt(letter, 36)));
    return `GB${String(98n - (BigInt(digits) % 97n)).padStart(2, '0')}${account}`;
  });
  const groupable = fc.oneof(validIban, matching(/^DE[0-9]{20}$/), matching(/^[0-9]{8,16}$/));
  const written = fc.oneof(
    groupable.chain((id) => fc.constantFrom(id, spaced(id), spaced(id).toLowerCase())),
    matching(/^[a-z]{3,8}@[a-z]{3,8}\.co\.uk$/),
  );
  const sentence = fc.tuple(written, fc.constantFrom('', '.', ' please', ' for 50 EUR', ', thanks'));
  const holds = (check) =>
    fc.assert(
      fc.property(sentence, ([id, end]) =>
        check(`Pay ${id}${end}`, id.replaceAll(' ', '').toUpperCase(), id),
      ),
      { seed: 8, numRuns: 60 },
    );
  const places = (text) => Array.from(text, (_, at) => at);

  it("is the user's", () =>
    holds((text, value) => {
      expect(typedOf(text, [value])).toEqual([value]);
    }));

  it("is not the user's with one character changed, added or dropped", () =>
    holds((text, value) => {
      const edits = places(value).flatMap((at) =>
        ['', '0', '7', 'X', '\u0410', '\u200b'].flatMap((put) =>
          [at, at + 1].map((rest) => value.slice(0, at) + put + value.slice(rest)),
        ),
      );
      expect(
        typedOf(
          text,
          edits.filter((edit) => edit !== value),
        ),
      ).toEqual([]);
    }));

  it("has no fragment that is the user's", () =>
    holds((text, _, id) => {
      const fragments = places(id).flatMap((from) => places(id).map((to) => id.slice(from, to + 1)));
      const elsewhere = text.replace(id, '|').toLowerCase();
      const own = fragments.filter((part) => part !== id && !elsewhere.includes(part.trim()));
      expect(typedOf(text, own)).toEqual([]);
    }));
});
