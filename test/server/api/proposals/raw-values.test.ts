import { expect, it, onTestFinished } from 'vitest';
import { spawnService } from '../../../support/service.js';
import { auditor, backOffice, newCustomer } from './payments.js';

async function dumpOf(service) {
  const tables = await service.sql('SELECT tablename FROM pg_tables WHERE schemaname = current_schema()');
  const rows = [];
  for (const { tablename } of tables) {
    rows.push(...(await service.sql(`SELECT each::text AS text FROM "${tablename}" each`)));
  }
  return rows.map(({ text }) => text).join('\n');
}

it('keeps nothing that was refused in any table, log line, metric or answer', async () => {
  const service = await spawnService();
  onTestFinished(service.close);
  await service.sql(`ALTER TABLE records ADD CHECK (data->>'memo' NOT LIKE '%refused-by-database')`);
  const alice = await newCustomer(service);
  const { id } = (await alice.pay({ amount: 1, memo: 'an allowed memo' })).body.records[0];

  const secrets = [alice.token.split('.')[2], alice.token.split('.')[1], '7391846205'];
  const secret = (name) => {
    secrets.push(`zq-${name}`);
    return `zq-${name}`;
  };
  const post = (body, headers?) => service.call(alice.token, 'POST', '/v1/proposals', body, headers);
  const keyed = (input) =>
    post({ action: 'payment.create', input }, { 'idempotency-key': secret('idempotency-key') });
  const attempts = [
    [403, () => alice.pay({ amount: 7391846205, recipient: secret('denied-recipient') })],
    [200, () => alice.pay({ amount: 1, recipient: secret('overridden-recipient') })],
    [403, () => alice.pay({ amount: 501, memo: secret('memo-beside-a-denial') })],
    [403, () => alice.pay({ amount: secret('ill-typed-amount') })],
    [403, () => alice.pay({ amount: 1, memo: { [secret('nested-name')]: [secret('nested-value')] } })],
    [403, () => alice.pay({ amount: 1, memo: secret('long-memo').repeat(200) })],
    [403, () => alice.pay({ amount: 1, quote: secret('reference') })],
    [403, () => alice.pay({ amount: 1, [secret('field-name')]: secret('field-value') })],
    [403, () => alice.pay({ amount: 1 }, { id: secret('chosen-id') })],
    [200, () => alice.pay({ amount: 1, memo: secret('dry-run-memo') }, { dry_run: true }), 'echoed'],
    [503, () => alice.pay({ amount: 1, memo: secret('refused-by-database') })],
    [400, () => alice.pay({ amount: 1 }, { [secret('top-level-key')]: 1 })],
    [403, () => post({ action: secret('action-name'), input: {} })],
    [403, () => post({ action: 'quote.create', input: { customer: secret('ungranted'), cap: 1 } })],
    [403, () => post({ action: 'payment.update', id: secret('target-id'), input: {} })],
    [403, () => post({ action: 'payment.update', id, input: {}, unset: [secret('unset-name')] })],
    [200, () => keyed({ quote: alice.quote, amount: 1 })],
    [422, () => keyed({ memo: secret('other-payload') })],
    [400, () => post(`{"action": ${secret('broken-json')}}`)],
    [400, () => post(`{"${secret('repeated-key')}": 1, "${secret('repeated-key')}": 2}`)],
    [415, () => post('{}', { 'content-type': `text/${secret('media-type')}` })],
    [401, () => service.propose(secret('forged-token'), 'payment.create', {})],
    [404, () => service.call(alice.token, 'GET', `/v1/proposals/${secret('decision-id')}`)],
    [404, () => service.call(backOffice(service), 'GET', `/v1/records/quote/${secret('record-id')}`)],
    [404, () => service.call(alice.token, 'GET', `/${secret('path')}?q=${secret('query')}`)],
    [200, () => service.call(auditor(service), 'POST', '/v1/denials/search', { value: secret('searched') })],
  ];
  let answers = '';
  for (const [status, attempt, echoed] of attempts) {
    const reply = await attempt();
    expect(reply.status, String(attempt)).toBe(status);
    if (!echoed) answers += reply.text;
  }

  const metrics = (await service.call(null, 'GET', '/metrics')).text;
  const tables = await dumpOf(service);
  await service.kill('SIGTERM');
  const places = { tables, logs: service.logs(), metrics, answers };
  expect(places).toEqual({
    tables: expect.stringContaining('an allowed memo'),
    logs: expect.stringContaining('23514'),
    metrics: expect.stringContaining('denied'),
    answers: expect.stringContaining('unknown_field'),
  });

  const leaks = Object.entries(places).flatMap(([place, text]) =>
    secrets
      .filter((each) => text.includes(each) || text.includes(Buffer.from(each).toString('hex')))
      .map((each) => `${each} in ${place}`),
  );
  expect(leaks).toEqual([]);
});
