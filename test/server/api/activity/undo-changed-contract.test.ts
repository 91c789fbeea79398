import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { incidentOn, rulesOf } from './incident.js';

const contractOf = (name, fields, entity) => `
roles:
  agent: { kind: agent, grants: { ${name}.read: true, ${name}.update: { fields: [${fields}] }, ${name}.delete: true } }
  office: { kind: service, grants: { ${name}.create: true } }
  operator: { kind: human, grants: { agents.undo: true, contract.publish: true, ${name}.read: true } }
entities:
  ${name}: ${entity}
limits:
  deletes: { count: ${name}.delete, per: actor.user_name, max: 20, window: 1h }
`;
const service = await startTestService({
  contract: contractOf('note', 'text, spare', '{ fields: { text: string, spare: string } }'),
});
afterAll(() => service.close());

it("restores under today's names, defaults and bindings, and nothing that no longer fits", async () => {
  const { byAgent, byOffice, undo, read, operator } = incidentOn(service);
  for (const [id, text] of [
    ['a', 'one'],
    ['b', 'three'],
    ['c', 'far too long by now'],
  ])
    await byOffice('note.create', { text, spare: 'x' }, id);
  await byAgent('note.update', { text: 'spoilt', spare: 'y' }, 'a');
  for (const id of ['b', 'c']) await byAgent('note.delete', {}, id);
  const text = contractOf(
    'memo',
    'body',
    `{ renamed_from: note, removed: [spare], fields: { body: { type: string, renamed_from: text, max_length: 10 },
      rank: { type: integer, default: 3 }, length: { type: integer, param_binding: { bind: size(body) } } } }`,
  );
  const published = await service.call(operator, 'POST', '/v1/contracts', {
    files: [{ path: 'contract.yaml', text }],
  });
  expect(published.status, published.text).toBe(200);

  expect(rulesOf(await undo())).toEqual(['contract']);
  expect((await read('memo', 'a')).data).toEqual({ body: 'one', rank: 3, length: 3 });
  expect((await read('memo', 'b')).data).toEqual({ body: 'three', rank: 3, length: 5 });
});

it('draws a restored amount on an anchor that the contract has gained since', async () => {
  const textOf = (rule) => `
roles:
  agent: { kind: agent, grants: { invoice.read: true, refund.read: true, refund.delete: true } }
  office: { kind: service, grants: { invoice.create: true, invoice.read: true, refund.create: true } }
  operator: { kind: human, grants: { agents.undo: true, contract.publish: true } }
entities:
  invoice: { fields: { total: currency } }
  refund: { fields: { invoice: { type: reference, entity: invoice }, amount: { type: currency, min: 0${rule} } } }
limits:
  deletes: { count: refund.delete, per: actor.user_name, max: 20, window: 1h }
`;
  const shop = await startTestService({ contract: textOf('') });
  try {
    const { byAgent, byOffice, undo, operator } = incidentOn(shop);
    await byOffice('invoice.create', { total: 100 }, 'i');
    await byAgent('refund.delete', {}, (await byOffice('refund.create', { invoice: 'i', amount: 60 })).id);
    const files = [{ path: 'contract.yaml', text: textOf(', param_binding: { draws_down: invoice.total }') }];
    expect((await shop.call(operator, 'POST', '/v1/contracts', { files })).status).toBe(200);
    expect((await undo()).counts.undone).toBe(1);
    expect(
      (await shop.propose(shop.token('office', 'office'), 'refund.create', { invoice: 'i', amount: 41 }))
        .status,
    ).toBe(403);
  } finally {
    await shop.close();
  }
});
