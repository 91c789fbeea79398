import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, saveScreenshots, useBrowser } from './browser.js';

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
