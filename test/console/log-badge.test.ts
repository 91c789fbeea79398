import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, saveScreenshots, useBrowser } from './browser.js';
import { refusedPayment } from './denied-traffic.js';
import { rewriteLeafSql } from '../support/log-rows.js';

const browser = useBrowser();
let service: TestService;

const open = (actor: string) =>
  browser.open(
    `${service.url}/console/denials?actor=${actor}`,
    service.token('auditor', ['auditor'], { client_id: 'console' }),
  );
const verifies = (page: Page) => page.getByRole('button', { name: 'Log verifies' });
const deny = (user: string) => refusedPayment(service, `${user}@example.com`, 'thief@example.net');
/** As the database's owner could. */
const tamper = (statements: string) =>
  service.sql(`BEGIN; SET LOCAL session_replication_role = replica; ${statements}; COMMIT`);

async function expectFailure(page: Page, reason: string) {
  await page.getByRole('button', { name: 'Log does not verify' }).waitFor();
  expect(await page.getByRole('alert').innerText()).toContain(reason);
}

beforeAll(async () => {
  service = await startTestService();
  await deny('alice');
});
afterAll(() => service.close());

it('says what it checked, and compares the log with the checkpoint that it kept', async () => {
  const page = await open('alice@example.com');
  await verifies(page).click();
  await page.getByText('had no earlier checkpoint').waitFor();
  await deny('alice');
  await page.reload();
  await verifies(page).click();
  const report = await page.locator(':popover-open').innerText();
  expect(report).toMatch(/checkpoint of 5 entries is signed[^]*consistent with the checkpoint of 3 entries/);
  expect(report).toMatch(/rows on this page \(4\)[^]*Not checked here[^]*countersign audit verify/);
  await expectAccessible(page);
  await saveScreenshots(page, 'log-report');
});

it.each([
  ['changed', `UPDATE denials SET rule = 'typo' WHERE decision = $id`, 'not what the log holds'],
  [
    'copied',
    `UPDATE denials d SET (rule, field, effect, value_hash, value_masked) = (SELECT rule, field, effect, value_hash,
       value_masked FROM denials WHERE decision = $id AND ordinal = 0) WHERE decision = $id`,
    'not what the log holds',
  ],
  [
    'invented',
    'UPDATE denials SET decision = gen_random_uuid() WHERE decision = $id',
    'has no entry in the log',
  ],
  [
    'rewritten',
    `UPDATE denials SET rule = 'typo' WHERE decision = $id AND rule = 'assert';
     ${rewriteLeafSql(`replace(leaf, '"assert"', '"typo"')`, 'decision = $id')}`,
    'not the one that the signed checkpoint covers',
  ],
])('fails for a row that was %s in the database', async (user, statements, reason) => {
  await tamper(statements.replaceAll('$id', `'${await deny(user)}'`));
  await expectFailure(await open(`${user}@example.com`), reason);
});

it('fails for a checkpoint that the key did not sign', async () => {
  const page = await open('alice@example.com');
  await verifies(page).waitFor();
  await page.route('**/v1/audit/checkpoint', async (route) => {
    const note = await (await route.fetch()).text();
    await route.fulfill({ body: note.replace(/\n(\d+)\n/, '\n1$1\n') });
  });
  await page.reload();
  await expectFailure(page, 'not signed by the key that this browser kept');
});

it('says that nothing was checked when the evidence is out of reach', async () => {
  const page = await open('alice@example.com');
  await page.route('**/receipt', (route) => route.abort());
  await page.reload();
  await page.getByRole('button', { name: 'Log not checked' }).waitFor();
});

it('reaches a verdict on a feed whose rows change faster than they are checked', async () => {
  await deny('busy');
  const page = await open('busy@example.com');
  await page.route('**/v1/denials?*', async (route) => {
    await deny('busy');
    await route.continue();
  });
  await page.route('**/v1/audit/checkpoint', async (route) => {
    await sleep(4_000);
    await route.continue();
  });
  await page.reload();
  await verifies(page).waitFor();
  const rows = page.getByRole('table', { name: 'Findings' }).getByRole('row');
  await rows.nth(await rows.count()).waitFor();
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

it('fails on a page that stays open, once an entry that it shows is changed', async () => {
  const id = await deny('open');
  const page = await open('open@example.com');
  await page.clock.install();
  await page.reload();
  await verifies(page).waitFor();
  await tamper(rewriteLeafSql(`replace(leaf, 'assistant', 'someone')`, `decision = '${id}'`));
  await page.clock.fastForward(31_000);
  await page.getByRole('button', { name: 'Log does not verify' }).waitFor();
});

it('fails for a log that was rolled back, and still when it has grown again, until told to trust it', async () => {
  await service.sql('CREATE TABLE earlier_head AS SELECT * FROM log_head');
  await deny('erased');
  const page = await open('alice@example.com');
  await verifies(page).waitFor();
  const cuts = ['denials', 'past_changes', 'records', 'kept_requests', 'log_rows'].map(
    (table) => `DELETE FROM ${table} WHERE position >= (SELECT size FROM earlier_head)`,
  );
  await tamper(`${cuts.join(';')}; DELETE FROM log_head; INSERT INTO log_head SELECT * FROM earlier_head`);
  await page.reload();
  await expectFailure(page, 'no longer begins with');

  await deny('later');
  await deny('later');
  await page.reload();
  await expectFailure(page, 'no longer begins with');
  await expectAccessible(page);
  await saveScreenshots(page, 'log-failed');

  await page.getByRole('button', { name: 'Trust this log instead' }).click();
  await page.getByRole('button', { name: 'Forget and trust' }).click();
  await verifies(page).waitFor();
});
