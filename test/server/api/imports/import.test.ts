import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { importCommand } from '../../../../src/cli/commands/import/command.js';
import { ImportClient } from '../../../../src/cli/commands/import/import-client.js';
import { maxQueuedRows } from '../../../../src/server/api/imports/imports.service.js';
import { BatchWriter } from '../../../../src/store/writer/batch-writer.js';
import { startTestService, type TestService } from '../../../support/service.js';
import type { ImportAnswer } from '../../../../src/server/api/imports/imports.schemas.js';

const folder = mkdtempSync(join(tmpdir(), 'countersign-import-test-'));
let service: TestService;
let token: string;

beforeAll(async () => {
  service = await startTestService({ contract: readFileSync(new URL('shop.yaml', import.meta.url), 'utf8') });
  token = await service.token('loader', 'backoffice');
});
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await service.close();
});

async function print(entity: string, content: string | Buffer, ...args: string[]) {
  const path = join(folder, randomUUID() + (content.toString().startsWith('{') ? '.jsonl' : '.csv'));
  writeFileSync(path, content);
  let output = '';
  const stdout = vi
    .spyOn(process.stdout, 'write')
    .mockImplementation((text) => Boolean((output += String(text))));
  const failure = await importCommand()
    .parseAsync([entity, path, '--url', service.url, '--token', token, ...args], { from: 'user' })
    .then(() => undefined, String);
  stdout.mockRestore();
  return { output: output.replaceAll(path, 'FILE'), failure };
}

async function load(entity: string, content: string | Buffer, ...args: string[]) {
  const { output } = await print(entity, content, '--json', ...args);
  const report = JSON.parse(output) as {
    problems: { line: number; message: string }[];
    error?: { message: string };
  };
  return {
    ...report,
    said:
      report.error?.message ?? report.problems.map(({ line, message }) => `${line}: ${message}`).join('\n'),
  };
}

const read = async (path: string) => (await service.call(token, 'GET', `/v1/records/${path}`)).body;
const logged = () => service.sql('SELECT count(*) FROM log_entries');

describe('countersign import', () => {
  it('creates, refreshes, and writes nothing for a row that is unchanged', async () => {
    const file = 'id,name,price,stock,sizes\na1,Hat,5,3,"[{""eu"":40}]"\na2,Cap,6.50,,\n';
    const before = await logged();
    expect(await load('product', file, '--dry-run')).toMatchObject({ ok: true, written: false, created: 2 });
    expect(await logged()).toEqual(before);
    expect(await print('product', file)).toEqual({ output: '2 created, 0 updated, 0 unchanged.\n' });
    const after = await logged();
    expect(await load('product', file)).toMatchObject({ ok: true, unchanged: 2 });
    expect(await logged()).toEqual(after);

    expect(await load('product', 'id,stock,loaded_by\na1,,\na2,,loader')).toMatchObject({
      updated: 1,
      unchanged: 1,
    });
    expect((await read('product/a1')).data).toEqual({
      name: 'Hat',
      price: '5.00',
      sizes: [{ eu: 40 }],
      loaded_by: 'loader',
    });
  });

  it('keeps the digits of JSON Lines, and clears by null', async () => {
    await load('product', '{"id":7,"name":"N","price":0.10,"stock":9007199254740993,"active":true}\r\n\r\n');
    expect(await load('product', '{"id":"7","active":null}')).toMatchObject({ updated: 1 });
    const { text } = await service.call(token, 'GET', '/v1/records/product/7');
    expect(text).toContain('"stock":9007199254740993');
    expect(text).not.toContain('active');
    expect((await load('product', '{"id":"7","nme":1}\n[]\n{"id":"8","id":"9"}')).said).toMatch(
      /^1: .*Did you mean `name`.*\n2: .*one JSON object.*\n3: A key is repeated/,
    );
  });

  it('names every bad line, and writes nothing', async () => {
    const rows = [
      'b1,"Two\r\nlines",1,',
      'b2,X,-1,',
      '',
      'b1,X,1,',
      'b3,X,1,other',
      'b4,X,60000,',
      'b5,,1,',
      'b6,X,1,50,',
    ];
    const { output, failure } = await print('product', ['id,name,price,loaded_by', ...rows].join('\r\n'));
    expect(output.trimEnd().split('\n')).toEqual([
      'FILE:4: price "-1" must be at least 0.',
      'FILE:6: id is the same as on line 2.',
      'FILE:7: loaded_by is set by a binding, which would override this value. Leave it out.',
      'FILE:8: It needs approval, so propose it by itself: It costs too much.',
      'FILE:9: name is required, but is empty.',
      expect.stringContaining('FILE:10: It has 5 cells'),
    ]);
    expect(failure).toContain('Bad rows: 6 of 7. Nothing was written.');
    expect((await read('product/b1')).code).toBe('not_found');
  });

  it('judges a row by the earlier rows that it rests on, across requests', async () => {
    const chain = Array.from({ length: 520 }, (_, at) => `c${at},${at > 0 ? `c${at - 1}` : ''},${at}`);
    const file = ['id,parent,rank', ...chain].join('\n');
    expect((await load('category', `${file}\nlow,c3,1\nearly,late,1\nlate,,1\nc9,,1`)).said).toMatch(
      /^525: id is the same as on line 11.\n522: It must rank below its grandparent.$/,
    );
    expect(await load('category', file, '--dry-run')).toMatchObject({ created: 520, undecided: 0 });
    expect(await load('category', file)).toMatchObject({ ok: true, written: true, created: 520 });
  });

  it('prints no value of an entity with a sensitive field', async () => {
    for (const row of ['k,4711x,1', 'k,1,4711x', 'k,4711"x,1']) {
      const { output, failure = '' } = await print('card', `id,pin,uses\n${row}`);
      expect(failure).toContain('Nothing was written');
      expect(output + failure.replace(folder, '')).not.toContain('4711');
    }
    await load('card', 'id,pin,uses\nk,4711,1');
    expect(await load('card', 'id,pin,uses\nk,4711,1')).toMatchObject({ unchanged: 1 });
  });
});

