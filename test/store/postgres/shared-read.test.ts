import { expect, test, vi } from 'vitest';
import { SharedRead } from '../../../src/store/postgres/shared-read.js';

function withQueries() {
  const queries = [];
  const shared = new SharedRead(
    (keys) => new Promise((resolve, reject) => queries.push({ keys, resolve, reject })),
  );
  const sent = (count: number) => vi.waitFor(() => expect(queries).toHaveLength(count), { interval: 1 });
  return { shared, queries, sent };
}

test('those who ask together share a query, and nobody gets one that was sent before they asked', async () => {
  const { shared, queries, sent } = withQueries();
  const early = ['a', 'b', 'a'].map((key) => shared.read(key));
  await sent(1);
  const late = shared.read('a');
  queries[0].resolve('before');
  await sent(2);
  queries[1].resolve('after');
  expect(await Promise.all([...early, late])).toEqual(['before', 'before', 'before', 'after']);
  expect(queries.map(({ keys }) => keys)).toEqual([['a', 'b'], ['a']]);
});

test('a query that hangs or fails is no trouble to the next', async () => {
  const { shared, queries, sent } = withQueries();
  const first = shared.read('a');
  await sent(1);
  const second = shared.read('b');
  await sent(2);
  queries[0].reject(new Error('lost'));
  await expect(first).rejects.toThrow('lost');
  queries[1].resolve('found');
  expect(await second).toBe('found');
});

test('a query has a bounded number of keys', async () => {
  const { shared, queries, sent } = withQueries();
  for (let key = 0; key < 1200; key++) void shared.read(key);
  await sent(3);
  expect(queries.map(({ keys }) => keys.length)).toEqual([500, 500, 200]);
});
