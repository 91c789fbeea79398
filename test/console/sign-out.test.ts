import type { Page } from 'playwright-core';
import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../support/service.js';
import { useBrowser } from './browser.js';

const browser = useBrowser({ backForwardCache: true });
const service = await startTestService({
  contract: `
roles:
  admin: { kind: human, grants: { audit.read: true, contract.publish: true, note.create: true } }
entities:
  note: { fields: { count: integer } }
`,
});
afterAll(() => service.close());

const token = (name: string) => service.token(name, 'admin', { client_id: 'console' });
const filtered = `${service.url}/console/denials?actor=suspect`;
const heading = (page: Page, name: string) => page.getByRole('heading', { name, level: 1 }).waitFor();
const visit = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).click();

async function signOut(page: Page) {
  await page.getByRole('button', { name: 'Sign out' }).click();
  await heading(page, 'Sign in');
}

async function twoTabs() {
  const first = await browser.open(filtered, token('ann'));
  await heading(first, 'Denials');
  const second = await first.context().newPage();
  await second.goto(filtered);
  await heading(second, 'Denials');
  return [first, second];
}

async function expectSignedOut(page: Page) {
  await expect
    .poll(() => page.evaluate('document.querySelector("h1")?.textContent'), { timeout: 20_000 })
    .toBe('Sign in');
  const kept = await page.evaluate(
    'JSON.stringify([location.href, history.state, localStorage, sessionStorage])',
  );
  expect(kept).not.toMatch(/suspect|eyJ/);
}

/** As another tab would, which has just signed in. */
const signIn = (page: Page, name: string) =>
  page.evaluate((token) => {
    const after = localStorage.getItem('countersign.last-sign-out');
    new BroadcastChannel('countersign.session').postMessage({ kind: 'offer', token, after });
  }, token(name));

it('signs out a tab that was elsewhere, when it comes back', async () => {
  const [first, second] = await twoTabs();
  await second.goto(`${service.url}/healthz`);
  await signOut(first);
  await second.evaluate('history.back()');
  await expectSignedOut(second);
  await first.reload();
  await expectSignedOut(first);
});

it.each([
  ['is reloaded', (page: Page) => page.reload()],
  [
    'is restored from the back-forward cache',
    (page: Page) => page.evaluate('dispatchEvent(new Event("pageshow"))'),
  ],
  ['wakes', (page: Page) => page.evaluate('document.dispatchEvent(new Event("visibilitychange"))')],
  [
    'is asked for its token',
    (page: Page) => page.evaluate('new BroadcastChannel("countersign.session").postMessage({ kind: "ask" })'),
  ],
])('signs out a tab that heard nothing, when it %s', async (_, wake) => {
  const page = await browser.open(filtered, token('ann'));
  await heading(page, 'Denials');
  // A page gets no event for its own change to storage.
  await page.evaluate(() => localStorage.setItem('countersign.last-sign-out', 'unheard'));
  await wake(page);
  await expectSignedOut(page);
});

it('signs out a duplicated tab, and one that has a token of its own', async () => {
  const [first, second] = await twoTabs();
  await second.evaluate((own) => sessionStorage.setItem('countersign.token', own), token('bob'));
  await second.reload();
  await heading(second, 'Denials');
  const [copy] = await Promise.all([first.waitForEvent('popup'), first.evaluate('void open(location.href)')]);
  await heading(copy, 'Denials');
  await signOut(first);
  for (const page of [first, second, copy]) await expectSignedOut(page);
});

it('leaves the next person no search, filter or draft, even by Back', async () => {
  const [first, second] = await twoTabs();
  await second.getByLabel('Exact value').fill('thief@example.net');
  await second.keyboard.press('Enter');
  await second.getByText('thief@example.net').first().waitFor();
  await visit(second, 'Playground');
  const editor = second.getByRole('textbox', { name: 'contract.yaml', exact: true });
  await editor.focus();
  await second.keyboard.insertText('# my plan\n');
  await signOut(first);
  await expectSignedOut(second);

  await second.goBack();
  await expectSignedOut(second);
  await signIn(second, 'ann');
  await visit(second, 'Denials');
  await second.getByLabel('Exact value').waitFor();
  expect(await second.content()).not.toMatch(/thief|suspect/);
  await visit(second, 'Playground');
  expect(await editor.textContent()).toMatch(/^roles:/);
});
