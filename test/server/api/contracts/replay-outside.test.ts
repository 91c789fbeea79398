import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Countersign, type ChangedDecision } from '../../../../src/client/index.js';
import { startBeside } from '../../../store/tables/application.js';
import { startTestService, type TestService } from '../../../support/service.js';

const operator = 'operator: { kind: human, grants: { contract.publish: true, audit.read: true } }';

async function replay(service: TestService, text: string) {
  const client = new Countersign({
    url: service.url,
    token: await service.token('op', 'operator', { azp: 'console' }),
  });
  const changed: ChangedDecision[] = [];
  const { untold, replayed } = await client.replay([{ path: 'contract.yaml', text }], {
    since: '1h',
    onChanged: (each) => changed.push(each),
  });
  return { untold, replayed, changed: changed.map(({ decision, now }) => [decision, now]) };
}

test('facts are those of the time, nothing is sent, and what was given back is free again', async () => {
  let requests = 0;
  const api = createServer((_, response) => {
    const isRefused = ++requests === 2;
    response
      .writeHead(isRefused ? 400 : 200, { 'content-type': 'application/json' })
      .end('{"id":"t","left":10,"age":1}');
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
  const contract = (binding = '', output = '') => `
connectors:
  api:
    type: http
    url: ${url}
    idempotent: true
    operations:
      thing: { method: GET, path: '/things/{id}', input: { id: string }, output: { id: string, left: integer ${output} } }
      take: { method: POST, path: /take, input: { id: string, count: integer } }
roles:
  agent: { kind: agent, grants: { take: true } }
  ${operator}
actions:
  take:
    input:
      id: string
      count: { type: integer, min: 1, param_binding: { assert: value <= thing.left ${binding} } }
    facts: { thing: { from: api.thing, with: { id: id }, scope: record.left > 0 } }
    effects: [{ call: api.take, with: { id: thing.id, count: count } }]
`;
  const service = await startTestService({ contract: contract(), env: { COUNTERSIGN_EGRESS: url } });
  onTestFinished(async () => {
    await service.close();
    api.closeAllConnections();
    api.close();
  });
  const agent = new Countersign({ url: service.url, token: await service.agent('alice') });
  const ids: string[] = [];
  for (const count of [8, 8, 8])
    ids.push((await agent.propose('take', { id: 't', count }, { waitSeconds: 30 })).id);

  expect(await replay(service, contract())).toEqual({ changed: [], untold: {}, replayed: 3 });
  expect((await replay(service, contract(', draws_down: thing.left'))).changed).toEqual([[ids[2], 'denied']]);
  const moved = `# A comment.${contract(', draws_down: thing.left')}`;
  expect(await replay(service, moved)).toEqual({ changed: [[ids[2], 'denied']], untold: {}, replayed: 3 });
  expect(await replay(service, contract('', ', age: integer'))).toEqual({
    changed: [],
    untold: { facts: 3 },
    replayed: 0,
  });
  expect(requests).toBe(6);
});

test("an application's rows are as the decision read them", async () => {
  const contract = (check = 'true', field = '') => `
roles:
  agent: { kind: agent, grants: { invoice.read: true, refund.create: true } }
  ${operator}
entities:
  invoice: { table: public.invoices, fields: { total: integer, open: boolean ${field} } }
  refund:
    table: public.refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: integer, min: 1, param_binding: { draws_down: invoice.total } }
    checks: { open: { assert: '${check}' } }
`;
  const application = await startBeside(
    `CREATE TABLE invoices (id text PRIMARY KEY, total int NOT NULL, open boolean NOT NULL, late boolean NOT NULL);
     CREATE TABLE refunds (id serial PRIMARY KEY, invoice_id text NOT NULL REFERENCES invoices, amount int NOT NULL);
     INSERT INTO invoices VALUES ('i', 100, false, false)`,
    contract(),
  );
  onTestFinished(() => application.close());
  const { service, sql } = application;
  const refund = async () =>
    (await service.propose(await service.agent('alice'), 'refund.create', { invoice: 'i', amount: 50 })).body
      .id;
  const first = await refund();
  await sql('UPDATE invoices SET open = true');
  await refund();
  await sql('UPDATE invoices SET total = 1');

  expect(await replay(service, contract())).toEqual({ changed: [], untold: {}, replayed: 2 });
  expect((await replay(service, contract('invoice.open'))).changed).toEqual([[first, 'denied']]);
  expect(await replay(service, contract('invoice.late', ', late: boolean'))).toEqual({
    changed: [],
    untold: { rows: 2 },
    replayed: 0,
  });
});

test('a conversation answers what it was asked, and a repeat commits once under the held id', async () => {
  const contract = (more = '') => `
roles:
  agent: { kind: agent, grants: { payment.create: true } }
  app: { kind: service, grants: { conversation.open: true } }
  ${operator}
entities:
  payment:
    fields: { payee: string, memo: string }
    checks:
      typed: { assert: origin(payee) == 'user', effect: confirm, approvers: user }
      ${more}
`;
  const service = await startTestService({ contract: contract() });
  onTestFinished(() => service.close());
  const { body: opened } = await service.call(
    await service.token('app', 'app'),
    'POST',
    '/v1/conversations',
    { token: await service.agent('alice') },
  );
  const pay = async () =>
    (await service.propose(opened.handle as string, 'payment.create', { payee: 'DE4455', memo: 'rent' }))
      .body;
  const held = await pay();
  await service.call(await service.token('app', 'app'), 'POST', `/v1/conversations/${opened.id}/messages`, {
    messages: [{ source: 'user', text: 'Pay DE4455' }],
  });
  expect([held.outcome, await pay()]).toMatchObject(['pending', { id: held.id, outcome: 'allowed' }]);

  expect(await replay(service, contract())).toEqual({ changed: [], untold: {}, replayed: 2 });
  expect(
    (await replay(service, contract(`all: { assert: 'false', effect: confirm, approvers: user }`))).changed,
  ).toEqual([[held.id, 'pending']]);
  const asksMore = await replay(service, contract(`tainted: { assert: "origin(payee + 'x') == 'user'" }`));
  expect(asksMore).toEqual({ changed: [], untold: { conversation: 2 }, replayed: 0 });
});
