import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Commit } from '../../../src/store/transaction/commit.js';
import { newCustomer, paymentsBoundOnlyByCap, times, verdict } from '../../server/api/proposals/payments.js';
import { expectSoundLog } from '../../server/api/proposals/stored-log.js';
import { startTestService } from '../../support/service.js';

test.each([
  ['a repeat gets the first answer', { amount: 7, expires: false, answer: '200', written: 0 }],
  [
    'another payload is refused',
    { amount: 8, expires: false, answer: '422 idempotency_key_reused', written: 0 },
  ],
  ['a key that has expired is free again', { amount: 8, expires: true, answer: '200', written: 1 }],
])('when a busy writer takes a used key for new, %s, and its batch is made once', async (_, given) => {
  const service = await startTestService({ contract: paymentsBoundOnlyByCap() });
  onTestFinished(() => service.close());
  const [alice, crowd] = [await newCustomer(service, 1e9), await newCustomer(service, 1e9)];
  const pay = ({ token, quote }, key, amount) =>
    service.call(
      token,
      'POST',
      '/v1/proposals',
      { action: 'payment.create', input: { quote, amount } },
      { 'idempotency-key': key },
    );
  const paid = async (amount) =>
    (await service.sql(`SELECT count(*)::int FROM records WHERE data ->> 'amount' = $1`, [amount]))[0].count;

  let isBusy = true;
  let others = 0;
  const traffic = times(24, async () => {
    for (; isBusy; others++) expect(verdict(await pay(crowd, randomUUID(), 1))).toBe('200');
  });
  const add = vi.spyOn(Commit.prototype, 'add');
  onTestFinished(() => add.mockRestore());

  // Whether a proposal lands in a batch that assumes is chance, so it is tried until one does.
  let tries = 0;
  for (let wasAssumed = false; !wasAssumed; tries++) {
    const key = randomUUID();
    const first = await pay(alice, key, 7);
    const expiry = given.expires ? "now() - interval '1 second'" : 'expires_at';
    const [stored] = await service.sql(
      `UPDATE idempotency_keys SET expires_at = ${expiry} WHERE decision = $1 RETURNING key`,
      [first.body.id],
    );
    add.mockClear();
    const again = await pay(alice, key, given.amount);
    wasAssumed = add.mock.calls.some(([part, row]) => part === 'newIdempotency' && row.key === stored.key);
    expect(verdict(again)).toBe(given.answer);
    if (given.amount === 7) expect(again.body).toEqual(first.body);
  }
  isBusy = false;
  await traffic;

  expect([await paid('1'), await paid('7'), await paid('8')]).toEqual([others, tries, tries * given.written]);
  const leaves = await expectSoundLog(service.databaseUrl);
  expect(leaves.filter(({ action }) => action === 'payment.create')).toHaveLength(
    others + tries * (1 + given.written),
  );
});
