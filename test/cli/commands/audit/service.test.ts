import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { auditCommand } from '../../../../src/cli/commands/audit/command.js';
import { Frontier, leafHash } from '../../../../src/core/log/merkle.js';
import { writeWholeFile } from '../../../../src/cli/commands/audit/files.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, type TestService } from '../../../support/service.js';
import { rewriteLeafSql } from '../../../support/log-rows.js';

const tables = ['log_rows', 'leaf_templates', 'callers', 'denials', 'refused_values', 'log_head'];
const size = 300;
let service: TestService;
let folder: string;
let address: string[];
let leaves: string[];

const file = (name: string) => join(folder, name);
const deny = (index: number) =>
  service.propose(service.agent(`zoë${index % 7}`), 'payment.create', {
    quote: 'none',
    recipient: `r${index}`,
  });

async function verify(...args: string[]) {
  const output = await runCommand(auditCommand(), 'verify', '--json', '--key', file('key'), ...args);
  const verdict = JSON.parse(output);
  expect(process.exitCode ?? 0).toBe(verdict.ok ? 0 : 1);
  process.exitCode = undefined;
  return verdict;
}
const verifyLive = (...args: string[]) => verify(...address, ...args);
const exportTo = async (name: string, ...args: string[]) =>
  JSON.parse(await runCommand(auditCommand(), 'export', '--json', '-o', file(name), ...address, ...args));

/** Makes every stored hash and the head fit these leaves. */
async function rewriteLog(rewritten: string[]) {
  const tree = new Frontier(0, Buffer.alloc(0));
  const hashes = rewritten.map((leaf) => Buffer.concat(tree.append(leaf)));
  await service.sql('DELETE FROM log_rows');
  await service.sql(
    `INSERT INTO log_rows (position, text, hashes)
     SELECT place - 1, leaf, hashes FROM unnest($1::text[], $2::bytea[]) WITH ORDINALITY AS t(leaf, hashes, place)`,
    [rewritten, hashes],
  );
  await service.sql('UPDATE log_head SET size = $1, frontier = $2', [tree.size, tree.toBytes()]);
}

beforeAll(async () => {
  service = await startTestService();
  folder = await mkdtemp(join(tmpdir(), 'countersign-verify-'));
  const auditor = service.token('carol', 'auditor', { client_id: 'console' });
  address = ['--url', service.url, '--token', auditor];
  for (let index = 1; index < size; index += 23) {
    await Promise.all(Array.from({ length: 23 }, (_, offset) => deny(index + offset)));
  }
  await writeFile(file('key'), (await service.call(auditor, 'GET', '/v1/audit/key')).text);
  await writeFile(file('old'), (await service.call(auditor, 'GET', '/v1/audit/checkpoint?size=20')).text);
  await verifyLive('--save', file('kept'));
  await exportTo('earlier');
  const rows = await service.sql<{ leaf: string }>('SELECT leaf FROM log_entries ORDER BY position');
  leaves = rows.map(({ leaf }) => leaf);
  for (const table of tables) {
    await service.sql(
      `CREATE TABLE saved_${table} AS TABLE ${table}; ALTER TABLE ${table} DISABLE TRIGGER USER`,
    );
  }
});

