import { afterAll, beforeAll, it } from 'vitest';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, saveScreenshots, useBrowser } from './browser.js';

const browser = useBrowser();
const contract = (max: number) => `roles:
  agent: { kind: agent, grants: { payment.create: true } }
  operator: { kind: human, grants: { contract.publish: true, audit.read: true } }
entities:
  payment: { fields: { amount: { type: currency, min: 0 } } }
limits:
  daily: { sum: payment.amount, per: actor.user_name, max: ${max}, window: 24h }
`;
let service: TestService;

beforeAll(async () => {
  service = await startTestService({ contract: contract(1000) });
  for (const amount of [60, 70, 30])
    await service.propose(await service.agent('alice'), 'payment.create', { amount });
});
afterAll(() => service.close());

it('replays past traffic under the draft', async () => {
  const page = await browser.open(
    `${service.url}/console/playground`,
    service.token('op', 'operator', { client_id: 'console' }),
  );
  await page.getByRole('textbox', { name: 'contract.yaml', exact: true }).focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(contract(100));
  await page.getByRole('button', { name: 'Replay the last day' }).click();
  await page.getByText(/^Replayed 3 decisions since .*: 1 newly denied/).waitFor();
  await page.getByRole('listitem').filter({ hasText: 'payment.create by alice' }).getByRole('link').waitFor();
  await expectAccessible(page);
  await saveScreenshots(page, 'replay');
});
