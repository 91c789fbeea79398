import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, narrow, saveScreenshots, useBrowser } from './browser.js';
import { refusedPayment, seedQuote } from './denied-traffic.js';

const browser = useBrowser();
const markup = '<img src=x onerror=alert(1)>';
const soon = { timeout: 15_000 };
let service: TestService;
let denied: string;
let allowed: string;

const open = (path: string, viewport?: typeof narrow, timeZone?: string) =>
  browser.open(
    `${service.url}/console/${path}`,
    service.token('auditor', ['auditor'], { client_id: 'console' }),
    viewport,
    timeZone,
  );
const rowsOf = (page: Page) => page.getByRole('table', { name: 'Findings', exact: true }).locator('tbody tr');
const actorsOf = async (page: Page) => [
  ...new Set(await rowsOf(page).locator('[data-label=Actor] > div > bdi').allInnerTexts()),
];

async function saved(page: Page, button: string) {
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: button }).click();
  return readFile(await (await download).path(), 'utf8');
}

beforeAll(async () => {
  service = await startTestService();
  for (let count = 0; count < 55; count++) await service.propose(service.agent(`early-${count}`), 'unknown');
  denied = await refusedPayment(service, 'alice@example.com', 'thief@example.net');
  await refusedPayment(service, 'bob@example.com', 'other@example.net');
  await service.propose(service.agent(`${markup}\u202e`), 'payment.create', { quote: 'gone', amount: 5 });
  const quote = await seedQuote(service, 'carol@example.com');
  allowed = (
    await service.propose(service.agent('carol@example.com'), 'payment.create', { quote, amount: 5 })
  ).body.id;
});
afterAll(() => service.close());

it('shows hostile text as text, accessibly', async () => {
  const page = await open('denials?by=actor&stage=param_binding');
  await page.getByRole('button', { name: 'Log verifies' }).waitFor();
  expect(await actorsOf(page)).toContain(`${markup}U+202E`);
  expect(await page.locator('main img').count()).toBe(0);
  await expectAccessible(page);
  await saveScreenshots(page, 'denials');
});

it('gives the chart as a table too', async () => {
  const page = await open('denials?stage=param_binding', narrow);
  await page.getByRole('button', { name: 'Table' }).click();
  await page.getByRole('table', { name: 'Findings per minute' }).waitFor();
  const totals = await page
    .getByRole('table', { name: 'Findings per minute' })
    .locator('[data-label=Total]')
    .allInnerTexts();
  const [stored] = await service.sql<{ count: number }>(
    "SELECT count(*)::int FROM denials WHERE stage = 'param_binding'",
  );
  expect(totals.reduce((sum, total) => sum + Number(total), 0)).toBe(stored?.count);
  await expectAccessible(page);
});

it('finds a denial by filter, keeps the filter in the URL, and exports what it shows', async () => {
  const page = await open('denials');
  await page.getByRole('list', { name: 'Top actors' }).getByRole('button', { name: 'alice@' }).click();
  await expect.poll(() => actorsOf(page), soon).toEqual(['alice@example.com']);
  expect(new URL(page.url()).searchParams.get('actor')).toBe('alice@example.com');
  const lines = (await saved(page, 'Export JSON Lines')).trim().split('\n');
  expect(lines.map((line) => JSON.parse(line) as unknown)).toMatchObject([
    { decision: denied },
    { decision: denied },
  ]);
  expect((await saved(page, 'Export CSV')).trim().split('\n')).toHaveLength(3);

  await page.goBack();
  await expect.poll(() => actorsOf(page), soon).toContain('bob@example.com');
  await page.goForward();
  await expect.poll(() => actorsOf(page), soon).toEqual(['alice@example.com']);
});

it('finds a denial by value, which goes into no URL and no storage', async () => {
  const page = await open('denials');
  const urls: string[] = [];
  page.on('request', (request) => urls.push(request.url()));
  await page.getByLabel('Exact value').fill(' thief@example.net\t');
  await page.keyboard.press('Enter');
  await expect.poll(() => actorsOf(page), soon).toEqual(['alice@example.com']);
  const kept = await page.evaluate(
    'JSON.stringify([location.href, history.state, localStorage, sessionStorage])',
  );
  expect(JSON.stringify([urls, kept])).not.toContain('thief');
  expect(urls.join()).toContain('/v1/denials/search');

  const shared = await open(`denials${new URL(page.url()).search}`);
  await shared.getByText('lacks the value').waitFor();
  expect(await rowsOf(shared).count()).toBe(0);
  await saveScreenshots(shared, 'denials-shared');
});

it("takes a span in the reader's time zone, to the end of its last minute", async () => {
  const page = await open('denials', undefined, 'Asia/Kolkata');
  await page.getByLabel('Search by').selectOption('to');
  await page.getByLabel('Date and time').fill('2026-03-01T23:59');
  await page.getByRole('button', { name: 'Search' }).click();
  expect(new URL(page.url()).searchParams.get('to')).toBe('2026-03-01T18:29:59.999Z');

  await page.clock.setFixedTime('2026-03-01T20:00:00Z');
  const asked = page.waitForRequest(/v1\/denials\?.*from=/);
  await page.getByLabel('Period').selectOption('Yesterday');
  expect(Object.fromEntries(new URL((await asked).url()).searchParams)).toMatchObject({
    from: '2026-02-28T18:30:00.000Z',
    to: '2026-03-01T18:29:59.999Z',
  });
});

