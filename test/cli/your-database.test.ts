import { spawnSync } from 'node:child_process';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { createTestDatabase, query } from '../support/database.js';
import { patched, run } from '../support/page-terminal.js';
import { spawnServe } from '../support/serve.js';

const examples = fileURLToPath(new URL('../../examples', import.meta.url));
const page = await readFile(new URL('../../docs/guides/your-database.md', import.meta.url), 'utf8');
const hasPsql = !spawnSync('psql', ['--version']).error;

it.skipIf(!hasPsql)(
  'works as written, from an existing database to a guarded refund (needs psql)',
  async () => {
    const root = await mkdtemp(join(tmpdir(), 'countersign-your-database-'));
    await symlink(examples, join(root, 'examples'));
    let service;
    onTestFinished(async () => {
      await service?.kill();
      await rm(root, { recursive: true });
    });
    const { url: ownerUrl } = await createTestDatabase();
    const guardUrl = Object.assign(new URL(ownerUrl), { username: 'refund_guard' }).href;
    // The cluster's owner is called `countersign`, so its default path would lead to the service's schema.
    await query(ownerUrl, `ALTER DATABASE ${new URL(ownerUrl).pathname.slice(1)} SET search_path = public`);

    let url = '';
    let output = '';
    for (const { 1: language, 2: text, index } of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
      // A block of YAML, or a change to one, belongs to the file that the page named last.
      const file = join(
        root,
        page
          .slice(0, index)
          .match(/(?<=`)guard\/[\w.]+(?=`)/g)
          ?.at(-1) ?? '',
      );
      if (text === 'npx countersign serve --contracts guard &\n') {
        for (const name of ['tables.yaml', 'roles.yaml']) {
          const example = await readFile(join(examples, 'existing-database/contract', name), 'utf8');
          expect(await readFile(join(root, 'guard', name), 'utf8')).toBe(example);
        }
        const [DATABASE_URL, COUNTERSIGN_MASTER_KEY] = (
          await run('printenv DATABASE_URL COUNTERSIGN_MASTER_KEY', root, url)
        ).output.split('\n');
        service = spawnServe(
          ['--contracts', join(root, 'guard'), '--data', join(root, '.countersign'), '--port', '0'],
          { DATABASE_URL, COUNTERSIGN_MASTER_KEY },
        );
        url = await service.listening();
      } else if (language === 'sh') {
        const commands = text.replace(
          /postgres:\/\/(postgres)?\S+/,
          (_, owner) => `'${owner ? ownerUrl : guardUrl}'`,
        );
        const result = await run(commands, root, url);
        output = result.output;
        expect(result.failed || output.includes('ERROR'), output).toBe(false);
      } else if (language === 'yaml') await writeFile(file, text);
      else if (language === 'diff') await writeFile(file, patched(await readFile(file, 'utf8'), text));
      else expect(output).toContain(text.trim());
    }

    expect(await query(ownerUrl, 'SELECT invoice_id, amount FROM refunds ORDER BY id')).toEqual([
      { invoice_id: 1, amount: '60.00' },
      { invoice_id: 1, amount: '30.00' },
    ]);
    for (const beyond of [
      'SELECT internal_note FROM invoices',
      'UPDATE invoices SET total = 1',
      'DELETE FROM refunds',
      'DELETE FROM log_entries',
    ])
      await expect(query(guardUrl, beyond)).rejects.toThrow('permission denied');
    const role = await readFile(join(examples, 'existing-database/role.sql'), 'utf8');
    expect(page).toContain(role.replace(/^--.*\n/gm, ''));
  },
);
