import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { incidentOn, rulesOf } from './incident.js';

const contractOf = (name, entity) => `
roles:
  agent: { kind: agent, grants: { ${name}.read: true, ${name}.update: true, ${name}.delete: true } }
  office: { kind: service, grants: { ${name}.create: true } }
  operator: { kind: human, grants: { agents.undo: true, contract.publish: true, ${name}.read: true } }
entities:
  ${name}: ${entity}
`;
const service = await startTestService({
  contract: contractOf('note', '{ fields: { text: string, old: string } }'),
});
afterAll(() => service.close());

it("restores under today's names, defaults and bindings, and nothing that no longer fits", async () => {
  const { byAgent, byOffice, undo, read, operator } = incidentOn(service);
  for (const [id, text] of [
    ['a', 'one'],
    ['b', 'three'],
    ['c', 'far too long by now'],
  ])
    await byOffice('note.create', { text, old: 'x' }, id);
  await byAgent('note.update', { text: 'spoilt', old: 'y' }, 'a');
  for (const id of ['b', 'c']) await byAgent('note.delete', {}, id);
  const text = contractOf(
    'memo',
    `{ renamed_from: note, removed: [old], fields: { body: { type: string, renamed_from: text, max_length: 10 },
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
