import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { csvLine } from '../../../../src/server/api/audit/csv.js';
import { denialColumns, type DenialCounts } from '../../../../src/core/log/denial-report.js';
import type { DecisionHistory } from '../../../../src/server/api/audit/history.js';
import { denialsCommand } from '../../../../src/cli/commands/denials/command.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, type ReplyBody, type TestService } from '../../../support/service.js';

const formula = ' =HYPERLINK("x"),é';
let service: TestService;
let auditor: string;
let held: string;
let payment: string;

const get = <Body = ReplyBody>(path: string) => service.call<Body>(auditor, 'GET', path);
const denials = (...args: string[]) =>
  runCommand(denialsCommand(), '--url', service.url, '--token', auditor, ...args);

beforeAll(async () => {
  service = await startTestService();
  auditor = service.token('carol', 'auditor', { client_id: 'console' });
  await service.propose(
    service.token('office', 'backoffice'),
    'quote.create',
    { customer: 'alice', cap: 5000 },
    { id: 'q1' },
  );
  const alice = service.agent('alice');
  held = (await service.propose(alice, 'payment.create', { quote: 'q1', amount: 2000 })).body.id;
  const approved = await service.call(
    service.token('fay', 'finance', { client_id: 'console' }),
    'POST',
    `/v1/proposals/${held}/approve`,
    {},
  );
  payment = approved.body.records[0]?.id ?? '';
  await service.propose(alice, 'payment.update', { amount: 20 }, { id: payment });
  for (const user of ['other', 'other', 'other', '__proto__', '__proto__'])
    await service.propose(service.agent(user), 'quote.create', {});
  await service.propose(service.agent('zed', { act: { sub: formula } }), 'quote.create', {});
});
afterAll(() => service.close());

test("an actor's name cannot pass for the rest, or get lost", async () => {
  const { body } = await get<DenialCounts>('/v1/denials/counts?by=actor&top=2');
  expect(body.totals).toEqual([
    { key: '"other"', count: 3 },
    { key: '__proto__', count: 2 },
    { key: 'other', count: 1 },
  ]);
  expect(body.buckets.flatMap(({ counts }) => Object.values(counts)).reduce((a, b) => a + b)).toBe(6);
});

test('counts take the filters of the list', async () => {
  const decision = String((await get('/v1/denials')).body.items[0]?.decision);
  expect((await get<DenialCounts>(`/v1/denials/counts?by=field&decision=${decision}`)).body.totals).toEqual([
    { key: 'none', count: 1 },
  ]);
  for (const query of ['from=9999-12-31', 'to=0001-01-01', 'stage=limit'])
    expect((await get(`/v1/denials/counts?${query}`)).body).toMatchObject({ buckets: [], totals: [] });
});

test.each([
  'counts?by=memo',
  'counts?interval=week',
  'counts?top=0',
  'counts?limit=5',
  'export?format=xls',
  'export?rulee=x',
])('%s is refused', async (path) => {
  expect((await get(`/v1/denials/${path}`)).body.code).toBe('invalid_query');
});

test('only an auditor may ask', async () => {
  for (const path of [
    'denials/counts',
    'denials/export',
    'audit/records/quote/q1',
    `audit/decisions/${held}`,
  ])
    expect((await service.call(service.agent('alice'), 'GET', `/v1/${path}`)).status).toBe(403);
});

test("a record's decisions are paged, newest first, and name the approver and the contract", async () => {
  const first = (await get(`/v1/audit/records/payment/${payment}?limit=1`)).body;
  expect(first.items).toMatchObject([{ operation: 'update', version: 2, actor: 'alice', approved_by: null }]);
  const second = (await get(`/v1/audit/records/payment/${payment}?cursor=${String(first.next_cursor)}`)).body;
  expect(second).toMatchObject({
    items: [{ decision: held, operation: 'create', approved_by: 'fay' }],
    next_cursor: null,
  });
  expect((await get(`/v1/contracts/${String(second.items[0]?.contract)}`)).text).toContain('large_payment');
  expect((await get('/v1/audit/records/payment/%00')).body.items).toEqual([]);
});

