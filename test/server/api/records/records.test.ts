import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cursors } from '../../../../src/server/platform/page.js';
import { startTestService } from '../../../support/service.js';

const contract = `
roles:
  agent:
    kind: agent
    grants:
      ticket.read: record.owner == actor.user_name
  backoffice:
    kind: service
    grants:
      { ticket.create: true, ticket.read: true, ticket.update: true, ticket.delete: true, vault.create: true, vault.read: true }
entities:
  ticket:
    fields:
      owner: { type: string }
      amount: { type: currency, precision: 2, optional: true }
      urgent: { type: boolean, optional: true }
      due: { type: datetime, optional: true }
      limit: { type: integer, optional: true }
  vault:
    fields:
      label: { type: string }
`;

let service, backoffice, alice;

async function write(action, id, input) {
  const { status, body } = await service.propose(backoffice, action, input, { id });
  expect(status).toBe(200);
  return body.id;
}

const get = (token, path) => service.call(token, 'GET', `/v1/${path}`);

async function idsAt(token, path) {
  const { status, body } = await get(token, path);
  expect(status).toBe(200);
  return body.items.map(({ id }) => id);
}

async function pagesAt(token, path) {
  const pages = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await get(token, cursor ? `${path}&cursor=${cursor}` : path);
    pages.push(body.items.map(({ id }) => id));
    cursor = body.next_cursor;
  }
  return pages;
}

beforeAll(async () => {
  service = await startTestService({ contract });
  backoffice = await service.token('ops', 'backoffice');
  alice = await service.agent('alice');
  await write('ticket.create', 'a3', { owner: 'alice', amount: '60.00', urgent: true });
  await write('ticket.create', 'a1', { owner: 'alice', amount: 60.5, urgent: false });
  await write('ticket.create', 'a2b', { owner: 'bob', amount: 60 });
  await write('ticket.create', 'a2', { owner: 'alice', due: '2030-01-01T00:00:00Z' });
  await write('ticket.create', 'a4', { owner: 'alice', limit: 2 });
  await write('vault.create', 'v1', { label: 'keys' });
});
afterAll(() => service.close());

describe('a list of records', () => {
  test('comes in id order, in full pages, with no cursor after the last', async () => {
    expect(await pagesAt(alice, 'records/ticket?limit=2')).toEqual([
      ['a1', 'a2'],
      ['a3', 'a4'],
    ]);
    expect(await pagesAt(backoffice, 'records/ticket?amount=60&limit=1')).toEqual([['a2b'], ['a3']]);
  });

  test.each([
    ['amount=60', ['a3']],
    ['amount=60.50', ['a1']],
    ['urgent=false', ['a1']],
    ['urgent=true&amount=60.5', []],
    ['due=2030-01-01T01:00:00%2B01:00', ['a2']],
    ['data.limit=2', ['a4']],
    ['id=a2', ['a2']],
    ['id=a2b', []],
    ['owner=bob', []],
  ])('filtered by %s holds %j', async (query, ids) => {
    expect(await idsAt(alice, `records/ticket?${query}`)).toEqual(ids);
  });

  test.each([
    ['amount=canary', 'invalid_query', 'plain number'],
    ['urgent=canary', 'invalid_query', 'true or false'],
    ['canary=1', 'invalid_query', 'data.limit'],
    ['owner=canary&owner=b', 'invalid_query', 'once'],
    ['owner=canary%00', 'invalid_query', 'NUL'],
    ['limit=501', 'invalid_query', '500'],
    ['cursor=canary', 'invalid_cursor', 'next_cursor'],
    [`cursor=${new Cursors().write(['vault', 'canary'])}`, 'invalid_cursor', 'next_cursor'],
  ])('refuses %s without repeating it', async (query, code, cause) => {
    const { status, body, text } = await get(alice, `records/ticket?${query}`);
    expect({ status, ...body }).toMatchObject({ status: 400, code, detail: expect.stringContaining(cause) });
    expect(text).not.toContain('canary');
  });

  test.each(['records/', 'changes?entity='])('%s hides whether an unreadable entity exists', async (path) => {
    const [hidden, unknown] = [await get(alice, `${path}vault`), await get(alice, `${path}nothing`)];
    expect([hidden.status, hidden.body.code]).toEqual([403, 'forbidden']);
    expect(unknown.text).toBe(hidden.text);
  });
});

