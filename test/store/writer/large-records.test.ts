import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { Load } from '../../../src/store/writer/load.js';
import { startTestService } from '../../support/service.js';
import { inOneBatch } from './one-batch.js';

const contract = `
roles:
  clerk:
    kind: service
    grants: { note.create: true, note.read: true, note.update: true, note.delete: true, folder.create: true, retitle: true }
  agent: { kind: agent, grants: { letter.create: true } }
entities:
  note: { fields: { title: { type: string, optional: true }, lines: { type: list, items: string, optional: true } } }
  folder: { fields: { notes: { type: list, items: { type: reference, entity: note } } } }
  letter:
    fields: { lines: { type: list, items: string } }
    checks: { reviewed: { assert: 'false', effect: confirm, approvers: [user] } }
actions:
  retitle:
    input: { note: { type: reference, entity: note }, titles: { type: list, items: string } }
    effects: [{ update: note, for_each: titles, set: { title: item } }]
`;

const mebibyte = 1024 * 1024;
/** Just under what one request can carry. */
const lines = Array(100).fill('x'.repeat(10_000));
const ids = Array.from({ length: 40 }, (_, index) => `n${String(index).padStart(2, '0')}`);

let service;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract });
  clerk = service.token('carl', 'clerk');
  for (const id of ids) await service.propose(clerk, 'note.create', { lines }, { id });
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => service?.close());

const verdict = ({ body }) => body.findings[0]?.message ?? body.outcome;
const propose =
  (...proposal) =>
  () =>
    service.propose(clerk, ...proposal);

/** The size of each load's answer, as PostgreSQL sent it. */
function watchLoads() {
  const fill = vi.spyOn(Load.prototype, 'fill');
  return () => fill.mock.calls.map(([result]) => JSON.stringify(result?.rows ?? []).length);
}

it('loads large records a few at a time, and decides every proposal on them in order', async () => {
  const loads = watchLoads();
  const named = [...ids.slice(0, 6), 'missing', ids[0]];
  const replies = await inOneBatch(named.map((id) => propose('note.update', { title: 'new' }, { id })));
  expect(replies.map(({ body }) => body.records?.[0]?.version)).toEqual([2, 2, 2, 2, 2, 2, undefined, 3]);
  expect(Math.max(...loads())).toBeLessThan(2 * mebibyte);
});

it('denies and logs a proposal that reads too much, and neither neighbour', async () => {
  const loads = watchLoads();
  const replies = await inOneBatch([
    propose('folder.create', { notes: ids }),
    propose('folder.create', { notes: ids.slice(24) }),
    propose('note.create', { title: 'small' }),
  ]);
  expect(replies.map(verdict)).toEqual([
    'One decision reads at most 16777216 characters of records. Propose less at once.',
    'allowed',
    'allowed',
  ]);
  expect(Math.max(...loads())).toBeLessThan(17 * mebibyte);
  expect(await service.sql('SELECT rule FROM denials WHERE decision = $1', [replies[0].body.id])).toEqual([
    { rule: 'max_length' },
  ]);
});

it('gives the same verdict on records that are in memory already', async () => {
  const replies = await inOneBatch([
    ...ids.slice(0, 17).map((id) => propose('folder.create', { notes: [id] })),
    propose('folder.create', { notes: ids.slice(0, 17) }),
  ]);
  expect(verdict(replies.at(-1))).toContain('One decision reads at most 16777216 characters');
});

it('counts a record each time that an action writes it', async () => {
  const retitle = (times) => propose('retitle', { note: ids[10], titles: Array(times).fill('again') })();
  expect(verdict(await retitle(5))).toContain('One decision writes at most 4194304 characters');
  expect((await retitle(4)).body.records.at(-1).version).toBe(5);
});

async function pagesOf(token, path) {
  const pages = [];
  for (let cursor = ''; cursor !== null;) {
    const { body, text } = await service.call(
      token,
      'GET',
      `${path}?limit=500${cursor && `&cursor=${cursor}`}`,
    );
    expect(text.length).toBeLessThan(20 * mebibyte);
    pages.push(body.items);
    cursor = body.next_cursor;
  }
  expect(pages.length).toBeGreaterThan(1);
  return pages.flat();
}

it('ends a page of records or changes early, and leaves none out', async () => {
  const stored = await service.sql(`SELECT id FROM records WHERE entity = 'note' ORDER BY id`);
  expect((await pagesOf(clerk, '/v1/records/note')).map(({ id }) => ({ id }))).toEqual(stored);
  const changed = await service.sql(
    `SELECT id, version FROM changes WHERE entity = 'note' ORDER BY position, ordinal`,
  );
  expect((await pagesOf(clerk, '/v1/changes')).map(({ id, version }) => ({ id, version }))).toEqual(changed);
});

it('lists and approves large held proposals a few at a time', async () => {
  const held = [];
  while (held.length < 8)
    held.push(
      (
        await service.propose(service.agent('alice'), 'letter.create', {
          lines: lines.with(0, `copy ${held.length}`),
        })
      ).body.id,
    );
  const alice = service.token('alice', [], { client_id: 'console' });
  expect((await pagesOf(alice, '/v1/approvals')).map(({ id }) => id)).toEqual(held);
  const loads = watchLoads();
  const replies = await inOneBatch(
    held.map((id) => () => service.call(alice, 'POST', `/v1/proposals/${id}/approve`)),
  );
  expect(replies.map(({ body }) => body.outcome)).toEqual(held.map(() => 'allowed'));
  expect(Math.max(...loads())).toBeLessThan(8 * mebibyte);
});
