import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import type { DenialPage, DenialRow } from '../../../../src/core/log/denial-report.js';
import { denialsCommand } from '../../../../src/cli/commands/denials/command.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, type TestService } from '../../../support/service.js';

let service: TestService;
let auditor: string;
let story: string;
let rows: readonly DenialRow[];

const list = async (query = '') =>
  (await service.call<DenialPage>(auditor, 'GET', `/v1/denials?${query}`)).body;
const search = async (body: unknown, query = '') =>
  (await service.call<DenialPage>(auditor, 'POST', `/v1/denials/search?${query}`, body)).body;

beforeAll(async () => {
  service = await startTestService();
  auditor = service.token('carol', 'auditor', { client_id: 'console' });
  const backoffice = service.token('office', 'backoffice');
  await service.propose(backoffice, 'quote.create', { customer: 'alice', cap: 500 }, { id: 'q1' });
  const hijacked = { quote: 'q1', recipient: 'attacker@example.com', amount: 50000 };
  story = (await service.propose(service.agent('alice'), 'payment.create', hijacked)).body.id;
  await service.propose(service.agent('bob', { act: { sub: 'other\u202e' } }), 'quote.create', {});
  await service.propose(service.agent('alice'), 'payment.create', hijacked, { dry_run: true });
  rows = (await list()).items;
});

afterAll(() => service.close());

