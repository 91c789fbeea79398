import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openCheckpoint } from '../../../../src/core/log/checkpoint.js';
import { parseVerifierKey } from '../../../../src/core/log/signed-note.js';
import { person } from '../approvals/office.js';
import { naiveConsistency, naiveInclusion, naiveRoot } from '../../../core/log/naive-tree.js';
import { startTestService, type TestService } from '../../../support/service.js';
import type { DecisionReceipt } from '../../../../src/server/api/audit/log.schemas.js';
import { vault } from './vault.js';

let service: TestService;
let auditor: string;
let agent: string;
let leaves: string[];
const decisions: string[] = [];

const get = <Body>(path: string) => service.call<Body>(auditor, 'GET', `/v1/${path}`);
const base64 = (hashes: Buffer[]) => hashes.map((each) => each.toString('base64'));

async function opened(note: string) {
  const key = parseVerifierKey((await get('audit/key')).text);
  return openCheckpoint(note, key ? [key] : []);
}

beforeAll(async () => {
  service = await startTestService({ contract: vault });
  [auditor, agent] = [person(service, 'ada', 'auditor'), service.agent('zoë')];
  for (let count = 0; count < 10; count++)
    decisions.push((await service.propose(agent, 'nothing', {})).body.id);
  leaves = (await service.sql<{ leaf: string }>('SELECT leaf FROM log_entries ORDER BY position')).map(
    ({ leaf }) => leaf,
  );
  expect(leaves).toHaveLength(11);
});
afterAll(() => service.close());

test('entries are the stored leaves, one per line', async () => {
  const all = await get('audit/entries');
  expect(all.headers.get('content-type')).toBe('text/plain; charset=utf-8');
  expect(all.text).toBe(`${leaves.join('\n')}\n`);
  expect((await get('audit/entries?from=3&limit=2')).text).toBe(`${leaves[3]}\n${leaves[4]}\n`);
  expect(await get('audit/entries?from=11')).toMatchObject({ status: 200, text: '' });
});

test('a checkpoint of any size is signed, and has the root of those leaves', async () => {
  expect(await opened((await get('audit/checkpoint')).text)).toMatchObject({
    size: 11,
    root: naiveRoot(leaves),
  });
  for (let size = 0; size <= 11; size++) {
    const checkpoint = await opened((await get(`audit/checkpoint?size=${size}`)).text);
    expect(checkpoint).toMatchObject({ size, root: naiveRoot(leaves.slice(0, size)) });
  }
  expect((await get('audit/keys')).body).toEqual({
    items: [{ version: 1, key: (await get('audit/key')).text }],
  });
});

test.each([1, 7, 8, 11])('proofs at size %i are those of RFC 6962', async (size) => {
  const first = leaves.slice(0, size);
  for (let index = 0; index < size; index++) {
    expect((await get(`audit/proofs/inclusion?index=${index}&size=${size}`)).body).toEqual({
      index,
      size,
      proof: base64(naiveInclusion(first, index)),
    });
    const from = index + 1;
    expect((await get(`audit/proofs/consistency?from=${from}&to=${size}`)).body).toEqual({
      from,
      to: size,
      proof: base64(naiveConsistency(first, from)),
    });
  }
});

test('a receipt proves a decision against its checkpoint', async () => {
  const { body } = await get<DecisionReceipt>(`proposals/${decisions[4]}/receipt`);
  expect(await opened(body.checkpoint)).toMatchObject({ size: 11, root: naiveRoot(leaves) });
  expect(body.entries).toEqual([{ index: 5, leaf: leaves[5], proof: base64(naiveInclusion(leaves, 5)) }]);
  for (const id of [randomUUID(), 'x']) expect((await get(`proposals/${id}/receipt`)).status).toBe(404);
});

test('all of it is for auditors, even the receipt of its own decision to an agent', async () => {
  const paths = [
    'key',
    'keys',
    'checkpoint',
    'entries',
    'proofs/inclusion?index=0',
    'proofs/consistency?from=1',
  ];
  for (const path of [...paths.map((each) => `audit/${each}`), `proposals/${decisions[0]}/receipt`]) {
    expect((await service.call(agent, 'GET', `/v1/${path}`)).status, path).toBe(403);
  }
});

test.each([
  'checkpoint?size=12',
  'checkpoint?size=-1',
  'checkpoint?sise=1',
  'entries?limit=0',
  'entries?limit=10001',
  'entries?from=1&from=2',
  'proofs/inclusion',
  'proofs/inclusion?index=11',
  'proofs/inclusion?index=0&size=12',
  'proofs/consistency?from=0',
  'proofs/consistency?from=5&to=4',
])('%s is refused', async (path) => {
  expect(await get(`audit/${path}`)).toMatchObject({ status: 400, body: { code: 'invalid_query' } });
});
