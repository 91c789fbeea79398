import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { importCommand } from '../../../../src/cli/commands/import/command.js';
import { inReferenceOrder } from '../../../../src/cli/commands/import/reference-order.js';
import { startTestService, type TestService } from '../../../support/service.js';

const all = (entity: string) => `${entity}.create: true, ${entity}.update: true, ${entity}.read: true`;
const contract = `
roles:
  loader: { kind: service, grants: { ${['fare', 'person', 'user', 'booking'].map(all).join()} } }
entities:
  fare:
    fields:
      price: decimal
      note: { type: string, optional: true }
      legs: { type: list, optional: true, items: { type: object, fields: { at: datetime } } }
  person:
    fields:
      boss: { type: reference, entity: person, optional: true }
  user:
    fields:
      bookings: { type: list, items: { type: reference, entity: booking } }
  booking:
    fields:
      user: { type: reference, entity: user }
`;
const folder = mkdtempSync(join(tmpdir(), 'countersign-import-test-'));
let service: TestService;
let token: string;
let files = 0;

beforeAll(async () => {
  service = await startTestService({ contract });
  token = await service.token('feed', 'loader');
});
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await service.close();
});

function file(text: string) {
  const path = join(folder, `${++files}.json`);
  writeFileSync(path, text);
  return path;
}

async function run(...args: string[]) {
  let output = '';
  const stdout = vi
    .spyOn(process.stdout, 'write')
    .mockImplementation((text) => Boolean((output += String(text))));
  const failure = await importCommand()
    .parseAsync([...args, '--url', service.url, '--token', token], { from: 'user' })
    .then(() => '', String);
  stdout.mockRestore();
  return (output + failure).replaceAll(/\S*\.json/g, 'FILE').trim();
}

const read = async (path: string) => (await service.call(token, 'GET', `/v1/records/${path}`)).body;
const created = (count: number) => `${count} created, 0 updated, 0 unchanged.`;

describe('a JSON document', () => {
  it.each([
    ['a1', '[{"id":"a1","price":9007199254740993.1,"note":"\\"],{\\\\"}]'],
    ['a2', '\ufeff[\r\n  {\r\n "id": "a2", "price": 9007199254740993.1, "note": "\\"],{\\\\" }\r\n]\r\n'],
    ['a3', '{"a3":{"price":9007199254740993.1,"note":"\\"],{\\\\"}}'],
    ['a4', '{\n  "a4": { "id": "a4", "price": 9007199254740993.1, "note": "\\"],{\\\\" }\n}'],
    ['a5', '{"id":"a5","price":9007199254740993.1,"note":"\\"],{\\\\"}\n'],
  ])('is read exactly: %s', async (id, text) => {
    expect(await run('fare', file(text))).toBe(created(1));
    expect((await read(`fare/${id}`)).data).toEqual({ price: '9007199254740993.1', note: '"],{\\' });
  });

  it('is read across chunks', async () => {
    const rows = Array.from({ length: 60 }, (_, at) => ({
      id: `b${at}`,
      price: at,
      note: '\\"é,'.repeat(150),
    }));
    expect(await run('fare', file(JSON.stringify(rows)), '--dry-run')).toContain(created(60));
  });

  it.each([
    ['[{"id":"c","price":1},]', 'a comma too many'],
    ['[{"id":"c","price":1}', 'cut short'],
    ['[{"id":"c","price":1}] x', 'goes on at line 1'],
    ['[{"id":"c","price":1}, 5]', 'FILE:1: Record 2: Each item of the array must be one record'],
    ['{"c":{"id":"d","price":1}}', 'Its id differs from its key'],
    ['{"c":{"price":1},\n"c":{"price":2}}', 'FILE:2: Record 2: id is the same as in record 1 on line 1'],
  ])('says what is wrong with %s', async (text, cause) => {
    expect(await run('fare', file(text))).toContain(cause);
  });

  it('follows the options for notation, at any depth', async () => {
    const path = file('{"d":{"price":"1.234,5","Old Code":1,"legs":[{"at":"03/04/2026 10:00"}]}}');
    const options = '--decimal comma --dates dmy --utc-offset +01:00 --ignore old_code'.split(' ');
    expect(await run('fare', path, ...options)).toBe(created(1));
    expect((await read('fare/d')).data).toEqual({
      price: '1234.5',
      legs: [{ at: expect.stringContaining('2026-04-03T09:00:00') }],
    });
  });

  it('stops after a screenful of problems, unless a program reads them', async () => {
    const path = file(JSON.stringify(Array.from({ length: 700 }, (_, id) => ({ id, price: 'x' }))));
    const lines = (await run('fare', path)).split('\n');
    expect(lines).toHaveLength(21);
    expect(lines.at(-1)).toContain('Stopped after 20 problems');
    expect(await run('fare', path, '--json')).toContain('"refused":700');
  });
});

describe('records that refer to each other', () => {
  it('may name a later row, each other or themselves, and import again unchanged', async () => {
    const path = file('{"p":{"boss":"q"},"q":{"boss":"r"},"r":{"boss":"q"},"s":{"boss":"s"}}');
    expect(await run('person', path)).toBe(created(4));
    const bosses = await Promise.all(
      ['p', 'q', 'r', 's'].map(async (id) => (await read(`person/${id}`)).data.boss),
    );
    expect(bosses).toEqual(['q', 'r', 'q', 's']);
    expect(await run('person', path)).toBe('0 created, 0 updated, 4 unchanged.');
  });

  it('may be in two files', async () => {
    const args = [
      'user',
      file('{"u":{"bookings":["x","y"]}}'),
      'booking',
      file('{"x":{"user":"u"},"y":{"user":"u"}}'),
    ];
    expect(await run(...args)).toBe(created(3));
    expect((await read('user/u')).data).toEqual({ bookings: ['x', 'y'] });
    expect(await run(...args)).toBe('0 created, 0 updated, 3 unchanged.');
  });

  it('are all refused if one names nothing', async () => {
    expect(await run('person', file('{"v":{"boss":"w"},"w":{"boss":"nobody"}}'))).toContain(
      'Nothing was written',
    );
    expect((await read('person/v')).code).toBe('not_found');
  });

  it('may form a chain longer than the stack', () => {
    const links = (at: number) => [{ target: `e/${at + 1}`, spareField: undefined }];
    const order = inReferenceOrder(
      new Map(Array.from({ length: 30_000 }, (_, at) => [`e/${at}`, links(at)])),
    );
    expect([order.length, order[0], order.at(-1)]).toMatchObject([
      30_000,
      { key: 'e/29999' },
      { key: 'e/0' },
    ]);
  });
});
