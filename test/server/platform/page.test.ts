import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encodeCursor, pageOf, readPage } from '../../../src/server/platform/page.js';

const base64 = (text: string) => Buffer.from(text).toString('base64url');

describe('readPage', () => {
  it('separates paging from filters', () => {
    expect(readPage({}, [])).toEqual({ limit: 100, cursor: undefined, filters: new Map() });
    expect(readPage({ limit: '500', cursor: encodeCursor(['7']), actor: '' }, ['actor'])).toEqual({
      limit: 500,
      cursor: ['7'],
      filters: new Map([['actor', '']]),
    });
  });

  it('reads back any cursor that it made', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'grapheme' })), (parts) => {
        expect(readPage({ cursor: encodeCursor(parts) }, []).cursor).toEqual(parts);
      }),
      { seed: 1 },
    );
  });

  it.each([
    ...['0', '501', '-1', '1.5', '1e2', '', ' 5'].map((limit) => ({ limit })),
    { actor: ['a', 'b'] },
    { actor: 'a\0' },
    { actr: 'a' },
  ])('refuses the query %j', (query) => {
    expect(() => readPage(query, ['actor'])).toThrow(expect.objectContaining({ code: 'invalid_query' }));
  });

  it.each(['', '!', `${encodeCursor(['a'])}!`, ...['{}', '[1]', '["\\u0000"]', '["\\ud800"]'].map(base64)])(
    'refuses the cursor %j',
    (cursor) => {
      expect(() => readPage({ cursor }, [])).toThrow(expect.objectContaining({ code: 'invalid_cursor' }));
    },
  );
});

describe('pageOf', () => {
  const page = (rows: string[]) =>
    pageOf(
      rows,
      2,
      (row) => [row],
      (row) => row.toUpperCase(),
    );

  it('points past its last item only when a row follows', () => {
    expect(page(['a', 'b', 'c'])).toEqual({ items: ['A', 'B'], next_cursor: encodeCursor(['b']) });
    expect(page(['a', 'b'])).toEqual({ items: ['A', 'B'], next_cursor: null });
    expect(page([])).toEqual({ items: [], next_cursor: null });
  });
});
