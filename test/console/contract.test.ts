import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { paymentsFolder, startTestService, type TestService } from '../support/service.js';
import { expectAccessible, narrow, saveScreenshots, useBrowser } from './browser.js';

const browser = useBrowser();
const original = readFileSync(join(paymentsFolder, 'payments.yaml'), 'utf8');
const loosened = original
  .replace('amount <= 1000', 'amount <= 2500 # <img src=x>')
  .replace('    window: 24h', '    window: 24h\n    effect: observe');
const notes = 'entities:\n  note:\n    fields:\n      text: string\n';
let service: TestService;
let firstId: string;

const person = (role: string) => service.token(`${role}@example.com`, role, { client_id: 'console' });
const open = (path: string, role = 'operator') =>
  browser.open(`${service.url}/console/${path}`, person(role));
const editor = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const outcome = (page: Page, label: string) =>
  page.getByRole('status').getByText(label, { exact: true }).waitFor();

async function retype(page: Page, name: string, text: string) {
  await editor(page, name).focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

async function inspect(page: Page, name: string) {
  await expectAccessible(page);
  await saveScreenshots(page, name);
}

beforeAll(async () => {
  service = await startTestService();
  const files = [
    { path: 'payments.yaml', text: loosened },
    { path: 'records.yaml', text: notes },
  ];
  const published = await service.call(person('operator'), 'POST', '/v1/contracts', { files });
  firstId = published.body.previous as string;
});
afterAll(() => service.close());

it('shows an auditor each version, who activated it and what it changed', async () => {
  const page = await open('contract', 'auditor');
  await page.getByRole('link', { name: /Active Published by operator@example.com/ }).waitFor();
  await page.getByRole('tab', { name: 'records.yaml' }).waitFor();
  await inspect(page, 'contract');

  await page.getByRole('button', { name: 'Changes' }).click();
  await page.locator('ins', { hasText: 'amount <= 2500 # <img src=x>' }).waitFor();
  expect(await page.locator('del').allTextContents()).toEqual(['-        assert: amount <= 1000']);
  await inspect(page, 'contract-changes');

  await page.getByRole('link', { name: /Loaded at start-up/ }).click();
  await page.getByText('No longer active').waitFor();
  await page.goto(`${service.url}/console/contract?id=${firstId}&view=changes`);
  await page.getByText('Nothing came before this version').waitFor();
  await page.goto(`${service.url}/console/contract?id=nonsense`);
  await page.getByText('No version with this id').waitFor();
  expect(await page.getByRole('link', { name: 'Playground' }).count()).toBe(0);
});

it('shows the exposure of any version, with what is unbounded and the warnings', async () => {
  const page = await open('contract/exposure', 'auditor');
  const answer = page.getByRole('table', { name: 'The most that it can move' });
  await answer.getByRole('row', { name: /^money.*payment\.create/ }).waitFor();
  const table = page.getByRole('table', { name: 'The most through payment.create' });
  await table.getByRole('row', { name: /^amount.*2,?500/ }).waitFor();
  await table.getByRole('row', { name: /^Records written.*300.*Unbounded/ }).waitFor();
  await page.getByRole('status').filter({ hasText: 'daily_spend' }).first().waitFor();
  await inspect(page, 'exposure');

  await page.goto(`${service.url}/console/contract/exposure?id=${firstId}`);
  await table.getByText('Any 24h: 5,000').waitFor();
  expect(await page.getByText('Warning:').count()).toBe(0);
});

it('tries a sample at once, and follows edits to the proposal and the draft', async () => {
  const page = await open('playground');
  await outcome(page, 'Allowed');
  await page.getByRole('heading', { name: 'It would create payment' }).waitFor();
  await inspect(page, 'playground');
  await page.getByRole('button', { name: 'Show what publishing would change' }).click();
  await page.getByText('No stored record changes.').waitFor();

  await retype(page, 'payments.yaml', loosened.replace('amount <= 2500', 'amount <= 20'));
  await outcome(page, 'Held for approval');
  await page.getByText('waits for finance').waitFor();
  await page.getByRole('link', { name: 'Exposure' }).click();
  await page.getByRole('link', { name: 'Playground' }).click();
  await outcome(page, 'Held for approval');

  await retype(
    page,
    'trial',
    'propose: payment.create\ninput: { quote: none, amount: 1 }\nactors: { a: { roles: [agent] } }',
  );
  await outcome(page, 'Denied');
  await page.getByText('Stopped here').waitFor();
  await page.getByLabel('Role').selectOption('backoffice');
  await page.getByRole('heading', { name: 'It would create quote' }).waitFor();

  await page.getByRole('button', { name: 'Start again' }).click();
  await page.getByRole('button', { name: 'Discard the draft' }).click();
  await page.getByRole('heading', { name: 'It would create payment' }).waitFor();
});

it('underlines an error in place, lists it with its hint, and never traps the keyboard', async () => {
  const page = await open('playground');
  await outcome(page, 'Allowed');
  await page.getByRole('tab', { name: 'payments.yaml' }).press('ArrowRight');
  await retype(page, 'records.yaml', 'entities:\n  note: { description: 😀😀, fields: { text: strng } }');
  const mark = page.locator('.cm-lintRange-error');
  expect(await mark.textContent()).toBe('strng');
  await mark.hover();
  await page.locator('.cm-tooltip', { hasText: /Did you mean .string/ }).waitFor();
  await page.getByText('Correct the errors first').waitFor();
  await inspect(page, 'playground-error');

  await page.getByRole('tab', { name: 'payments.yaml' }).click();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').textContent()).toMatch(/^records\.yaml:2:/);
  await page.keyboard.press('Enter');
  await editor(page, 'records.yaml').and(page.locator(':focus')).waitFor();
  await page.keyboard.insertText('string');
  await outcome(page, 'No errors');
  expect(await mark.count()).toBe(0);
});

it('runs an added test file, on a phone too', async () => {
  const page = await browser.open(`${service.url}/console/playground`, person('operator'), narrow);
  await page.getByRole('button', { name: 'Add file' }).click();
  await page.getByLabel('Name').fill('draft.test.yaml');
  await page.keyboard.press('Enter');
  const step = (expected: string) =>
    `{ steps: [{ propose: note.create, input: { text: a }, expect: ${expected} }] }`;
  await retype(
    page,
    'draft.test.yaml',
    `actors: { a: { roles: [agent] } }\ntests:\n  refused: ${step('denied')}\n  let in: ${step('allowed')}`,
  );
  await page.getByRole('tab', { name: 'Tests' }).click();
  await page.getByRole('heading', { name: '1 of 2 passed' }).waitFor();
  await page.getByText('outcome: expected allowed, got denied').waitFor();
  await outcome(page, '1 test fails');
  await inspect(page, 'playground-tests');
});

it('says when the draft could not be checked, and tries again', async () => {
  const page = await open('contract');
  await page.route('**/v1/playground', (route) => route.abort(), { times: 1 });
  await page.getByRole('link', { name: 'Playground' }).click();
  await outcome(page, 'Not checked');
  await page.getByRole('button', { name: 'Try again' }).click();
  await outcome(page, 'Allowed');
});

it('shows the facts and calls of a named action, in a trial and in the exposure', async () => {
  const page = await open('playground');
  await outcome(page, 'Allowed');
  await retype(page, 'payments.yaml', readFileSync(join(paymentsFolder, '../refunds/refunds.yaml'), 'utf8'));
  await page.getByRole('list', { name: 'Errors in the proposal' }).waitFor();
  await page.getByRole('button', { name: 'Refill' }).click();
  await page.getByRole('heading', { name: 'It would call psp.refund' }).waitFor();
  await page.getByRole('tab', { name: 'Exposure' }).click();
  await page.getByText('Asks psp.get_charge').waitFor();
  await page.getByRole('row', { name: /^Calls to psp.refund.*1,000/ }).waitFor();
  await inspect(page, 'playground-exposure');
});

it('searches all files of a version', async () => {
  const page = await open('contract', 'auditor');
  await page.getByLabel('Search all files').fill(' NOTE: ');
  await page.getByRole('button', { name: 'records.yaml:2' }).click();
  await editor(page, 'records.yaml').waitFor();
  await expect.poll(() => page.evaluate('getSelection().toString()')).toBe('note:');
  await inspect(page, 'contract-search');
});

it('does not show as in force a text that has lost its id', async () => {
  await service.sql(`BEGIN; SET LOCAL session_replication_role = replica;
    UPDATE contracts SET files = replace(files::text, '<= 2500', '<= 25')::jsonb; COMMIT`);
  const page = await open('contract', 'auditor');
  await page.getByRole('alert').getByText('does not match its id').waitFor();
  await saveScreenshots(page, 'contract-altered');
  await page.getByRole('link', { name: /Loaded at start-up/ }).click();
  await page.getByText('No longer active').waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
});
