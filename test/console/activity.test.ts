import { fileURLToPath } from 'node:url';
import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../support/service.js';
import { expectAccessible, narrow, saveScreenshots, useBrowser } from './browser.js';

const browser = useBrowser();
const service = await startTestService({
  contract: fileURLToPath(new URL('../../contracts/contacts', import.meta.url)),
  env: { COUNTERSIGN_USER_CLAIM: 'name' },
});
afterAll(() => service.close());

it('shows what an agent did, freezes it, and undoes its work after a preview', async () => {
  const alice = service.token('id-1', 'user', { client_id: 'console', name: 'alice' });
  const agent = service.agent('id-1', { name: 'alice' });
  for (const id of ['a', 'b'])
    await service.propose(alice, 'contact.create', { name: id, email: 'x@example.com' }, { id });
  await service.propose(agent, 'contact.delete', {}, { id: 'a' });
  await service.propose(agent, 'contact.update', { name: '<b>spoilt</b>' }, { id: 'b' });
  await service.propose(alice, 'contact.update', { name: 'mended' }, { id: 'b' });
  const names = async () =>
    (await service.call(alice, 'GET', '/v1/records/contact')).body.items.map(({ data }) => data.name);

  const page = await browser.open(
    `${service.url}/console/activity`,
    service.token('olga', 'operator', { client_id: 'console', name: 'olga' }),
  );
  await page.getByLabel('User').fill(' alice ');
  await page.getByLabel('Agent', { exact: true }).fill('assistant');
  await page.getByRole('button', { name: 'Show' }).click();
  await page.getByRole('heading', { name: 'Totals' }).waitFor();
  await page.getByText('contact.update').click();
  await page.getByText('<b>spoilt</b>').first().waitFor();
  await expectAccessible(page);
  await saveScreenshots(page, 'activity');

  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Freeze' }).click();
  await dialog.getByRole('button', { name: 'Freeze' }).click();
  await dialog.waitFor({ state: 'detached' });
  expect((await service.propose(agent, 'contact.delete', {}, { id: 'b' })).body.findings[0].rule).toBe(
    'frozen',
  );

  await page.getByRole('button', { name: 'Preview undo' }).click();
  await dialog.getByText('1 decision would be undone').waitFor();
  await dialog.getByText('has been changed since').waitFor();
  await saveScreenshots(page, 'activity-preview');
  expect(await names()).toEqual(['mended']);
  await dialog.getByRole('button', { name: 'Undo' }).click();
  await page.getByText('1 decision undone').waitFor();
  await page.getByText('Undone', { exact: true }).waitFor();
  expect(await names()).toEqual(['a', 'mended']);
  await page.setViewportSize(narrow);
  await expectAccessible(page);
});
