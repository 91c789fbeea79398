import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createTestDatabase } from '../support/database.js';
import { patched, run } from '../support/page-terminal.js';
import { spawnServe } from '../support/serve.js';
import { testMasterKey } from '../support/service.js';

const page = await readFile(new URL('../../docs/start/tutorial.md', import.meta.url), 'utf8');

it('works as written, from init to a published action and a closed hole', async () => {
  const root = await mkdtemp(join(tmpdir(), 'countersign-tutorial-'));
  let service;
  onTestFinished(async () => {
    await service?.kill();
    await rm(root, { recursive: true });
  });

  let url = '';
  let output = '';
  const outputs = [];
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)];
  for (const [at, { 1: language, 2: text, index }] of blocks.entries()) {
    // A block of YAML, or a change to one, belongs to the file that the page named last.
    const file = join(
      root,
      page
        .slice(0, index)
        .match(/(?<=`)shop\/[\w.]+(?=`)/g)
        ?.at(-1) ?? '',
    );
    const served = /^npx countersign serve --contracts (\S+)\n$/.exec(text)?.[1];
    if (served) {
      service = spawnServe(
        ['--contracts', join(root, served), '--data', join(root, '.countersign'), '--port', '0'],
        {
          DATABASE_URL: (await createTestDatabase()).url,
          COUNTERSIGN_MASTER_KEY: testMasterKey,
        },
      );
      url = await service.listening();
    } else if (language === 'sh') {
      const result = await run(text, root, url);
      output = result.output;
      outputs.push(output);
      expect(result.failed, output).toBe(/^(FAIL|BROKEN)/.test(blocks[at + 1]?.[2] ?? ''));
    } else if (language === 'yaml') await writeFile(file, text);
    else if (language === 'diff') await writeFile(file, patched(await readFile(file, 'utf8'), text));
    else expect(output).toContain(text.trim());
  }
  expect(outputs.find((each) => each.includes('"amount":"80.00"'))).toContain('"customer":"alice"');
  const found = outputs.find((each) => each.startsWith('BROKEN'));
  expect(found).toMatch(/It takes 2 steps[^]*give_voucher/);
  expect(found).toContain('refund.create');
});