describe('a second import', () => {
  async function change(action: string, id: string, input = {}, unset: string[] = [], subject = 'clerk') {
    const bearer = await service.token(subject, 'backoffice');
    const reply = await service.call(bearer, 'POST', '/v1/proposals', { action, id, input, unset });
    expect(reply.status).toBe(200);
  }
  const dataOf = async (path: string) => (await read(path)).data;

  it('leaves alone what was changed, set or cleared since, and still brings its own changes', async () => {
    const file = (name: string) => `id,name,price,stock,active\nm1,${name},5,3,`;
    await load('product', file('Hat'));
    await change('product.update', 'm1', { price: '4', active: true }, ['stock']);
    const before = await logged();
    expect(await load('product', file('Hat'))).toMatchObject({ ok: true, unchanged: 1, kept: 1 });
    expect(await logged()).toEqual(before);
    expect((await print('product', file('Cap'))).output).toMatch(/1 updated.* In 1 of them.*--overwrite/);
    expect(await load('product', file('Cap'))).toMatchObject({ ok: true, unchanged: 1, kept: 1 });
    expect(await dataOf('product/m1')).toEqual({
      name: 'Cap',
      price: '4.00',
      active: true,
      loaded_by: 'loader',
    });

    expect(await load('product', file('Cap'), '--overwrite')).toMatchObject({ updated: 1, kept: 0 });
    expect(await dataOf('product/m1')).toEqual({ name: 'Cap', price: '5.00', stock: 3, loaded_by: 'loader' });
  });

  it('writes nothing if both have changed a field, unless they agree', async () => {
    await load('product', 'id,name,price\nm2,A,5');
    await change('product.update', 'm2', { price: '4' });
    for (const args of [['--dry-run'], []]) {
      const report = await load('product', 'id,name,price\nm3,B,1\nm2,A,6', ...args);
      expect(report).toMatchObject({ ok: false, written: false, problems: [{ line: 3, field: 'price' }] });
    }
    expect((await read('product/m3')).code).toBe('not_found');

    expect(await load('product', 'id,price\nm2,4.00')).toMatchObject({ unchanged: 1, kept: 0 });
    await change('product.update', 'm2', { price: '5' });
    expect(await load('product', 'id,price\nm2,4')).toMatchObject({ unchanged: 1, kept: 1 });
    expect(await read('product/m2')).toMatchObject({ version: 3, data: { price: '5.00' } });
  });

  it("takes another importer's value for a change, once it has given one itself", async () => {
    const other = ['--token', await service.token('other-feed', 'backoffice')];
    const priced = (price, ...args) => load('product', `id,name,price\nf1,A,${price}`, ...args);
    await priced(5);
    expect(await priced(6, ...other)).toMatchObject({ updated: 1 });
    const before = await logged();
    expect(await priced(5)).toMatchObject({ ok: true, unchanged: 1, kept: 1 });
    expect(await priced(6, ...other)).toMatchObject({ unchanged: 1, kept: 0 });
    expect(await logged()).toEqual(before);
    expect((await priced(7)).said).toMatch(/price was set by something else/);
    expect((await dataOf('product/f1')).price).toBe('6.00');

    expect(await priced(6)).toMatchObject({ unchanged: 1 });
    expect(await priced(7)).toMatchObject({ updated: 1 });
    expect(await priced(6, ...other)).toMatchObject({ kept: 1 });
    expect(await priced(8, ...other, '--overwrite')).toMatchObject({ updated: 1 });
  });

  it('does not bring back a deleted record', async () => {
    await load('product', 'id,name,price\nm4,A,5');
    await change('product.delete', 'm4');
    expect(await load('product', 'id,name,price\nm4,A,5')).toMatchObject({ ok: true, created: 0, kept: 1 });
    expect((await load('product', 'id,name,price\nm4,A,6')).said).toMatch(/has been deleted/);
    expect(await load('product', 'id,name,price\nm4,A,6', '--overwrite')).toMatchObject({ created: 1 });
  });

  it('merges a sensitive field, and keeps no trace of its value', async () => {
    await load('card', 'id,pin,uses\nm,90817263,1');
    await change('card.update', 'm', { pin: 5 });
    expect(await load('card', 'id,pin,uses\nm,90817263,2')).toMatchObject({ updated: 1, kept: 1 });
    expect((await load('card', 'id,pin\nm,90817264')).said).toMatch(/^2: pin was set by something else/);
    expect(await dataOf('card/m')).toEqual({ pin: 5, uses: 2 });
    expect(JSON.stringify(await service.sql('SELECT * FROM import_baselines'))).not.toContain('90817263');
  });

  it('goes by the first version of a record that no import has noted', async () => {
    for (const id of ['n1', 'n2', 'n3'])
      await change('product.create', id, { name: 'A', price: '5' }, [], 'loader');
    await change('product.create', 'n4', { name: 'A', price: '5' });
    expect(await load('product', 'id,price\nn1,6')).toMatchObject({ updated: 1 });
    expect((await load('product', 'id,price\nn4,6')).said).toMatch(/set by something else/);
    expect(await load('product', 'id,price,stock\nn4,5,1')).toMatchObject({ updated: 1 });

    await change('product.update', 'n2', { price: '9' });
    await change('product.delete', 'n3');
    expect(await load('product', 'id,name,price\nn2,A,5\nn3,A,5')).toMatchObject({ unchanged: 2, kept: 2 });
    await change('product.update', 'n2', { price: '5' });
    expect((await load('product', 'id,price\nn2,9')).said).toMatch(/set by something else/);
  });

  it('tells a token that may not read only that a field has changed', async () => {
    await load('product', 'id,name,price\nm5,A,5');
    await change('product.update', 'm5', { price: '4' });
    const blind = await service.token('b', 'blind');
    for (const price of [4, 5, 6])
      expect((await load('product', `id,price\nm5,${price}`, '--token', blind)).said).toMatch(
        /may not read it/,
      );
  });
});