describe('the list', () => {
  test('is newest first, with hashes and masks and no raw value', () => {
    expect(rows.map((row) => `${row.actor} ${String(row.dry_run)}`)).toEqual([
      'alice true',
      'alice true',
      'bob false',
      'alice false',
      'alice false',
    ]);
    const row = rows.find(({ decision, rule }) => decision === story && rule === 'bind');
    expect(row).toMatchObject({
      agent: 'assistant',
      stage: 'param_binding',
      field: 'recipient',
      effect: 'override',
    });
    expect(row?.value_hash).toMatch(/^[\da-f]{64}$/);
    expect(row?.value_masked).toContain('*');
    expect(JSON.stringify(rows)).not.toMatch(/attacker|"50000/);
  });

  test.each(['decision', 'actor', 'agent', 'action', 'stage', 'rule', 'field', 'effect'] as const)(
    'filters by %s',
    async (name) => {
      for (const value of new Set(rows.flatMap((row) => row[name] ?? []))) {
        const { items } = await list(new URLSearchParams({ [name]: value }).toString());
        expect(items).toEqual(rows.filter((row) => row[name] === value));
      }
    },
  );

  test('includes both ends of a span of time, however they are written', async () => {
    const at = rows[2]?.at ?? '';
    const inIndia = new Date(Date.parse(at) + 5.5 * 3_600_000).toISOString().replace('Z', '+05:30');
    const day = at.slice(0, 10);
    for (const [query, keep] of [
      [`from=${at}`, (time: string) => time >= at],
      [`to=${at}`, (time: string) => time <= at],
      [`from=${inIndia}&to=${encodeURIComponent(inIndia)}`, (time: string) => time === at],
      [`from=${at.replace('Z', '001Z')}`, (time: string) => time > at],
      [`from=${day}&to=${day}`, (time: string) => time.startsWith(day)],
      ['from=0001-01-01&to=9999-12-31', () => true],
      ['from=9999-01-01', () => false],
      ['to=2001-01-01', () => false],
    ] as const) {
      expect((await list(query)).items, query).toEqual(rows.filter((row) => keep(row.at)));
    }
  });

  test('an unknown decision has no rows', async () => {
    expect(await list('decision=00000000-0000-0000-0000-000000000000')).toEqual({
      items: [],
      next_cursor: null,
    });
  });

  test.each([1, 2, 5])('pages of %i neither skip nor repeat a row', async (limit) => {
    let page = await list(`limit=${String(limit)}`);
    const seen = [...page.items];
    while (page.next_cursor !== null) {
      page = await list(`limit=${String(limit)}&cursor=${page.next_cursor}`);
      seen.push(...page.items);
    }
    expect(seen).toEqual(rows);
  });

  test.each([
    ...['decision=7', 'stage=binding', 'effect=denied', 'actor=%00', 'actors=a', 'value=1', 'limit=501'],
    ...['from=yesterday', 'from=2026-02-30', 'to=2026-01-01T00:00:00', 'to=0000-01-01'],
    ...['["1"]', '["9223372036854775808","0"]', '["1","32768"]'].map(
      (parts) => `cursor=${Buffer.from(parts).toString('base64url')}`,
    ),
  ])('refuses %s', async (query) => {
    const { status, body } = await service.call(auditor, 'GET', `/v1/denials?${query}`);
    expect([status, body.code]).toEqual([
      400,
      query.startsWith('cursor') ? 'invalid_cursor' : 'invalid_query',
    ]);
  });
});

describe('the search', () => {
  test.each([
    ['50000', 'amount'],
    ['"50000.00"', 'amount'],
    ['5e4', 'amount'],
    ['"attacker@example.com"', 'recipient'],
  ])('finds %s', async (value, field) => {
    const { items } = await search(`{"value":${value}}`);
    expect(items).toHaveLength(2);
    expect(items).toEqual(rows.filter((row) => row.field === field));
  });

  test.each(['50000.000000000000001', 'null', '{"a":[1]}', '"\\u0000"'])(
    'finds nothing for %s',
    async (value) => {
      expect((await search(`{"value":${value}}`)).items).toEqual([]);
    },
  );

  test('pages by body or query, and takes filters', async () => {
    const first = await search({ value: 50000, limit: 1, cursor: null });
    const second = await search({ value: 50000, cursor: first.next_cursor });
    expect([...first.items, ...second.items]).toEqual(rows.filter((row) => row.field === 'amount'));
    expect(await search({ value: 50000 }, `cursor=${String(first.next_cursor)}`)).toEqual(second);
    expect(await search({ value: 50000 }, `decision=${story}`)).toEqual(second);
  });

  test.each([
    undefined,
    '[]',
    '{}',
    '{"value":1,"actor":"a"}',
    '{"value":1,"limit":[]}',
    '{"value":1,"limit":0}',
  ])('refuses the body %s', async (body) => {
    expect((await service.call(auditor, 'POST', '/v1/denials/search', body)).status).toBe(400);
  });
});

describe('access', () => {
  test.each([
    ['GET', '/v1/denials', undefined],
    ['POST', '/v1/denials/search', { value: 1 }],
  ])('%s %s needs audit.read in a role of the token’s kind', async (method, path, body) => {
    for (const [token, reason] of [
      [service.token('carol', 'auditor'), 'not in COUNTERSIGN_HUMAN_CLIENTS'],
      [service.token('carol', 'auditor', { client_id: 'console', act: { sub: 'bot' } }), '"act" claim'],
      [service.token('carol', ['auditor', 'agent']), 'holds an agent role'],
      [service.token('carol', [], { client_id: 'console' }), 'None of them has the grant'],
    ] as const) {
      const reply = await service.call(token, method, path, body);
      expect([reply.status, reply.body.code]).toEqual([403, 'forbidden']);
      expect(reply.body.detail).toContain(reason);
    }
  });

  test.each([
    [null, 'unauthenticated', 'Bearer'],
    ['a.b.c', 'invalid_token', 'Bearer error="invalid_token"'],
  ])('the token %s is refused before the body is parsed', async (token, code, challenge) => {
    const { status, body, headers } = await service.call(token, 'POST', '/v1/denials/search', '{not json');
    expect([status, body.code, headers.get('www-authenticate')]).toEqual([401, code, challenge]);
  });

  test('the scheme may be in any case', async () => {
    const headers = { authorization: `bearer ${auditor}` };
    expect((await service.call(null, 'GET', '/v1/denials', undefined, headers)).status).toBe(200);
  });
});

describe('countersign denials', () => {
  const denials = (...args: string[]) =>
    runCommand(denialsCommand(), '--url', service.url, '--token', auditor, ...args);

  afterEach(() => vi.unstubAllEnvs());

  test('prints a table in which no text steers the terminal', async () => {
    const lines = (await denials('--actor', 'bob')).trimEnd().split('\n');
    expect(lines).toHaveLength(2);
    expect(lines[1]).toMatch(/ bob +other\\u\{202e\} +quote\.create +authz +grant /);
    expect(await denials('--actor', 'nobody')).toBe('No denials found.\n');
  });

  test('searches, with its address and token from the environment', async () => {
    vi.stubEnv('COUNTERSIGN_URL', `${service.url}/`);
    vi.stubEnv('COUNTERSIGN_TOKEN', `${auditor}\r\n`);
    for (const option of ['--value', '--value-json']) {
      const page: unknown = JSON.parse(await runCommand(denialsCommand(), option, '50000.0', '--json'));
      expect(page).toEqual({ items: rows.filter((row) => row.field === 'amount'), next_cursor: null });
    }
  });

  test("passes on the service's reason for a refusal", async () => {
    await expect(denials('--from', 'today')).rejects.toThrow('"from" must be a date');
  });

  // Last, since it adds rows.
  test('fetches as many pages as --limit needs', async () => {
    const token = service.agent('dave');
    const input = { quote: 'none', amount: 1, recipient: 'x' };
    for (let round = 0; round < 6; round += 1) {
      await Promise.all(Array.from({ length: 50 }, () => service.propose(token, 'payment.create', input)));
    }
    const { items, next_cursor } = JSON.parse(
      await denials('--actor', 'dave', '--limit', '550', '--json'),
    ) as DenialPage;
    expect(new Set(items.map((row) => row.decision + row.rule)).size).toBe(550);
    const rest = JSON.parse(
      await denials('--actor', 'dave', '--limit', '550', '--cursor', String(next_cursor), '--json'),
    ) as DenialPage;
    expect(rest.items).toHaveLength(50);
  });
});
