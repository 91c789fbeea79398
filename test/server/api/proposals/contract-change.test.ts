import { afterEach, beforeEach, expect, it, onTestFinished } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { newCustomer, verdict } from './payments.js';
import { expectSoundLog } from './stored-log.js';

const uncapped = `
roles:
  agent:
    kind: agent
    grants:
      quote.read: record.customer == actor.user_name
      payment.read: record.recipient == actor.user_name
      payment.create: true
  backoffice: { kind: service, grants: { quote.create: true, quote.read: true } }
entities:
  quote:
    fields:
      customer: { type: string }
      cap: { type: currency, precision: 2 }
  payment:
    fields:
      recipient: { type: string, param_binding: { bind: actor.user_name } }
      quote: { type: reference, entity: quote }
      amount: { type: currency, min: 0, precision: 2 }
      memo: { type: string, optional: true }
`;
const capped = uncapped.replace('min: 0,', 'min: 0, param_binding: { draws_down: quote.cap },');
const memoField = 'memo: { type: string, optional: true }';

let first;
let alice;
let paid;

beforeEach(async () => {
  first = await startTestService({ contract: uncapped });
  alice = await newCustomer(first);
  await alice.pay({ amount: 100 });
  paid = await alice.pay({ amount: 300, memo: 'private words' });
});
afterEach(() => first?.close());

async function startWith(contract) {
  const service = await startTestService({ contract, databaseUrl: first.databaseUrl, issuer: first.issuer });
  onTestFinished(service.close);
  return service;
}

async function activations() {
  return (await expectSoundLog(first.databaseUrl)).filter(({ type }) => type === 'contract');
}

it('logs no change for a restart with a contract that means the same', async () => {
  await first.stop();
  const restarted = await startWith(`# A comment\n${uncapped}`.replaceAll('\n', '\r\n'));
  expect((await alice.pay({ amount: 1 }, {}, restarted)).body.contract).toBe(paid.body.contract);
  expect(await activations()).toHaveLength(1);
});

it('refuses a contract that stored records do not fit, and keeps the old one', async () => {
  const unfitting = [
    [uncapped.replace(memoField, ''), 'memo'],
    [uncapped.replace(memoField, 'memo: { type: string }'), 'memo'],
    [uncapped.replace(memoField, 'memo: { type: integer, optional: true }'), 'memo'],
    [uncapped.replace(memoField, 'memo: { type: string, optional: true, max_length: 3 }'), 'memo'],
    [uncapped.replace(memoField, 'memo: { type: reference, entity: quote, optional: true }'), 'memo'],
    [uncapped.replace('min: 0', 'min: 200'), 'amount'],
    [uncapped.replaceAll('payment', 'refund'), 'payment'],
  ];
  for (const [contract, cause] of unfitting) {
    const error = await startWith(contract).catch((refusal) => refusal);
    expect(error, contract).toMatchObject({
      code: 'records_do_not_fit',
      message: expect.stringContaining(cause),
    });
    expect(error.message).not.toContain('private words');
  }
  expect(await activations()).toHaveLength(1);
  expect(await alice.payments()).toHaveLength(2);
  expect((await alice.pay({ amount: 1 })).body).toMatchObject({
    outcome: 'allowed',
    contract: paid.body.contract,
  });
});

it('counts existing records towards a draws_down that is added later', async () => {
  await first.stop();
  const restarted = await startWith(capped);
  const pay = (amount) => alice.pay({ amount }, {}, restarted);

  expect(verdict(await pay(100.01))).toBe('403 limit/draws_down/amount');
  const last = await pay(100);
  expect(verdict(last)).toBe('200');
  expect(await activations()).toMatchObject([
    { contract: paid.body.contract },
    { contract: last.body.contract, previous: paid.body.contract },
  ]);
});

it('counts what was paid while a draws_down was taken out', async () => {
  await startWith(capped);
  await startWith(uncapped);
  expect(verdict(await alice.pay({ amount: 90 }))).toBe('200');
  await startWith(capped);
  expect(verdict(await alice.pay({ amount: 10.01 }))).toBe('403 limit/draws_down/amount');
  expect(verdict(await alice.pay({ amount: 10 }))).toBe('200');
});

it('makes a replica that is still running decide by the new contract at once', async () => {
  await startWith(capped);
  const denied = await alice.pay({ amount: 101 });
  expect(verdict(denied)).toBe('403 limit/draws_down/amount');
  expect(denied.body.contract).not.toBe(paid.body.contract);
});