describe('rows that only together break a rule', () => {
  const draws = (count: number, budget: string, amount: number) =>
    [
      'id,budget,amount',
      ...Array.from({ length: count }, (_, at) => `${budget}-${at},${budget},${amount}`),
    ].join('\n');

  async function expectRefused(entity: string, file: string, said: RegExp, bearer = token) {
    const before = await service.sql('SELECT count(*) FROM changes');
    for (const args of [['--dry-run'], []]) {
      const report = await load(entity, file, '--token', bearer, ...args);
      expect(report).toMatchObject({ ok: false, written: false, refused: 1 });
      expect(report.said).toMatch(said);
    }
    expect(await service.sql('SELECT count(*) FROM changes')).toEqual(before);
    expect(
      await service.sql(
        'SELECT id FROM import_rehearsals UNION ALL SELECT rehearsal FROM import_rehearsal_values',
      ),
    ).toEqual([]);
  }

  it('are refused for a total, across requests, and the refusal is logged', async () => {
    await load('budget', 'id,cap\nt1,600');
    await expectRefused('draw', draws(601, 't1', 1), /^602: amount is more than is left/);
    expect(await service.sql("SELECT dry_run FROM denials WHERE rule = 'draws_down'")).toEqual([
      { dry_run: true },
      { dry_run: true },
    ]);
    expect(await load('draw', draws(600, 't1', 1))).toMatchObject({ ok: true, created: 600 });
  });

  it('are refused for a limit', async () => {
    await load('budget', 'id,cap\nt2,9000');
    await expectRefused('draw', draws(3, 't2', 400), /^4: /, await service.token('unspent', 'backoffice'));
  });

  it('are refused for an anchor that an earlier row lowers', async () => {
    await load('budget', 'id,cap\nt3,100');
    await expectRefused('budget', 'id,cap,parent\nt3,50,\nt4,80,t3', /^3: It exceeds its parent/);
  });

  it('stop the writing, and say how far it came, if another writer gets in between', async () => {
    await load('budget', 'id,cap\nt5,30');
    const endRehearsal = Reflect.get(ImportClient.prototype, 'endRehearsal');
    vi.spyOn(ImportClient.prototype, 'endRehearsal').mockImplementationOnce(async function (
      this: ImportClient,
    ) {
      await endRehearsal.call(this);
      await service.propose(token, 'draw.create', { budget: 't5', amount: 10 });
    });
    const { failure } = await print('draw', draws(3, 't5', 10));
    expect(failure).toMatch(
      /something has changed since.*2 created, 0 updated, 0 unchanged, and 0 not tried/,
    );
  });
});

