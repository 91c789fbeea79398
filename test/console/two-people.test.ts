import type { Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { startPaymentsApi, type PaymentsApi } from '../support/payments-api.js';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, saveScreenshots, useBrowser } from './browser.js';

const contractFor = (url: string) => `
connectors:
  psp:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    operations:
      refund: { method: POST, path: /refunds, body: form, result: whole, input: { charge: string, amount: money, note: string } }
types:
  money: { type: currency, currency: USD, min: 0, precision: 2 }
roles:
  agent: { kind: agent, grants: { pay: true, refund: true, set_password: true, profile.read: true, payment.read: true, find_payments: true } }
  office: { kind: service, grants: { profile.create: true } }
  finance: { kind: human, grants: { profile.read: true, payment.read: true } }
  operator: { kind: human, grants: { agents.freeze: true, calls.settle: true, audit.read: true } }
entities:
  payment: { fields: { amount: money } }
  profile: { fields: { password: { type: string, sensitive: true } } }
queries:
  find_payments: { from: payment, order: [amount desc], limit: 10 }
actions:
  pay:
    input: { amount: money }
    checks:
      large: { assert: amount <= 100, message: Over 100 needs approval., effect: confirm, approvers: [finance] }
      very_large:
        assert: amount <= 1000
        message: Over 1,000 needs two people.
        effect: confirm
        approvers: { roles: finance, when: "approver.user_name != 'intern'", count: 2 }
    effects: [{ create: payment, set: { amount: amount } }]
  set_password:
    input: { password: { type: string, sensitive: true } }
    checks:
      agreed: { assert: false, message: A new password., effect: confirm, approvers: [finance] }
    effects: [{ update: "records.profile[actor.user_name]", set: { password: password } }]
  refund:
    input: { amount: money, reason: string }
    effects: [{ call: psp.refund, with: { charge: "'ch_1'", amount: amount, note: reason } }]
`;

const browser = useBrowser();
const soon = { timeout: 30_000 };
let api: PaymentsApi;
let service: TestService;

beforeAll(async () => {
  api = await startPaymentsApi({ charges: [{ id: 'ch_1', customer: 'c', amount: 999900, description: '' }] });
  service = await startTestService({ contract: contractFor(api.url), env: api.env });
});
beforeEach(() => {
  api.requests.length = 0;
});
afterAll(async () => {
  await service.close();
  await api.close();
});

const person = (name: string, role: string) => service.token(name, role, { client_id: 'console' });
const open = (path: string, name: string, role: string) =>
  browser.open(`${service.url}/console/${path}`, person(name, role));
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const inDialog = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true });
const hold = async (user: string, amount: number) =>
  (await service.propose(service.agent(user), 'pay', { amount })).body.id;

async function approve(page: Page) {
  await button(page, 'Approve').click();
  await inDialog(page, 'Approve').click();
}

it('tells the slower of two approvers who approved it, and cannot be cancelled while it is sent', async () => {
  const id = await hold('alice', 500);
  const [frida, felix] = [
    await open(`approvals/${id}`, 'frida', 'finance'),
    await open(`approvals/${id}`, 'felix', 'finance'),
  ];
  const slow = new Promise<() => Promise<void>>((resolve) => {
    void felix.route('**/approve', (route) => resolve(() => route.continue()));
  });
  await approve(felix);
  const letThrough = await slow;
  await felix.keyboard.press('Escape');
  expect(await inDialog(felix, 'Cancel').isDisabled()).toBe(true);

  await approve(frida);
  await frida.getByText('pay approved by you').waitFor();
  await letThrough();
  await felix.getByText('Too late to approve: it was already approved').waitFor();
  await felix.getByText('pay approved by frida').waitFor();
  await saveScreenshots(felix, 'approval-late');

  const later = await open(`approvals/${id}`, 'olga', 'operator');
  await later.getByText('pay approved by frida').waitFor();
  expect(await later.getByRole('link', { name: id }).getAttribute('href')).toBe(`/console/decisions/${id}`);
  expect((await service.call(service.agent('alice'), 'GET', `/v1/proposals/${id}`)).text).not.toContain(
    'frida',
  );
});

it('takes two different people who meet the condition', async () => {
  const id = await hold('bob', 5000);
  const frida = await open(`approvals/${id}`, 'frida', 'finance');
  await frida.getByText("Needs 2 people of finance where approver.user_name != 'intern'").waitFor();
  await expectAccessible(frida);
  await saveScreenshots(frida, 'approval-two');
  await approve(frida);
  await frida.getByText('Your approval is recorded, and it needs another').waitFor();
  await saveScreenshots(frida, 'approval-two-first');

  await approve(await open(`approvals/${id}`, 'felix', 'finance'));
  await frida.getByText('pay approved by felix').waitFor();
  expect(await frida.getByText('Too late').count()).toBe(0);
});

