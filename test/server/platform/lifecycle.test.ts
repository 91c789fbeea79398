import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Lifecycle } from '../../../src/server/platform/lifecycle.js';

test('closes in reverse order, once, and goes on past a failure', async () => {
  const lifecycle = new Lifecycle();
  const closed: string[] = [];
  const release = (name: string) => {
    closed.push(name);
    if (name === 'writer') throw new Error('stuck');
  };
  for (const name of ['database', 'writer', 'server']) await lifecycle.open(() => name, release);
  await expect(lifecycle.close()).rejects.toThrow('stuck');
  await expect(lifecycle.close()).rejects.toThrow('stuck');
  expect(closed).toEqual(['server', 'writer', 'database']);
});

test('closes a part that was still starting, and starts no other', async () => {
  const lifecycle = new Lifecycle();
  const closed: string[] = [];
  const release = (name: string) => closed.push(name);
  void lifecycle.open(() => nextTurn('slow'), release);
  await lifecycle.close();
  await expect(lifecycle.open(() => 'late', release)).rejects.toThrow('stopping');
  expect(closed).toEqual(['slow']);
});

test('an aborted start fails, and its last part is still closed', async () => {
  const start = new AbortController();
  const lifecycle = new Lifecycle(start.signal);
  const closed: string[] = [];
  const opening = lifecycle.open(
    () => nextTurn('cluster'),
    (name) => closed.push(name),
  );
  start.abort(new Error('given up'));
  await expect(opening).rejects.toThrow('given up');
  await lifecycle.close();
  expect(closed).toEqual(['cluster']);
});