afterEach(async () => {
  await service.sql(
    tables.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE saved_${table}`).join(';'),
  );
});

afterAll(async () => {
  await service.close();
  await rm(folder, { recursive: true });
});

describe('an intact log', () => {
  test('verifies live and offline, with its denial rows', async () => {
    const [{ count }] = await service.sql<{ count: number }>('SELECT count(*)::int FROM denials');
    expect(count).toBeGreaterThan(500);
    expect(await verifyLive('--since', file('kept'))).toMatchObject({ ok: true, size, denials: count });
    expect(await verify(file('earlier'), '--whole', '--since', file('old'))).toMatchObject({
      ok: true,
      last: 299,
    });
  });

  test('exports by index, with a proof for an older checkpoint', async () => {
    await exportTo('part', '--from', '250', '--to', '270', '--since', file('old'));
    expect(await verify(file('part'), '--since', file('old'))).toMatchObject({
      first: 250,
      last: 270,
      since: [20],
    });
  });

  test('exports by time, both ends included', async () => {
    const times = leaves.map((leaf) => JSON.parse(leaf).at);
    const range = { first: times.indexOf(times[100]), last: times.lastIndexOf(times[200]) };
    expect(await exportTo('part', '--from', times[100], '--to', times[200])).toMatchObject(range);
    expect(await verify(file('part'))).toMatchObject({ ok: true, ...range });
    await expect(exportTo('none', '--to', '1999-01-01')).rejects.toThrow('None of');
  });

  test('is verified from standard input with no server library loaded', async () => {
    const main = fileURLToPath(new URL('../../../../dist/cli/main.js', import.meta.url));
    const hook = `export function load(url, context, next) {
      if (/node_modules\\/(@nestjs|@prisma|pg|fastify)\\//.test(url)) throw new Error(url);
      return next(url, context);
    }`;
    const asUrl = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;
    const guard = asUrl(`import { register } from 'node:module'; register(${JSON.stringify(asUrl(hook))});`);
    const run = (...args: string[]) =>
      promisify(execFile)(process.execPath, ['--import', guard, main, 'audit', ...args]);
    const { stdout: bundle } = await run('export', '--from', '290', ...address);
    const verifying = run('verify', '-', '--key', (await readFile(file('key'), 'utf8')).trim());
    verifying.child.stdin?.end(bundle);
    expect((await verifying).stdout).toContain('entries 290 to 299, of 300');
  });
});

describe('rows changed in the database', () => {
  const change = (entry: number) =>
    rewriteLeafSql(`replace(leaf, 'denied', 'allowed')`, `position = ${entry}`);
  const leafColumns = 'decision, text, templates, bytes, at, caller';
  const swap = (one: number, other: number, columns: string) =>
    `UPDATE log_rows e SET (${columns}) =
       (SELECT ${columns} FROM saved_log_rows WHERE position = ${one + other} - e.position)
     WHERE position IN (${one}, ${other})`;

  test.each([
    ['changed', 37, true, change(37)],
    ['changed', 299, true, change(299)],
    ['removed', 37, false, 'DELETE FROM log_rows WHERE position = 37'],
    ['removed', 255, false, 'DELETE FROM log_rows WHERE position = 255'],
    ['reordered', 37, true, swap(37, 280, leafColumns)],
    ['reordered', 36, true, swap(36, 37, `${leafColumns}, hashes`)],
    ['cut_off', 270, false, 'DELETE FROM log_rows WHERE position >= 270'],
  ])('%s at %i is named, live and in an export', async (kind, entry, exact, sql) => {
    await service.sql(sql);
    const { failure } = await verifyLive('--save', file('unsaved'));
    expect(failure).toMatchObject({ kind, entry, exact });
    await expect(exportTo('damaged')).rejects.toThrow('does not fit');
    expect((await verify(file('damaged'))).failure).toEqual(failure);
    expect(await readdir(folder)).not.toContain('unsaved');
  });

  test.each([
    [
      'a template is changed',
      'changed',
      `UPDATE leaf_templates SET text = replace(text, 'denied', 'allowed')`,
    ],
    ['a template is removed', 'removed', 'DELETE FROM leaf_templates'],
    ['a caller is changed', 'changed', `UPDATE callers SET actor = 'mallory'`],
    ['a caller is removed', 'changed', 'DELETE FROM callers'],
    ['values are cut short', 'changed', `UPDATE log_rows SET bytes = '\\x01'`],
  ])('if %s, the first entry that has it is named', async (_, kind, sql) => {
    await service.sql(sql);
    expect((await verifyLive()).failure).toMatchObject({ kind, entry: 1, exact: true });
  });

  test('with its own hash recomputed, an entry is placed among its 16', async () => {
    await service.sql(`UPDATE log_rows SET templates = NULL, text = '{}', hashes = $1 WHERE position = 36`, [
      leafHash('{}'),
    ]);
    expect((await verifyLive()).failure).toMatchObject({ entry: null, range: { first: 32, last: 47 } });
  });

  test.each<[string, (all: string[]) => string[]]>([
    ['changed', (all) => all.with(37, all[37].replace('denied', 'allowed'))],
    ['removed', (all) => all.toSpliced(37, 1)],
    ['reordered', (all) => all.with(37, all[38]).with(38, all[37])],
    ['cut_off', (all) => all.slice(0, 37)],
  ])('%s with all hashes and the head recomputed shows only against what was kept', async (kind, edit) => {
    await rewriteLog(edit(leaves));
    await exportTo('rewritten');
    expect(await verify(file('rewritten'))).toMatchObject({ ok: true });
    const { failure } = await verifyLive('--since', file('old'), '--since', file('kept'));
    expect(failure).toMatchObject({
      exact: false,
      range: { first: 20, last: kind === 'cut_off' ? 37 : 299 },
    });
    const named = await verify(file('rewritten'), '--earlier', file('earlier'));
    expect(named.failure).toMatchObject({ kind, entry: 37, exact: true });
  });
});

describe('denial rows', () => {
  const copy = (position: number, changes: string) =>
    `CREATE TEMP TABLE copied ON COMMIT DROP AS SELECT * FROM denials WHERE position = ${position} AND ordinal = 0;
     UPDATE copied SET ${changes}; INSERT INTO denials TABLE copied`;

  test.each([
    ['denial_altered', 37, 1, `UPDATE denials SET actor = 'bob' WHERE position = 37 AND ordinal = 1`],
    [
      'denial_altered',
      37,
      2,
      `UPDATE denials SET at = '2001-01-01' WHERE position IN (37, 200) AND ordinal = 0`,
    ],
    ['denial_altered', 299, 2, 'UPDATE denials SET decision = gen_random_uuid() WHERE position = 299'],
    ['denial_missing', 37, 1, 'DELETE FROM denials WHERE position = 37 AND ordinal = 0'],
    ['denial_missing', 299, 2, 'DELETE FROM denials WHERE position = 299'],
    ['denial_missing', 50, 400, 'DELETE FROM denials WHERE position >= 50 AND position < 250'],
    ['denial_missing', 1, 598, 'DELETE FROM denials'],
    ['denial_unindexed', 37, 2, 'DELETE FROM refused_values WHERE position IN (37, 280)'],
    ['denial_unindexed', 37, 1, `UPDATE refused_values SET field = 'memo' WHERE position = 37`],
    ['denial_added', 37, 1, copy(37, `ordinal = 9, rule = 'invented'`)],
    ['denial_added', 299, 1, copy(37, 'position = 5000')],
    ['denial_added', null, 1, copy(37, 'position = 0')],
  ])('%s at entry %s', async (kind, entry, differences, sql) => {
    await service.sql(sql);
    expect((await verifyLive()).failure).toMatchObject({ kind, entry, differences });
  });

  test('cannot be passed off as too new by answering with an old checkpoint first', async () => {
    await service.sql('DELETE FROM denials WHERE position >= 20');
    const stale = vi
      .spyOn(globalThis, 'fetch')
      .mockResolvedValueOnce(new Response(await readFile(file('old'))));
    const verdict = await verifyLive('--since', file('kept')).finally(() => stale.mockRestore());
    expect(verdict.failure).toMatchObject({ kind: 'cut_off', entry: 20 });
  });

  // Last, since it leaves the log longer than its saved copy.
  test('match while proposals arrive between any two requests', async () => {
    const send = globalThis.fetch;
    const busy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (url, request) => {
      if (request?.method === 'GET') await deny(0);
      return send(url, request);
    });
    const verdict = await verifyLive('--since', file('kept')).finally(() => busy.mockRestore());
    expect(verdict).toMatchObject({ ok: true, size: size + 1, denials: 598 + 4 });
  });
});

test('a write that fails leaves the earlier file, and nothing else', async () => {
  const [names, text] = [await readdir(folder), await readFile(file('kept'), 'utf8')];
  async function* failing() {
    yield Buffer.from('half');
    throw new Error('broke off');
  }
  // More at once than the thread pool has threads, so that some fail before it gets to their file.
  const fail = () => expect(writeWholeFile(file('kept'), failing())).rejects.toThrow('broke off');
  for (let round = 0; round < 50; round++) await Promise.all(Array.from({ length: 8 }, fail));
  expect([await readdir(folder), await readFile(file('kept'), 'utf8')]).toEqual([names, text]);
});
