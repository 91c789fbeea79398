import { mkdir, mkdtemp, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { loadContract } from '../../../src/cli/contract-folder.js';
import { importCommand } from '../../../src/cli/commands/import/command.js';
import { publishCommand } from '../../../src/cli/commands/publish/command.js';
import { watchContract } from '../../../src/cli/commands/serve/watch-contract.js';
import { startService } from '../../../src/service.js';
import { readSettings } from '../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../src/server/platform/telemetry/logger.js';
import { capped, shop } from '../../server/api/contracts/shop.js';
import { runCommand } from '../../support/command.js';
import { createTestDatabase, query } from '../../support/database.js';
import { testMasterKey } from '../../support/service.js';

let root;
let settings;
let service;
let folders = 0;

async function folderWith(text) {
  const dir = join(root, String(folders++));
  await mkdir(dir);
  await writeFile(join(dir, 'contract.yaml'), text);
  return dir;
}

async function start(text, force = false, restart = []) {
  const contract = await loadContract(await folderWith(text));
  const logger = createLogger('error');
  return startService({
    contract,
    force,
    restart,
    dataDir: join(root, 'data'),
    host: '127.0.0.1',
    port: 0,
    settings,
    logger,
  });
}

const publish = async (text, ...args) =>
  runCommand(
    publishCommand(),
    await folderWith(text),
    '--url',
    service.url,
    '--data',
    join(root, 'data'),
    ...args,
  );

beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'countersign-publish-'));
  settings = readSettings({
    DATABASE_URL: (await createTestDatabase()).url,
    COUNTERSIGN_MASTER_KEY: testMasterKey,
  });
  service = await start(shop);
});
afterAll(async () => {
  await service?.close();
  await rm(root, { recursive: true, force: true });
});

it('watches through renames, new folders and swapped links, until a publish', async () => {
  const dir = join(root, 'current');
  await symlink(await folderWith(shop), dir);
  const stop = new AbortController();
  const lines = [];
  const loaded = await loadContract(dir);
  const watching = watchContract({
    dir,
    loaded,
    service,
    signal: stop.signal,
    print: (text) => lines.push(text),
  });
  onTestFinished(() => {
    stop.abort();
    return watching;
  });
  const printed = (text) => vi.waitFor(() => expect(lines.splice(0).join()).toContain(text), 5000);

  await writeFile(join(dir, '.saving'), capped);
  await rename(join(dir, '.saving'), join(dir, 'contract.yaml'));
  await printed(`Reloaded: contract ${(await loadContract(dir)).id}`);
  await mkdir(join(dir, 'more'));
  await writeFile(join(dir, 'more', 'broken.yaml'), 'rolse: {}');
  await printed('more/broken.yaml');
  await symlink(await folderWith(shop), `${dir}.next`);
  await rename(`${dir}.next`, dir);
  await printed(`Reloaded: contract ${loaded.id}`);

  expect(await publish(shop)).toContain('already active');
  await writeFile(join(dir, 'contract.yaml'), capped);
  await printed('no longer replaces');
}, 20_000);

it('shows the difference with hidden characters made visible', async () => {
  const output = await publish(`${capped}# \u202egnp\n`.replaceAll('\n', '\r\n'), '--dry-run');
  expect(output.match(/^[-+] .*amount/gm)).toHaveLength(2);
  expect(output).toContain('+# \\u{202e}gnp');
  expect(output).toContain('Nothing was changed');
  expect(JSON.parse(await publish(capped, '--json'))).toMatchObject({
    changed: true,
    previous: service.contract.id,
  });
});

it('shows what a change widens', async () => {
  const reader = capped.replace('roles:', 'roles:\n  bot: { kind: agent, grants: { quote.read: true } }');
  expect(await publish(reader, '--dry-run')).toMatch(/may let an agent do more[^]*quote\.read/);
});

it('refuses a lock-out, and stays open to the next publish', async () => {
  for (const flags of [[], ['--dry-run']])
    await expect(publish(shop.replace('contract.publish', 'audit.read'), ...flags)).rejects.toMatchObject({
      code: 'would_lock_out',
    });
  for (const text of [shop, capped]) expect(await publish(text)).toContain('Every replica now decides by it');
});

it('forgets no window, with --yes or by a forced start, until --restart names it', async () => {
  const limited = (per, name = 'quotes') =>
    `${shop}limits: { ${name}: { count: quote.create, roles: [clerk], per: ${per}, max: 5, window: 1d } }`;
  await publish(limited('actor.id'));
  await query(settings.databaseUrl, "INSERT INTO meter_readings VALUES ('any', now(), 1)");
  const refusal = { code: 'history_would_restart', message: expect.stringContaining('--restart quotes') };
  await expect(publish(limited('actor.user_name'), '--yes')).rejects.toMatchObject(refusal);
  await expect(start(limited('actor.user_name'), true)).rejects.toMatchObject(refusal);
  await (await start(limited('actor.user_name'), true, ['quotes'])).close();

  // The active contract alone does not show what this one would restart.
  await publish(shop);
  const output = await publish(limited('actor.kind', 'offers'), '--restart', 'offers');
  expect(output).toMatch(/offers.*starts afresh/);
  expect(output).not.toContain('Nothing widens');
});

it('finds a role that may publish, and says what happens to stored records', async () => {
  const contractOf = (field) => `
roles:
  release: { kind: human, grants: { contract.publish: true } }
  feed: { kind: service, grants: { pet.create: true } }
entities: { pet: { fields: { ${field} } } }`;
  const dataDir = join(root, 'pets');
  const database = await createTestDatabase();
  const pets = await startService({
    contract: await loadContract(await folderWith(contractOf('kind: string'))),
    dataDir,
    host: '127.0.0.1',
    port: 0,
    settings: readSettings({ DATABASE_URL: database.url, COUNTERSIGN_MASTER_KEY: testMasterKey }),
    logger: createLogger('error'),
  });
  onTestFinished(() => pets.close());
  const options = ['--url', pets.url, '--data', dataDir];
  await writeFile(join(root, 'pets.json'), '{ "rex": { "kind": "dog" } }');
  await runCommand(importCommand(), 'pet', join(root, 'pets.json'), ...options);
  const next = await folderWith(contractOf('species: { type: string, renamed_from: kind }'));
  expect(JSON.stringify(await runCommand(publishCommand(), next, '--dry-run', ...options))).toContain(
    'This changes 1 record: 1 of pet.\\npet.kind becomes pet.species.',
  );
});
