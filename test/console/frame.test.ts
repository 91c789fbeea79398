import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, narrow, saveScreenshots, useBrowser } from './browser.js';

const browser = useBrowser();
let service: TestService;

beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

it('offers a person only the pages that their grants open', async () => {
  const token = service.token('alice', [], { client_id: 'console' });
  const page = await browser.open(`${service.url}/console`, token);
  await page.getByRole('heading', { name: 'Approvals' }).waitFor();
  expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual(['Approvals']);

  await page.goto(`${service.url}/console/agents`);
  await page.getByText('Your roles do not open this page').waitFor();
  await expectAccessible(page);
  await saveScreenshots(page, 'no-access');
});

it('shows every page on a phone, beside a name that is too long for it', async () => {
  const name = 'a.very.long.name@subsidiary.example.com';
  const token = service.token(name, ['auditor', 'operator'], { client_id: 'console' });
  const page = await browser.open(`${service.url}/console/agents`, token, narrow);
  const last = await page.getByRole('link', { name: 'Playground' }).boundingBox();
  expect(last && last.x + last.width).toBeLessThanOrEqual(narrow.width);
  expect((await page.getByTitle(name).boundingBox())?.height).toBeLessThan(30);
  await expectAccessible(page);
});
