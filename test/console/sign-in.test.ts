import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { consoleCommand } from '../../src/cli/commands/console.js';
import { linkLifetimeMinutes } from '../../src/server/api/console/one-time-link.js';
import { openLocalKey } from '../../src/server/platform/identity/local-key.js';
import { signLocalToken } from '../../src/server/platform/identity/local-token.js';
import { runCommand } from '../support/command.js';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, saveScreenshots, useBrowser } from './browser.js';
import { startIdentityProvider } from './identity-provider.js';

const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true } }
  finance: { kind: human, grants: { note.read: true } }
  operator: { kind: human, grants: { agents.freeze: true } }
entities:
  note:
    fields: { count: integer }
    checks: { many: { assert: count < 10, effect: confirm, approvers: [finance] } }
`;

const browser = useBrowser();
const heading = (page: Page, name: string) => page.getByRole('heading', { name, level: 1 }).waitFor();
const tokenIn = (page: Page) => page.evaluate(() => sessionStorage.getItem('countersign.token'));

function moveClock(minutes: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe('with an identity provider', () => {
  let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
  let service: TestService;

  beforeAll(async () => {
    provider = await startIdentityProvider({ frida: ['finance'], machine: ['agent'] });
    service = await startTestService({ contract, env: provider.env });
    provider.register(service.url);
  });
  afterAll(async () => {
    await service.close();
    provider.close();
  });

  async function logIn(page: Page, name: string) {
    await page.getByRole('button', { name: 'Continue to sign in' }).click();
    await page.getByLabel('Name').fill(name);
    await page.getByRole('button', { name: 'Log in' }).click();
  }

  it('signs in by PKCE, returns to the approval, and keeps the token out of URLs, logs and localStorage', async () => {
    const { body } = await service.propose(await provider.machineToken(), 'note.create', { count: 11 });
    const address = `${service.url}/console/approvals/${body.id}`;
    const page = await browser.open(address);
    const requested: string[] = [];
    page.on('request', (request) => requested.push(request.url()));
    await page.getByRole('button', { name: 'Continue to sign in' }).waitFor();
    await expectAccessible(page);
    await saveScreenshots(page, 'sign-in-provider');

    await logIn(page, 'frida');
    await heading(page, 'note.create');
    expect(page.url()).toBe(address);
    const asked = provider.requests.find(({ pathname }) => pathname === '/auth')?.searchParams;
    expect(asked?.get('code_challenge_method')).toBe('S256');
    const token = (await tokenIn(page)) ?? '';
    expect((await service.call(token, 'GET', '/v1/me')).body).toMatchObject({ id: 'frida', kind: 'human' });
    const kept = JSON.stringify([requested, service.logs(), await page.context().storageState()]);
    expect(kept).not.toContain(token.split('.')[2]);
  });

  it('shares a session between tabs, ends it in all of them, and then asks for credentials again', async () => {
    const page = await browser.open(`${service.url}/console`);
    await logIn(page, 'frida');
    await heading(page, 'Approvals');
    const second = await page.context().newPage();
    await second.goto(`${service.url}/console/approvals`);
    await heading(second, 'Approvals');

    await page.getByRole('button', { name: 'Sign out' }).click();
    await heading(second, 'Sign in');
    expect([await tokenIn(page), await tokenIn(second)]).toEqual([null, null]);
    await logIn(page, 'nobody');
    await page.getByText('The identity provider refused: No such person.').waitFor();
  });

  it('refuses an answer to a sign-in that it did not start', async () => {
    const page = await browser.open(`${service.url}/console`);
    await page.getByRole('button', { name: 'Continue to sign in' }).click();
    await page.getByLabel('Name').waitFor();
    provider.requests.length = 0;
    await page.goto(`${service.url}/console/callback?code=any&state=another&iss=${provider.url}`);
    await page.getByText('This sign-in was not started here').waitFor();
    expect(provider.requests.map(({ pathname }) => pathname)).not.toContain('/token');
    expect(page.url()).toBe(`${service.url}/console`);
  });

  it('asks for a new sign-in when the token expires, and stays at its address', async () => {
    const page = await browser.open(`${service.url}/console/approvals`);
    await logIn(page, 'frida');
    await heading(page, 'Approvals');
    moveClock(11);
    await page.getByText('The token has expired.').waitFor();
    expect([page.url(), await tokenIn(page)]).toEqual([`${service.url}/console/approvals`, null]);
  });
});

describe('with a one-time link', () => {
  let service: TestService;

  beforeAll(async () => {
    service = await startTestService({ contract, env: { COUNTERSIGN_ISSUER: '', COUNTERSIGN_AUDIENCE: '' } });
  });
  afterAll(() => service.close());

  const newLink = async (...args: string[]) =>
    (await runCommand(consoleCommand(), '--url', service.url, '--data', service.dataDir, ...args)).trim();
  const redeem = (link: string) =>
    service.call(null, 'POST', '/console/sign-in', { link: link.split('#link=')[1] });

  it('signs in once, with every human role, and takes the secret out of the address', async () => {
    const link = await newLink();
    const page = await browser.open(link);
    await heading(page, 'Approvals');
    await page.getByText('finance, operator').waitFor();
    expect(page.url()).toBe(`${service.url}/console/approvals`);
    expect(service.logs()).not.toContain(link.split('#link=')[1]);

    const again = await browser.open(link);
    await again.getByText('This link no longer works').waitFor();
    await again.getByText('npx countersign console').waitFor();
    await expectAccessible(again);
    await saveScreenshots(again, 'sign-in-link');
  });

  it('returns to the approval, whether the link is opened in its tab or in another', async () => {
    const agent = await signLocalToken(service.dataDir, {
      subject: 'al',
      roles: ['agent'],
      lifetimeSeconds: 60,
    });
    const { body } = await service.propose(agent.token, 'note.create', { count: 11 });
    for (const isSameTab of [true, false]) {
      const page = await browser.open(`${service.url}/console/approvals/${body.id}`);
      await page.getByText('npx countersign console').waitFor();
      await (isSameTab ? page : await page.context().newPage()).goto(await newLink('--role', 'finance'));
      await heading(page, 'note.create');
    }
  });

  it('gives its token to only one of many who ask at once', async () => {
    const link = await newLink();
    const replies = await Promise.all(Array.from({ length: 20 }, () => redeem(link)));
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(1);
  });

  it('stops working after its few minutes, and never works cut short', async () => {
    const link = await newLink();
    expect((await redeem(link.slice(0, -4))).body.code).toBe('invalid_link');
    moveClock(linkLifetimeMinutes);
    expect((await redeem(link)).body.code).toBe('invalid_link');
  });

  it('says what is wrong with a role or a data folder', async () => {
    await expect(newLink('--role', 'agent')).rejects.toThrow('The contract has: finance, operator.');
    const other = await mkdtemp(join(tmpdir(), 'countersign-test-'));
    onTestFinished(() => rm(other, { recursive: true }));
    await expect(newLink('--data', other)).rejects.toThrow('see --data');
    await openLocalKey(other);
    await expect(newLink('--data', other)).rejects.toThrow('the same --data as the service');
  });
});
