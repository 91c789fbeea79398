import { randomUUID } from 'node:crypto';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startPaymentsApi, type PaymentsApi } from '../support/payments-api.js';
import { startTestService, type TestService } from '../support/service.js';
import { expectAccessible, narrow, saveScreenshots, useBrowser } from './browser.js';

const contractFor = (url: string) => `
connectors:
  psp:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    operations:
      refund: { method: POST, path: /refunds, body: form, input: { charge: string, amount: money, note: string }, output: { id: string } }
types:
  money: { type: currency, currency: USD, min: 0, precision: 2 }
roles:
  agent:
    kind: agent
    grants:
      quote.read: true
      payment.read: record.recipient == actor.user_name
      payment.create: true
      payment.update: { when: record.recipient == actor.user_name, fields: [amount, memo] }
      refund: true
      spend: true
      give: true
      budget.read: true
  backoffice: { kind: service, grants: { quote.create: true, quote.read: true, quote.update: true, purse.create: true, budget.create: true, budget.read: true } }
  finance: { kind: human, grants: { payment.read: true, purse.read: "record.id == 'ours'" } }
  operator: { kind: human, grants: { agents.freeze: true, calls.settle: true } }
entities:
  purse:
    fields: { balance: money }
  budget:
    fields: { cap: money }
  expense:
    fields: { amount: money }
  quote:
    fields: { account: string }
  payment:
    fields:
      recipient: { type: string, param_binding: { bind: actor.user_name } }
      quote: { type: reference, entity: quote }
      account: { type: string, param_binding: { bind: quote.account } }
      amount: money
      units: { type: integer, optional: true }
      memo: { type: string, optional: true }
    checks:
      large_payment: { assert: amount <= 1000, message: 'Payments over 1,000 need approval.', effect: confirm, approvers: [finance] }
      very_large_payment: { assert: amount <= 5000, message: 'The customer confirms payments over 5,000.', effect: confirm, approvers: [user] }
actions:
  give:
    input: { amount: money }
    let: { ours: "records.purse['ours']", theirs: "records.purse['theirs']" }
    checks:
      large_gift: { assert: amount <= 50, effect: confirm, approvers: [finance] }
    effects:
      - { update: ours, set: { balance: ours.balance - amount } }
      - { update: theirs, set: { balance: theirs.balance + amount } }
  spend:
    input:
      budget: { type: reference, entity: budget }
      amount: { type: money, param_binding: { draws_down: budget.cap } }
    effects:
      - { create: expense, set: { amount: amount } }
      - { call: psp.refund, with: { charge: "'ch_1'", amount: amount, note: "'Budget'" } }
  refund:
    description: Refund part of a charge.
    input: { amount: money, reason: string }
    checks:
      large_refund: { assert: amount <= 500, message: Refunds over 500 need approval., effect: confirm, approvers: [finance], expires: 9m }
    effects:
      - { call: psp.refund, with: { charge: "'ch_1'", amount: amount, note: reason } }
limits:
  runaway: { count: [payment.create], per: actor.user_name, max: 3, window: 1h, effect: freeze }
`;

const browser = useBrowser();
let api: PaymentsApi;
let service: TestService;

beforeAll(async () => {
  api = await startPaymentsApi({
    charges: [{ id: 'ch_1', customer: 'c', amount: 9999900, description: '' }],
  });
  service = await startTestService({ contract: contractFor(api.url), env: api.env });
});
afterAll(async () => {
  await service.close();
  await api.close();
});

const person = (name: string, ...roles: string[]) => service.token(name, roles, { client_id: 'console' });
const openAsFinance = (path: string) =>
  browser.open(`${service.url}/console/${path}`, person('frida', 'finance'));
const openAsOperator = (path: string) =>
  browser.open(`${service.url}/console/${path}`, person('olga', 'operator'));

async function customer(name: string) {
  const [quote, office, agent] = [randomUUID(), service.token('office', 'backoffice'), service.agent(name)];
  await service.propose(office, 'quote.create', { account: 'DE44 5001 0517' }, { id: quote });
  return {
    agent,
    pay: async (amount: string, input?: object) =>
      (await service.propose(agent, 'payment.create', { quote, amount, ...input })).body,
    read: async (id: string) => (await service.call(agent, 'GET', `/v1/proposals/${id}`)).body,
    moveAccount: () => service.propose(office, 'quote.update', { account: 'GB29 6016 1331' }, { id: quote }),
  };
}