describe('one record', () => {
  test('is shown with its amounts at their precision', async () => {
    expect((await get(alice, 'records/ticket/a3')).body).toEqual({
      entity: 'ticket',
      id: 'a3',
      version: 1,
      data: { owner: 'alice', amount: '60.00', urgent: true },
    });
  });

  test.each(['ticket/a2b', 'vault/v1', 'nothing/a1', 'ticket/a1%00'])(
    '%s looks like a missing one',
    async (path) => {
      const [missing, hidden] = [
        await get(alice, 'records/ticket/none'),
        await get(alice, `records/${path}`),
      ];
      expect([missing.status, hidden.status]).toEqual([404, 404]);
      expect(hidden.text).toBe(missing.text);
    },
  );

  test('may have any id', async () => {
    const ids = [
      '#W1',
      '100%',
      '%2F',
      'a/b',
      'a b+c?d=e;f',
      '\'\\{,}"',
      'NULL',
      'заказ',
      '注文',
      '😀'.repeat(128),
    ];
    const carol = await service.agent('carol');
    for (const id of ids) {
      await write('ticket.create', id, { owner: 'carol' });
      expect((await get(carol, `records/ticket/${encodeURIComponent(id)}`)).body.id).toBe(id);
    }
    expect((await pagesAt(carol, 'records/ticket?limit=1')).flat()).toEqual(ids.sort());
  });
});

describe('changes', () => {
  async function historyOf(user) {
    const { body } = await get(await service.agent(user), 'changes');
    return body.items.map(({ operation, version }) => `${operation} ${version}`);
  }

  test('come in log order, within scope', async () => {
    expect(await pagesAt(alice, 'changes?limit=3')).toEqual([['a3', 'a1', 'a2'], ['a4']]);
    expect(await idsAt(backoffice, 'changes?entity=vault')).toEqual(['v1']);
    expect(await idsAt(await service.token('nobody', []), 'changes')).toEqual([]);
  });

  test("resume from an item's cursor, and show a deleted record as it last stood", async () => {
    const dave = await service.agent('dave');
    await write('ticket.create', 'd1', { owner: 'dave', amount: 5 });
    const [{ cursor }] = (await get(dave, 'changes')).body.items;
    expect((await get(dave, `changes?cursor=${cursor}`)).body).toEqual({ items: [], next_cursor: null });

    const decision = await write('ticket.delete', 'd1');
    expect((await get(dave, `changes?cursor=${cursor}`)).body.items).toEqual([
      {
        cursor: expect.any(String),
        decision,
        at: expect.stringMatching(/^\d{4}-.*Z$/),
        operation: 'delete',
        entity: 'ticket',
        id: 'd1',
        version: expect.any(Number),
        data: { owner: 'dave', amount: '5.00' },
      },
    ]);
  });

  test('of a record that changed hands are hidden from its past owner, and its past from the new', async () => {
    await write('ticket.create', 'e1', { owner: 'erin' });
    expect(await historyOf('erin')).toEqual(['create 1']);
    await write('ticket.update', 'e1', { owner: 'frank' });
    expect(await historyOf('erin')).toEqual([]);
    expect(await historyOf('frank')).toEqual(['update 2']);
  });

  test.each([[['1']], [['ticket', 'a1']], [['9'.repeat(19), '0']], [['1', '0', '0']]])(
    'refuse the made-up cursor %j',
    async (parts) => {
      const { status, body } = await get(alice, `changes?cursor=${new Cursors().write(parts)}`);
      expect([status, body.code]).toEqual([400, 'invalid_cursor']);
    },
  );
});