test("a decision's entries tell how it was held and approved", async () => {
  expect((await get<DecisionHistory>(`/v1/audit/decisions/${held}`)).body.entries).toMatchObject([
    { index: 2, outcome: 'pending' },
    { index: 3, outcome: 'allowed', review: { by: 'fay' } },
  ]);
  expect((await get('/v1/audit/decisions/nothing')).status).toBe(404);
});

describe('an export', () => {
  test('as JSON Lines is the list', async () => {
    const lines = (await get('/v1/denials/export?format=jsonl&rule=nothing')).text;
    expect(lines).toBe('');
    const rows = (await denials('--format', 'jsonl')).trimEnd().split('\n');
    expect(rows.map((line): unknown => JSON.parse(line))).toEqual((await get('/v1/denials')).body.items);
  });

  test('as CSV says that it is UTF-8, and keeps a formula as text', async () => {
    const response = await fetch(`${service.url}/v1/denials/export?actor=zed`, {
      headers: { authorization: `Bearer ${auditor}` },
    });
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="denials.csv"');
    const bytes = Buffer.from(await response.arrayBuffer());
    expect(bytes.toString()).toMatch(/^\uFEFFdecision,/);
    const [head, row] = parse(bytes, { bom: true });
    expect(head).toEqual(denialColumns);
    expect(row?.slice(2, 4)).toEqual(['zed', `'${formula}`]);
  });

  test.each([
    ...[
      '=1',
      '+1',
      '-1',
      '@a',
      '  =1',
      '\u0001=1',
      '\u200B=1',
      '\u00A0-1',
      '＝1',
      '007',
      '108234567890123456789',
      '12e34',
    ].map((text) => [text, `'${text}`]),
    ['\t=1', "'\t'=1"],
    ['a;=1', "a;'=1"],
    ['a\r\n=1', "a\r\n'=1"],
    ['a-b@example.com', 'a-b@example.com'],
    ['say "a, b"', 'say "a, b"'],
  ])('writes the cell %j as %j', (text, cell) => {
    expect(parse(csvLine([text, null, true]))).toEqual([[cell, '', 'true']]);
  });
});

test('the command counts, and traces a record', async () => {
  expect(await denials('--count-by', 'stage')).toBe('STAGE  COUNT\nauthz  6\n');
  expect(await denials('--interval', 'day')).toMatch(/^DAY +RULE +COUNT\n\d{4}-\d\d-\d\d +grant /);
  expect(await denials('--record', `payment/${payment}`)).toMatch(
    new RegExp(`1 +create +alice .* fay +${held}`),
  );
  await expect(denials('--record', 'q1')).rejects.toThrow('such as quote/q1');
  await expect(denials('--format', 'csv', '--from', 'today')).rejects.toThrow('"from" must be a date');
});

// Last, since it adds rows.
test('the feed of changes goes on past a stretch with nothing in scope', async () => {
  await service.sql(`INSERT INTO past_changes (position, ordinal, decision, at, operation, entity, id, version, data)
    SELECT n, 0, gen_random_uuid(), now(), 'create', 'quote', 'q' || n, 1, jsonb_build_object('cap', '1', 'customer', 'user' || n % 10000)
    FROM generate_series(100, 25000) n`);
  const pages = [];
  for (let query: string | null = ''; query !== null;) {
    const { body }: { body: ReplyBody } = await service.call(
      service.agent('user1'),
      'GET',
      `/v1/changes${query}`,
    );
    pages.push(body.items.map(({ id }) => id));
    query = body.next_cursor && `?cursor=${body.next_cursor}`;
  }
  expect(pages).toEqual([['q10001'], ['q20001'], []]);
});