it('labels a day as the day in UTC that was counted', async () => {
  const page = await open('denials', undefined, 'America/Los_Angeles');
  const buckets = ['01', '12'].map((day) => ({
    at: `2026-03-${day}T00:00:00.000Z`,
    total: 3,
    counts: { a: 3 },
  }));
  await page.route('**/v1/denials/counts*', (route) =>
    route.fulfill({ json: { interval: 'day', by: 'rule', buckets, totals: [{ key: 'a', count: 6 }] } }),
  );
  await page.reload();
  await page.getByText('Per day in UTC').waitFor();
  await saveScreenshots(page, 'denials-days');
  await page.getByRole('button', { name: 'Table' }).click();
  await page.getByRole('button', { name: /^1 Mar, 00:00 UTC/ }).waitFor();
});

it('names a filter that cannot be used, and shows nothing in its place', async () => {
  const page = await open('denials');
  for (const query of [
    'range=week',
    'decision=01a2',
    'from=soon',
    'from=2026-02-02&to=2026-02-01',
    'effect=x',
  ]) {
    await page.goto(`${service.url}/console/denials?${query}`);
    await page.getByText('These filters cannot be used').waitFor();
    expect(await page.locator('main :is(table, [role=alert])').count()).toBe(0);
  }
  await page.goto(`${service.url}/console/decisions/01a2`);
  await page.getByText('There is nothing at this address').waitFor();
});

it("leads from a finding to its rule's line", async () => {
  const page = await open('denials?actor=alice@example.com');
  await page.getByRole('link', { name: 'assert' }).click();
  await page.getByText('entities › payment › fields › amount › param_binding › assert').waitFor();
  await expect.poll(() => page.evaluate('getSelection().toString()')).toBe('assert');
  await saveScreenshots(page, 'contract-rule');
});

it('chooses a span by dragging over the chart', async () => {
  const page = await open('denials');
  const plot = page.locator('.u-over');
  await plot.dragTo(plot, { sourcePosition: { x: 10, y: 50 }, targetPosition: { x: 120, y: 50 } });
  await page.getByText('No findings match').waitFor();
  expect(page.url()).toMatch(/from=.*00\.000Z&to=.*59\.999Z/);
});

it('pages to older rows and back', async () => {
  const page = await open('denials');
  await page.getByRole('button', { name: 'Older' }).click();
  await expect.poll(() => actorsOf(page), soon).toContain('early-0');
  const older = page.url();
  await rowsOf(page).first().getByRole('link').first().click();
  await page.getByRole('main').getByRole('link', { name: 'Denials' }).click();
  expect(page.url()).toBe(older);
  await expect.poll(() => actorsOf(page), soon).toContain('early-0');
  await page.getByRole('button', { name: 'Newest' }).click();
  await expect.poll(() => rowsOf(page).count(), soon).toBe(50);
});

it('receives a new denial, but not while the reader points at the rows', async () => {
  const page = await open('denials');
  await page.clock.install();
  await page.reload();
  await rowsOf(page).first().hover();
  await page.getByText('Paused while you read').waitFor();
  await service.propose(service.agent('newcomer'), 'unknown');
  const counted = page.waitForResponse(/denials\/counts/);
  await page.clock.runFor(11_000);
  await counted;
  expect(await actorsOf(page)).not.toContain('newcomer');

  await page.getByRole('heading', { name: 'Denials' }).hover();
  await expect.poll(() => actorsOf(page), soon).toContain('newcomer');
  expect(await rowsOf(page).count()).toBe(50);
});

it('draws a decision as its path, with its masks, contract and receipt', async () => {
  const page = await open('denials?actor=alice@example.com');
  await rowsOf(page).first().getByRole('link').first().click();
  await page.getByRole('heading', { name: 'Decision' }).waitFor();
  await page.getByRole('button', { name: 'Log verifies' }).waitFor();
  const stages = await page.getByRole('list', { name: 'Path through' }).getByRole('listitem').allInnerTexts();
  expect(stages.map((text) => text.replace(/\s+/g, ' '))).toEqual([
    'Authorization Passed',
    'Binding Stopped here Overridden by bind on recipient Denied by assert on amount',
    'Shape Not reached',
    'Checks Not reached',
    'Limits Not reached',
    'Approval Not reached',
  ]);
  expect(await rowsOf(page).first().innerText()).toMatch(/t\*+@/);
  expect(await page.locator('.facts a.mono').getAttribute('href')).toMatch(/^\/console\/contract\?id=./);
  expect(await saved(page, 'Download receipt')).toContain(denied);
  await expectAccessible(page);
  await saveScreenshots(page, 'decision');
});

it("leads from a decision to its record's history", async () => {
  const page = await open(`decisions/${allowed}`, narrow);
  await page
    .getByRole('table', { name: 'Records' })
    .getByRole('row', { name: 'payment' })
    .getByRole('link')
    .click();
  await page.getByRole('table', { name: 'Decisions' }).locator(`a[href$="${allowed}"]`).waitFor();
  await expectAccessible(page);
});