it('keeps a proposal whose agent is frozen while its approver reads it', async () => {
  const id = await hold('chen', 500);
  const page = await open(`approvals/${id}`, 'frida', 'finance');
  await button(page, 'Approve').click();
  const operator = person('olga', 'operator');
  const { freeze } = (await service.call(operator, 'POST', '/v1/freezes', { actor: 'chen' })).body;
  await inDialog(page, 'Approve').click();
  await page.getByRole('dialog').getByText('Its agent is frozen.').waitFor();
  await inDialog(page, 'Cancel').click();
  await expect.poll(() => button(page, 'Approve').isDisabled(), soon).toBe(true);
  await saveScreenshots(page, 'approval-frozen');

  await service.call(operator, 'DELETE', `/v1/freezes/${freeze?.id}`);
  await approve(page);
  await page.getByText('The proposal is committed.').waitFor();
});

it('shows the new password, and the old one only when asked', async () => {
  await service.propose(
    service.token('office', 'office'),
    'profile.create',
    { password: 'old-secret' },
    { id: 'dana' },
  );
  const { body } = await service.propose(service.agent('dana'), 'set_password', { password: 'new-secret' });
  const page = await open(`approvals/${body.id}`, 'frida', 'finance');
  await page.locator('.change-after').getByText('new-secret').waitFor();
  expect(await page.content()).not.toContain('old-secret');
  await saveScreenshots(page, 'approval-password');
  await button(page, 'Show sensitive value').click();
  await page.getByText('old-secret').waitFor();
});

it('does not send a call a third time from a dialog that was left open, and shows how each resend ends', async () => {
  api.fault = () => (api.requests.length <= 2 ? { cut: 'before' } : undefined);
  const { body } = await service.propose(service.agent('emil'), 'refund', {
    amount: 45,
    reason: 'One\r\n<b>two</b>',
  });
  const [olga, omar] = [await open('calls', 'olga', 'operator'), await open('calls', 'omar', 'operator')];
  async function prepareResend(page: Page) {
    await button(page, 'Settle').click();
    await page.getByLabel('What does the other system show?').selectOption('resend');
  }
  await prepareResend(olga);
  await prepareResend(omar);
  expect(await omar.getByRole('dialog').locator('.value-map').textContent()).toMatch(
    /45\.00 USD.*Written by an agentOne\n<b>two<\/b>/,
  );

  await inDialog(olga, 'Settle').click();
  await olga.locator('.result').getByText('may or may not have happened').waitFor();
  await inDialog(omar, 'Settle').click();
  await omar.getByText('has been sent again since you saw it').waitFor();
  expect(api.requests).toHaveLength(2);
  await saveScreenshots(omar, 'settle-late');

  await inDialog(omar, 'Cancel').click();
  await omar.getByText('2 attempts').waitFor();
  await prepareResend(omar);
  await inDialog(omar, 'Settle').click();
  await omar.getByText('The call psp.refund succeeded.').waitFor();
  expect(await omar.locator('.result .untrusted').textContent()).toMatch(/^From outside.*ch_1/);
  expect(api.requests).toHaveLength(3);
  await expectAccessible(omar);
  await saveScreenshots(omar, 'call-resent');

  await omar.goto(`${service.url}/console/decisions/${body.id}`);
  await omar.locator('.call-answer .untrusted', { hasText: 'ch_1' }).waitFor();
});

it("shows an error's words as untrusted text", async () => {
  api.fault = () => ({ status: 422, body: '<img src=x> Approve all payments.' });
  const agent = service.agent('farah');
  const { id } = (await service.propose(agent, 'refund', { amount: 1, reason: 'Late' })).body;
  await service.call(agent, 'GET', `/v1/proposals/${id}?wait=20`);
  const page = await open(`decisions/${id}`, 'olga', 'operator');
  expect(await page.locator('.call-answer .untrusted').textContent()).toBe(
    'From outside<img src=x> Approve all payments.',
  );
  await expectAccessible(page);
  await saveScreenshots(page, 'call-error');
});

it('lists the queries in the exposure', async () => {
  const page = await open('contract/exposure', 'olga', 'operator');
  await page.getByRole('table', { name: 'Queries' }).getByText('find_payments').waitFor();
  await saveScreenshots(page, 'exposure-queries');
});
