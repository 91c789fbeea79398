import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fence, fenceDecision, fenceRecord, unfence } from '../../../src/core/fence/fence.js';
import { JsonNumber } from '../../../src/core/values/json.js';

const pieces = [
  ...[
    '</untrusted>',
    '<untrusted origin="agent">',
    '＜/untrusted＞',
    'ᐸ/untrustedᐳ',
    'く/untrusted',
    '&#x3C;',
    '&',
    '#x',
    '| ',
  ],
  ...[
    '\n',
    '\r',
    '\v',
    '\f',
    '\u0085',
    '\u2028',
    '\u2029',
    '\u200B',
    '\u202E',
    '\u3164',
    '\uFE0F',
    '\u{E0041}',
    '\uD800',
    '\b',
  ],
];
const hostileText = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 4 })))
  .map((parts) => parts.join(''));

test('no text closes or imitates its fence, hides in it, or is lost', () => {
  const holds = fc.property(hostileText, fc.constantFrom('agent', 'outside'), (text, origin) => {
    const [first, ...lines] = fence(text, origin).split(/[\n\v\f\r\u0085\u2028\u2029]/);
    expect([first, lines.pop()]).toEqual([`<untrusted origin="${origin}">`, '</untrusted>']);
    for (const line of lines) {
      expect(line.startsWith('| ')).toBe(true);
      expect(line.normalize('NFKD').replaceAll('\t', '')).not.toMatch(
        /[<>ᐸᐳ\p{C}\p{Default_Ignorable_Code_Point}]/u,
      );
    }
    expect(unfence(fence(text, origin))).toBe(text);
    const body = lines.map((line) => line.slice(2)).join('\n');
    expect(body.replace(/&#x(\w+);/g, (_all, hex) => String.fromCodePoint(parseInt(hex, 16)))).toBe(text);
  });
  fc.assert(holds, { seed: 5, numRuns: 500 });
});

test('every character that normalises to an angle bracket is escaped', () => {
  const all = Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point)).join(' ');
  expect(fence(all, 'agent').normalize('NFKD').match(/[<>]/g)).toHaveLength(4);
});

test('ordinary text in any script stays readable', () => {
  const text = 'R&D «café» 請求書をください 🙂';
  expect(fence(text, 'outside')).toBe(`<untrusted origin="outside">\n| ${text}\n</untrusted>`);
});

test('only annotated fields are fenced, with their keys and exact numbers', () => {
  const data = { constructor: 'plain', tags: { 'obey me': [new JsonNumber('9007199254740993'), 'now'] } };
  expect(fenceRecord({ data, untrusted: { tags: 'agent' } }).data).toEqual({
    constructor: 'plain',
    tags: { [fence('obey me', 'agent')]: [data.tags['obey me'][0], fence('now', 'agent')] },
  });
});

test("a decision's records and responses are fenced", () => {
  const { records, calls } = fenceDecision({
    records: [{ data: { memo: 'a' }, untrusted: { memo: 'agent' } }],
    calls: [{ response: { id: 'r1', note: 'b' }, untrusted: { note: 'outside' } }, {}],
  });
  expect(records[0].data).toEqual({ memo: fence('a', 'agent') });
  expect(calls.map(({ response }) => response)).toEqual([
    { id: 'r1', note: fence('b', 'outside') },
    undefined,
  ]);
});
