import { afterAll, beforeAll, expect, it } from 'vitest';
import { sandbox } from '../../support/sandbox.js';
import { startTestService } from '../../support/service.js';
import { inOneBatch } from './one-batch.js';

const contract = `
roles:
  clerk:
    kind: service
    grants: { node.create: true, node.read: true, node.update: true, node.delete: true, walk: true, chain: true, open: true }
entities:
  node: { fields: { next: { type: reference, entity: node, optional: true } } }
  pot: { fields: { cap: integer } }
  scoop:
    fields:
      pot: { type: reference, entity: pot }
      amount: { type: integer, param_binding: { draws_down: pot.cap } }
actions:
  open:
    input: { amount: integer }
    effects:
      - { create: pot, named: fresh, set: { cap: 5 } }
      - { create: scoop, set: { pot: fresh, amount: amount } }
  chain:
    input: { links: { type: list, max_length: 200, items: { type: list, items: string, max_length: 2 } } }
    effects:
      - { create: node, for_each: links, id: 'item[0]', set: { next: 'item[1]' } }
  walk:
    input: { from: { type: reference, entity: node }, steps: { type: list, items: integer, max_length: 200 } }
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
  expect(await service.sql("SELECT DISTINCT xmin::text FROM past_changes WHERE id = 'blink'")).toHaveLength(
    1,
  );
});

const walk = (from, steps, rest?) => ['walk', { from, steps: Array(steps).fill(0) }, rest];
const links = Array.from({ length: 120 }, (_, index) => [`n${index + 1}`, `n${index}`]);

it('denies a walk that is too long, and not its neighbours', async () => {
  await together(create('n0'), ['chain', { links }]);
  await together(create('far'), create('away', 'far'), create('via', 'away'), create('start'));
  // The last one learns which records it needs only from the write before it.
  expect(await together(walk('n120', 110), update('start', 'via'), walk('start', 2))).toEqual([
    'max_length',
    'allowed',
    'allowed',
  ]);
  expect(await stored('start')).toContainEqual({ version: 4, next: 'far' });
});

it('ends a walk at the same step with a cold cache, a warm one and no database', async () => {
  const cold = links.map(([id, next]) => [`c${id}`, `c${next}`]);
  const inMemory = sandbox(contract).as('carl', 'clerk');
  for (const proposal of [create('cn0'), ['chain', { links: cold }]]) {
    await together(proposal);
    inMemory(...proposal);
  }
  const walks = [101, 102, 101, 102].map((steps) => walk('cn120', steps, { dry_run: true }));
  const expected = ['allowed', 'max_length', 'allowed', 'max_length'];
  expect(await together(...walks)).toEqual(expected);
  expect(
    walks.map((each) => inMemory(...each)).map((made) => made.findings[0]?.rule ?? made.outcome),
  ).toEqual(expected);
});

it('loads a total that is keyed by a record which the same action creates', async () => {
  expect(await together(['open', { amount: 5 }], ['open', { amount: 6 }])).toEqual(['allowed', 'draws_down']);
});