describe('a CSV as spreadsheets save it', () => {
  const header = 'id,name,price,stock,active,launch_date,seen_at,state';
  const clean = `${header}\ns1,Café €,1234.50,12000,true,2026-04-03,2026-04-03T13:05:00Z,on_sale\n`;
  const tabs = clean.replaceAll(',', '\t');
  beforeAll(() => load('product', clean));

  it.each<[string, string | Buffer, ...string[]]>([
    ['a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['CR', clean.replaceAll('\n', '\r')],
    ['a sep= line', `sep=;\n${clean.replaceAll(',', ';')}`],
    ['a title, and empty rows and columns', `Products,,\n\n${clean.replaceAll('\n', ',,\n')},,,,,,,,,\n`],
    ['UTF-16 with tabs', Buffer.from(`\ufeff${tabs}`, 'utf16le')],
    ['an empty cell between tabs', 'id\tloaded_by\tname\ns1\t\tCafé €'],
    ['JSON Lines that end in CR', '{"id":"s1","stock":12000}\r\r'],
    ['big-endian UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
    ['Windows-1252', Buffer.from(clean.replace('€', '\x80'), 'latin1'), '--encoding', 'windows-1252'],
    ['loose names', ' ID , Launch Date,STATE,Active\n="s1" , 3-Apr-2026,On Sale,TRUE'],
    ['German numbers', 'id;price;stock\ns1;1.234,50 €;12.000', '--decimal', 'comma'],
    ['French numbers', 'id;price;stock\ns1;1\u202f234,5;12 000'],
    ['English numbers', 'id,price,stock\ns1,"€1,234.50","12,000"', '--decimal', 'point'],
    [
      'American times',
      'id,launch_date,seen_at\ns1,4/3/2026,4/3/2026 8:05 AM',
      '--dates',
      'mdy',
      '--utc-offset',
      '-05:00',
    ],
    ['other columns', 'SKU,name,remark\ns1,Café €,x', '--id', 'sku', '--ignore', 'remark'],
  ])('is the same with %s', async (_, content, ...args) => {
    expect(await load('product', content, ...args)).toMatchObject({ said: '', rows: 1, unchanged: 1 });
  });

  it.each<[string | Buffer, RegExp]>([
    ['id,price\ns1,"1,234"', /^2: price "1,234" is ambiguous.*--decimal/],
    ['id,price\ns1,1.250', /ambiguous.*--decimal/],
    ['id;stock\ns1;12.000', /ambiguous.*--decimal/],
    ['id,launch_date\ns1,03/04/2026', /ambiguous.*--dates/],
    ['id,launch_date\ns1,13/04/26', /four digits/],
    ['id,seen_at\ns1,2026-04-03 13:05', /--utc-offset/],
    ['id,price\ns1,$5', /another currency than EUR/],
    ['id,price\ns1,(5.00)', /at least 0/],
    ['id,name,price\n1.23E+11,X,1', /^2: id .*dropped digits/],
    ['id,name\ns1,#N/A', /spreadsheet's error/],
    ['id,sizes\ns1,"[{""eu"":""x""}]"', /sizes\[0\].eu "x" must be a whole number/],
    ['id,name\ns1,ok\ns2,"open\ns3,x', /^Line 3 .*quote/],
    ['id,name\ns1,"open\ns2,"x"', /^Line 2 .*quote/],
    ['', /is empty/],
    ['id,prize\ns1,1', /Did you mean `price`/],
    ['id,name,Name\ns1,a,b', /More than one column/],
    ['name\nx', /--id/],
    [Buffer.from(clean, 'latin1'), /not UTF-8.*--encoding/],
  ])('says what is wrong with file %#', async (content, cause) => {
    const report = await load('product', content);
    expect(report).toMatchObject({ ok: false, written: false });
    expect(report.said).toMatch(cause);
  });
});

describe('POST /v1/imports/{entity}', () => {
  const post = (bearer: string, entity: string, body: object) =>
    service.call<ImportAnswer>(bearer, 'POST', `/v1/imports/${entity}`, body);

  it('is closed to agents, and to tokens with no grant', async () => {
    const rows = [{ id: 'n', input: { text: 'x' } }];
    expect((await post(await service.agent('ann'), 'note', { rows })).status).toBe(403);
    expect((await post(token, 'note', { rows })).status).toBe(403);
  });

  it('goes on with a dry run for its own caller alone, until it ends', async () => {
    const child = { rows: [{ id: 'x', input: { parent: 'y', rank: 1 } }], dry_run: true };
    const first = { rows: [{ id: 'y', input: { rank: 0 } }], dry_run: true, more: true };
    const { rehearsal } = (await post(token, 'category', first)).body;
    expect((await post(token, 'category', child)).body.results[0]?.result).toBe('refused');
    expect((await post(token, 'category', { ...child, rehearsal, dry_run: false })).status).toBe(400);
    const other = await service.token('other', 'backoffice');
    expect((await post(other, 'category', { ...child, rehearsal })).status).toBe(409);
    expect((await post(token, 'category', { ...child, rehearsal })).body).toEqual({
      results: [{ result: 'created' }],
    });
    expect((await post(token, 'category', { ...child, rehearsal })).status).toBe(409);
    expect((await read('category/y')).code).toBe('not_found');
  });

  it('neither writes nor holds a row that is overridden or needs approval', async () => {
    const rows = [
      { id: 'o1', input: { name: 'X', price: '1', loaded_by: 'other' } },
      { id: 'o2', input: { name: 'X', price: '60000' } },
    ];
    expect((await post(token, 'product', { rows })).body.results).toMatchObject([
      { result: 'refused' },
      { result: 'refused' },
    ]);
    expect(
      await service.sql(`SELECT id FROM records WHERE id LIKE 'o_' UNION SELECT id::text FROM held`),
    ).toEqual([]);
  });

  it('confirms no guess to a token that may not read', async () => {
    const rows = [{ id: 'g', input: { name: 'X', price: '1' } }];
    await post(token, 'product', { rows });
    const { body } = await post(await service.token('b', 'blind'), 'product', { rows, dry_run: true });
    expect(body.results).toEqual([{ result: 'updated' }]);
  });

  it('keeps the queue short, however many imports run', async () => {
    let queued = 0;
    let most = 0;
    const submit = vi.spyOn(BatchWriter.prototype, 'submit');
    submit.mockImplementation(function (this: BatchWriter, submission) {
      most = Math.max(most, ++queued);
      return realSubmit.call(this, submission).finally(() => queued--);
    });
    const rows = Array.from({ length: 300 }, (_, at) => ({ id: `q${at}`, input: { rank: at } }));
    const replies = await Promise.all([1, 2, 3].map(() => post(token, 'category', { rows })));
    submit.mockRestore();
    expect(most).toBe(maxQueuedRows);
    expect(
      replies.flatMap(({ body }) => body.results).filter(({ result }) => result === 'created'),
    ).toHaveLength(300);
  });
});

const realSubmit = Reflect.get(BatchWriter.prototype, 'submit');