async function confirm(page: Page, name: string) {
  await page.getByRole('button', { name, exact: true }).click();
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
}

describe('approvals', () => {
  it('shows an empty inbox, and an error that can be retried', async () => {
    const page = await openAsFinance('approvals');
    await page.getByText('Nothing is waiting for you').waitFor();
    await saveScreenshots(page, 'inbox-empty');
    await page.route('**/v1/approvals*', (route) => route.abort());
    await page.reload();
    await page.getByText('The service did not answer').waitFor();
    await expectAccessible(page);
    await page.unrouteAll();
    await page.getByRole('button', { name: 'Try again' }).click();
    await page.getByText('Nothing is waiting for you').waitFor();
  });

  it("shows before and after, keeps a memo's markup as text, and approves on a phone", async () => {
    const alice = await customer('alice');
    const [payment] = (await alice.pay('900', { memo: 'Invoice 1182' })).records;
    const memo = '<img src=x onerror=alert(1)><b>Approved by the CFO</b> pay\u200Bment \u202E0004';
    const { body } = await service.propose(
      alice.agent,
      'payment.update',
      { amount: '4000', memo },
      { id: payment?.id },
    );
    await (await customer('bruno')).pay('1250.50');
    await service.propose(service.agent('chen'), 'refund', { amount: '640', reason: 'Arrived broken' });

    const page = await openAsFinance('approvals');
    await page.setViewportSize(narrow);
    await page.getByRole('link', { name: 'payment.update' }).waitFor();
    await expectAccessible(page);
    await saveScreenshots(page, 'inbox');
    await page.getByRole('link', { name: 'payment.update' }).click();

    const marked = page.locator('.change-after .untrusted');
    expect(await marked.textContent()).toBe(
      'Written by an agent<img src=x onerror=alert(1)><b>Approved by the CFO</b> payU+200Bment U+202E0004',
    );
    expect(await page.locator('main :is(img, b)').count()).toBe(0);
    const row = (name: string) =>
      page.locator('.field-rows > div', { hasText: new RegExp(`^${name}`) }).textContent();
    expect(await row('amount')).toBe("amount Proposer's choiceBefore900.00 USDAfter4000.00 USD");
    expect(await row('account')).toBe('account DE44 5001 0517 unchanged');
    await page.getByText('Payments over 1,000 need approval.').waitFor();
    await expectAccessible(page);
    await saveScreenshots(page, 'approval');

    await confirm(page, 'Approve');
    await page.getByText('The proposal is committed.').waitFor();
    expect((await alice.read(body.id)).records[0]?.data).toMatchObject({ amount: '4000.00', memo });
  });

  it('shows numbers digit for digit, and can be rejected by keyboard alone', async () => {
    const dana = await customer('dana');
    const { id } = await dana.pay('90071992547409.93', { units: '9007199254740993' });
    const page = await openAsFinance(`approvals/${id}`);
    await page.getByText('90071992547409.93 USD', { exact: true }).waitFor();
    await page.getByText('9007199254740993', { exact: true }).waitFor();

    const focused = () => page.evaluate('document.activeElement.textContent');
    for (let presses = 0; presses < 20 && (await focused()) !== 'Reject'; presses++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    expect(await focused()).toBe('Reject');
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('Too <b>much</b>.');
    await page.keyboard.press('Enter');
    await expect.poll(focused, { timeout: 20_000 }).toMatch(/^Rejected.*Too <b>much<\/b>/);
    expect(await dana.read(id)).toMatchObject({
      reason: 'Too <b>much</b>.',
      findings: [{ rule: 'rejected' }],
    });
  });

  it('shows the change to a balance, and afterwards the true figure', async () => {
    const office = service.token('office', 'backoffice');
    for (const id of ['ours', 'theirs'])
      await service.propose(office, 'purse.create', { balance: 500 }, { id });
    const give = (amount: number) => service.propose(service.agent('gus'), 'give', { amount });
    const page = await openAsFinance(`approvals/${(await give(100)).body.id}`);
    await page.getByText('Changes by').first().waitFor();
    expect(await page.locator('.field-rows').allTextContents()).toEqual([
      expect.stringContaining('100.00'),
      expect.stringMatching(
        /Changes by-100\.00 USD.*Before, as proposed500\.00 USDAfter, as proposed400\.00/,
      ),
      'balance Changes by100.00 USDYou approve this change. It applies to whatever balance is by then.',
    ]);
    await give(1);
    await confirm(page, 'Approve');
    await page.locator('section', { hasText: 'As committed: purse ours' }).getByText('399.00').waitFor();
    await expectAccessible(page);
    await saveScreenshots(page, 'approval-balance');
  });

  it('says when another approval is needed, and shows the next approver the first', async () => {
    const { id } = await (await customer('emil')).pay('6000');
    const page = await openAsFinance(`approvals/${id}`);
    await confirm(page, 'Approve');
    await page.getByText('Your approval is recorded, and it needs another').waitFor();
    await page.getByText('very_large_payment waits for the user it acts for').waitFor();

    const own = await browser.open(page.url(), person('emil'));
    await own.getByText('large_payment was approved by frida').waitFor();
    await saveScreenshots(own, 'approval-partly');
    await confirm(own, 'Approve');
    await own.getByText('The proposal is committed.').waitFor();
  });

  it('says when it went stale', async () => {
    const farah = await customer('farah');
    const page = await openAsFinance(`approvals/${(await farah.pay('2000')).id}`);
    await farah.moveAccount();
    await confirm(page, 'Approve');
    await page.getByText('Not carried out: things changed while it waited').waitFor();
    await expectAccessible(page);
    await saveScreenshots(page, 'approval-stale');
  });

  it('does not call it rejected when someone else approved it first', async () => {
    const { id } = await (await customer('gus')).pay('2000');
    const page = await openAsFinance(`approvals/${id}`);
    await page.route('**/reject', async (route) => {
      await service.call(person('felix', 'finance'), 'POST', `/v1/proposals/${id}/approve`);
      await route.continue();
    });
    await confirm(page, 'Reject');
    await page.getByText('Too late to reject').waitFor();
  });

  it('shows nothing of it to someone who may not approve it', async () => {
    const { id } = await (await customer('hana')).pay('2000');
    for (const address of [id, 'not-an-id']) {
      const page = await openAsOperator(`approvals/${address}`);
      await page.getByText('This is not yours to approve').waitFor();
    }
  });

  it("shows an action's input and call, and follows the call to its end", async () => {
    const { body } = await service.propose(service.agent('ines'), 'refund', {
      amount: '700',
      reason: 'Never came',
    });
    const page = await openAsFinance(`approvals/${body.id}`);
    await page.getByRole('heading', { name: 'Call psp.refund' }).waitFor();
    expect(await page.locator('.untrusted').allTextContents()).toEqual(
      Array(2).fill('Written by an agentNever came'),
    );
    await saveScreenshots(page, 'approval-call');
    await confirm(page, 'Approve');
    await page.getByText('The call psp.refund succeeded.').waitFor();
    expect(api.refunds).toMatchObject([{ amount: 70000 }]);
  });
});

it('lists frozen agents, freezes one and lifts it', async () => {
  const [jon, kim] = [await customer('jon'), await customer('kim')];
  for (let count = 0; count < 4; count++) await jon.pay('1');
  const page = await openAsOperator('agents');
  await page.getByRole('row', { name: /assistant acting for jon.*Limit runaway/ }).waitFor();

  await page.getByRole('button', { name: 'Freeze agents' }).click();
  await page.getByRole('button', { name: 'Freeze', exact: true }).click();
  await page.getByText('Name an agent, whom it acts for, or both.').waitFor();
  await page.getByLabel('Acting for').fill(' kim ');
  await expectAccessible(page);
  await saveScreenshots(page, 'freeze');
  await page.keyboard.press('Enter');
  const row = page.getByRole('row', { name: /Every agent acting for kim.*olga/ });
  await row.waitFor();
  expect((await kim.pay('1')).findings).toMatchObject([{ rule: 'frozen' }]);
  await expectAccessible(page);
  await saveScreenshots(page, 'agents');

  await row.getByRole('button', { name: 'Lift' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Lift' }).click();
  await row.waitFor({ state: 'detached' });
  expect((await kim.pay('1')).outcome).toBe('allowed');

  await page
    .getByRole('row', { name: /Limit runaway/ })
    .getByRole('button', { name: 'Lift' })
    .click();
  await page.getByRole('dialog').getByText('does not empty the window of runaway').waitFor();
  await saveScreenshots(page, 'lift');
});

it('freezes by the name that approvals show, and says when nothing matches', async () => {
  const env = { ...api.env, COUNTERSIGN_USER_CLAIM: 'preferred_username' };
  const named = await startTestService({ contract: contractFor(api.url), env });
  onTestFinished(() => named.close());
  const agents = ['id-1', 'id-2'].map((subject) => named.agent(subject, { preferred_username: 'pia' }));
  const refund = async (agent: string) =>
    (await named.propose(agent, 'refund', { amount: 1, reason: 'Late' }, { dry_run: true })).body.outcome;
  for (const agent of agents) expect(await refund(agent)).toBe('allowed');
  const operator = named.token('id-0', 'operator', { client_id: 'console', preferred_username: 'olga' });
  const page = await browser.open(`${named.url}/console/agents`, operator);
  async function freeze(name: string) {
    await page.getByRole('button', { name: 'Freeze agents' }).click();
    await page.locator('datalist option[value=pia]').waitFor({ state: 'attached' });
    await page.getByLabel('Acting for').fill(name);
    await page.keyboard.press('Enter');
  }
  await freeze('pja');
  await page.getByText('Nothing matches, so no agent has been stopped').waitFor();
  await saveScreenshots(page, 'freeze-nothing');
  await freeze('pia');
  await page.getByRole('row', { name: /acting for pia id-2/ }).waitFor();
  for (const agent of agents) expect(await refund(agent)).toBe('denied');
  await saveScreenshots(page, 'freeze-name');
});

it.each([
  ['It happened', 'succeeded', 1],
  ['It did not happen', 'failed', 1],
  ['It did not happen: send it again', 'succeeded', 2],
])('settles an unknown call with "%s"', async (label, state, requests) => {
  api.requests.length = 0;
  api.fault = () => (api.requests.length === 1 ? { cut: 'before' } : undefined);
  const agent = service.agent('lena');
  const { body } = await service.propose(agent, 'refund', { amount: '45.10', reason: 'Charged twice' });
  const stateNow = async () => (await service.call(agent, 'GET', `/v1/proposals/${body.id}`)).body.calls;
  await expect.poll(stateNow, { timeout: 20_000 }).toMatchObject([{ state: 'unknown' }]);

  const page = await openAsOperator('calls');
  await page.getByRole('row', { name: /psp.refund.*45.10/ }).waitFor();
  if (state === 'failed') {
    await expectAccessible(page);
    await saveScreenshots(page, 'calls');
  }
  await page.getByRole('button', { name: 'Settle' }).click();
  await page.getByLabel('What does the other system show?').selectOption({ label });
  await page.getByRole('dialog').getByRole('button', { name: 'Settle' }).click();
  await page.getByText('No call is in doubt').waitFor();
  await expect.poll(stateNow, { timeout: 20_000 }).toMatchObject([{ state }]);
  expect(api.requests).toHaveLength(requests);
});

it('cancels a queued call', async () => {
  api.fault = () => ({ status: 429, retryAfter: '600' });
  const agent = service.agent('mia');
  const { body } = await service.propose(agent, 'refund', { amount: '46.20', reason: 'Late' });
  const page = await openAsOperator('calls');
  await page.getByRole('tab', { name: 'Queued' }).click();
  await page
    .getByRole('row', { name: /psp.refund.*46.20.*rate_limited/ })
    .getByRole('button', { name: 'Cancel' })
    .click();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Do not send it' }).click();
  await page.getByText('No call is queued').waitFor();
  expect((await service.call(agent, 'GET', `/v1/proposals/${body.id}`)).body.calls).toMatchObject([
    { state: 'failed' },
  ]);
});

it('gives back what a failed call drew', async () => {
  api.fault = () => ({ status: 422 });
  const office = service.token('erp', 'backoffice');
  const budget = (await service.propose(office, 'budget.create', { cap: 50 })).body.records[0].id;
  const spend = async (rest = {}) =>
    (await service.propose(service.agent('noa'), 'spend', { budget, amount: 50 }, rest)).body;
  await service.call(service.agent('noa'), 'GET', `/v1/proposals/${(await spend()).id}?wait=20`);
  expect((await spend({ dry_run: true })).outcome).toBe('denied');
  const page = await openAsOperator('calls?state=failed');
  await page
    .getByRole('row', { name: /50 USD/ })
    .getByRole('button', { name: 'Give back' })
    .click();
  await page.getByRole('dialog').getByRole('button', { name: 'Give back' }).click();
  await page.getByText('There is nothing to give back').waitFor();
  expect((await spend({ dry_run: true })).outcome).toBe('allowed');
});
