import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Cursors, readPage } from '../../../src/server/platform/page.js';

const cursors = new Cursors();
const base64 = (text: string) => Buffer.from(text).toString('base64url');

describe('readPage', () => {
  it('separates paging from filters', () => {
    expect(readPage({}, [])).toEqual({ limit: 100, cursor: undefined, filters: new Map() });
    expect(readPage({ limit: '500', cursor: 'x', actor: '' }, ['actor'])).toEqual({
      limit: 500,
      cursor: 'x',
      filters: new Map([['actor', '']]),
    });
  });

  it.each([
    ...['0', '501', '-1', '1.5', '1e2', '', ' 5'].map((limit) => ({ limit })),
    { actor: ['a', 'b'] },
    { actor: 'a\0' },
    { actr: 'a' },
  ])('refuses the query %j', (query) => {
    expect(() => readPage(query, ['actor'])).toThrow(expect.objectContaining({ code: 'invalid_query' }));
  });
});

describe('a cursor', () => {
  it('reads back any cursor that it made', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'grapheme' })), (parts) => {
        expect(cursors.read(cursors.write(parts))).toEqual(parts);
      }),
      { seed: 1 },
    );
  });

  it.each(['', '!', `${cursors.write(['a'])}!`, ...['{}', '[1]', '["\\u0000"]', '["\\ud800"]'].map(base64)])(
    'refuses the cursor %j',
    (cursor) => {
      expect(() => cursors.read(cursor)).toThrow(expect.objectContaining({ code: 'invalid_cursor' }));
    },
  );
});

describe('pageOf', () => {
  const page = (rows: string[]) =>
    cursors.pageOf(
      rows,
      2,
      (row) => [row],
      (row) => row.toUpperCase(),
    );

  it('points past its last item only when a row follows', () => {
    expect(page(['a', 'b', 'c'])).toEqual({ items: ['A', 'B'], next_cursor: cursors.write(['b']) });
    expect(page(['a', 'b'])).toEqual({ items: ['A', 'B'], next_cursor: null });
    expect(page([])).toEqual({ items: [], next_cursor: null });
  });
});
