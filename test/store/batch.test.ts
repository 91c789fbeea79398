import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService } from '../support/service.js';
import { inOneBatch } from './one-batch.js';

const contract = `
roles:
  clerk:
    kind: service
    grants: { node.create: true, node.read: true, node.update: true, node.delete: true, walk: true, chain: true }
entities:
  node: { fields: { next: { type: reference, entity: node, optional: true } } }
actions:
  chain:
    input: { links: { type: list, items: { type: list, items: string, max_length: 2 } } }
    effects:
      - { create: node, for_each: links, id: 'item[0]', set: { next: 'item[1]' } }
  walk:
    input: { from: { type: reference, entity: node }, steps: { type: list, items: integer } }
    effects:
      - { update: from, for_each: steps, when: has(from.next) && has(from.next.next), set: { next: from.next.next } }
`;

let service;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract });
  clerk = service.token('carl', 'clerk');
});
afterAll(() => service?.close());

const create = (id, next?) => ['node.create', { next }, { id }];
const update = (id, next) => ['node.update', { next }, { id }];
const remove = (id) => ['node.delete', {}, { id }];

async function together(...proposals) {
  const replies = await inOneBatch(proposals.map((proposal) => () => service.propose(clerk, ...proposal)));
  return replies.map(({ body }) => body.findings[0]?.rule ?? body.outcome);
}

async function stored(id) {
  const records = await service.sql("SELECT version, data ->> 'next' AS next FROM records WHERE id = $1", [
    id,
  ]);
  const terms = await service.sql('SELECT term FROM record_terms WHERE id = $1', [id]);
  return [...records, ...terms];
}

it('commits the net effect of several proposals on one record', async () => {
  await together(create('a'), create('b'), create('renewed', 'a'), create('gone', 'a'));
  const proposals = [
    ...[create('blink', 'a'), remove('blink')],
    ...[remove('renewed'), create('renewed', 'a'), update('renewed', 'b')],
    ...[remove('gone'), create('gone', 'b'), remove('gone')],
    remove('a'),
  ];
  expect(await together(...proposals, remove('b'))).toEqual([
    ...proposals.map(() => 'allowed'),
    'referenced',
  ]);
  expect(await Promise.all(['blink', 'renewed', 'gone', 'a'].map(stored))).toEqual([
    [],
    [{ version: 2, next: 'b' }, { term: 'node.next=b' }],
    [],
    [],
  ]);
  // One transaction wrote both changes of a record, or this test would show nothing.
  expect(await service.sql("SELECT DISTINCT xmin::text FROM changes WHERE id = 'blink'")).toHaveLength(1);
});

it('denies a walk that takes too many rounds of loading, and not its neighbours', async () => {
  const links = Array.from({ length: 80 }, (_, index) => [`n${index + 1}`, `n${index}`]);
  await together(create('n0'), ['chain', { links }]);
  const walk = (from, steps) => ['walk', { from, steps: Array(steps).fill(0) }];
  await together(create('far'), create('away', 'far'), create('via', 'away'), create('start'));
  // The last one learns which records it needs only from the write before it.
  expect(await together(walk('n80', 75), update('start', 'via'), walk('start', 2))).toEqual([
    'error',
    'allowed',
    'allowed',
  ]);
  expect(await stored('start')).toContainEqual({ version: 4, next: 'far' });
});
