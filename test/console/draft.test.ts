import { readFile } from 'node:fs/promises';
import { strFromU8, unzipSync } from 'fflate';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { saveScreenshots, useBrowser } from './browser.js';
import { startIdentityProvider } from './identity-provider.js';

const contractWith = (most: number) => `roles:
  agent: { kind: agent, grants: { note.create: true, note.read: true, note.update: { fields: [count] } } }
  operator: { kind: human, grants: { contract.publish: true } }
  pipeline: { kind: service, grants: { contract.publish: true } }
entities:
  note:
    fields: { count: integer, label: string }
    checks: { few: { assert: count < ${most} } }
`;

const browser = useBrowser();
const soon = { timeout: 30_000 };
let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
let service: TestService;

beforeAll(async () => {
  provider = await startIdentityProvider({ olga: ['operator'], omar: ['operator'], machine: ['pipeline'] });
  service = await startTestService({ contract: contractWith(100), env: provider.env });
  provider.register(service.url);
});
afterAll(async () => {
  await service.close();
  provider.close();
});

const editor = (page: Page, name = 'contract.yaml') => page.getByRole('textbox', { name, exact: true });
const status = (page: Page, label: string) =>
  page.getByRole('status').getByText(label, { exact: true }).waitFor();
const publish = async (most: number) =>
  service.call(await provider.machineToken(), 'POST', '/v1/contracts', {
    files: [{ path: 'contract.yaml', text: contractWith(most) }],
  });

async function logIn(page: Page, name: string) {
  await page.context().clearCookies();
  await page.getByRole('button', { name: 'Continue to sign in' }).click();
  await page.getByLabel('Name').fill(name);
  await page.getByRole('button', { name: 'Log in' }).click();
}

async function openAs(name: string, path = 'playground') {
  const page = await browser.open(`${service.url}/console/${path}`);
  await logIn(page, name);
  return page;
}

async function retype(page: Page, name: string, text: string) {
  await editor(page, name).focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

/** The next request is refused, as it is when the token has expired. */
const expireToken = (page: Page) =>
  page.route('**/v1/**', (route) => route.fulfill({ status: 401 }), { times: 1 });

it('keeps a draft and its proposals through a new sign-in, and from the next person', async () => {
  const page = await openAs('olga');
  await status(page, 'Allowed');
  await retype(page, 'contract.yaml', contractWith(77));
  await retype(
    page,
    'trial',
    'propose: note.create\ninput: { count: 80, label: mine }\nactors: { a: { roles: [agent] } }',
  );
  await status(page, 'Denied');
  await page.getByLabel('Action').selectOption('note.update');
  await page.getByRole('row', { name: /^count Changed/ }).waitFor();
  await saveScreenshots(page, 'playground-changed');

  await expireToken(page);
  await logIn(page, 'olga');
  await page.getByRole('tab', { name: 'contract.yaml Changed' }).waitFor();
  await status(page, 'Allowed');
  await page.getByLabel('Action').selectOption('note.create');
  await status(page, 'Denied');
  expect(await editor(page, 'trial').textContent()).toContain('mine');
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download all files' }).click();
  const archive = unzipSync(await readFile(await (await download).path()));
  expect(strFromU8(archive['contract.yaml'] ?? new Uint8Array())).toBe(contractWith(77));

  await expireToken(page);
  await logIn(page, 'omar');
  await status(page, 'Allowed');
  expect(await editor(page).textContent()).toContain('count < 100');
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toMatch(/mine|< 77/);
});

it("follows a colleague's publish, and warns only while that conflicts with an edit", async () => {
  const [page, versions] = [await openAs('olga'), await openAs('omar', 'contract')];
  const warning = page.getByText('The active contract has changed');
  await status(page, 'Allowed');
  await publish(200);
  await expect.poll(() => editor(page).textContent(), soon).toContain('count < 200');
  expect(await warning.count()).toBe(0);
  await expect.poll(() => editor(versions).textContent(), soon).toContain('count < 200');
  await versions.getByRole('link', { name: /Loaded at start-up/ }).click();
  await versions.getByText('No longer active').waitFor();
  expect(await versions.getByRole('link', { name: /Active/ }).allTextContents()).toEqual([
    expect.stringContaining('Published'),
  ]);

  await page.route('**/v1/playground', () => undefined, { times: 1 });
  await retype(page, 'contract.yaml', contractWith(300));
  await publish(400);
  await warning.waitFor();
  expect(await page.getByRole('status').getByText('Allowed').count()).toBe(0);
  await saveScreenshots(page, 'playground-behind');
  await publish(300);
  await warning.waitFor({ state: 'detached' });
});

it('says in plain words that the identity provider has failed', async () => {
  const page = await browser.open(`${service.url}/console`);
  const headers = { 'access-control-allow-origin': '*' };
  await page.route(`${provider.url}/token`, async (route) => {
    await page.getByText('Signing you in').waitFor();
    await route.fulfill({ status: 502, headers, body: '<h1>Bad gateway</h1>' });
  });
  await logIn(page, 'olga');
  await page.getByText('The identity provider failed, with status 502.').waitFor();
});
