import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../../../support/service.js';

const contractOf = (name, former = '') => `
roles:
  agent: { kind: agent, grants: { ${name}.create: true, ${name}.read: true } }
  office: { kind: service, grants: { ${name}.*: true } }
  operator:
    kind: human
    grants: { agents.undo: true, agents.freeze: true, audit.read: true, audit.erase: true, contract.publish: true }
entities:
  ${name}: { ${former} fields: { text: string } }
`;
const service = await startTestService({ contract: contractOf('note') });
afterAll(() => service.close());

const operator = service.token('olga', 'operator', { client_id: 'console' });
const office = service.token('office', 'office');
const ask = async (method, path, body?) => (await service.call(operator, method, `/v1/${path}`, body)).body;
const write = async (user) => (await service.propose(service.agent(user), 'note.create', { text: 'a' })).body;
const actorsAs = async (name) =>
  (await ask('GET', `activity?actor=${encodeURIComponent(name)}`)).items.map(({ actor }) => actor);

it('a name with spaces around it means whoever goes by it, and only otherwise the name without them', async () => {
  const [spaced] = [await write('bob '), await write('bob')];
  expect([await actorsAs('bob '), await actorsAs('bob'), await actorsAs(' bob')]).toEqual([
    ['bob '],
    ['bob'],
    ['bob'],
  ]);

  const { undone } = await ask('POST', 'undo', { actor: 'bob ' });
  expect(undone.map(({ decision }) => decision)).toEqual([spaced.id]);

  await ask('POST', 'freezes', { actor: 'bob ' });
  expect([(await write('bob ')).outcome, (await write('bob')).outcome]).toEqual(['denied', 'allowed']);
  await ask('POST', 'freezes', { actor: ' bob', agent: ' assistant ' });
  expect((await write('bob')).outcome).toBe('denied');
});

it("a record's history follows a rename, and an erasure continues its versions", async () => {
  const change = (action, input?) => service.propose(office, action, input, { id: 'n' });
  await change('note.create', { text: 'a' });
  await change('note.update', { text: 'b' });
  const files = [{ path: 'contract.yaml', text: contractOf('memo', 'renamed_from: note,') }];
  await ask('POST', 'contracts', { files });
  await change('memo.update', { text: 'c' });
  await change('memo.delete');

  const versions = ({ items }) => items.map(({ version }) => version);
  const first = await ask('GET', 'audit/records/memo/n?limit=4');
  expect(versions(first)).toEqual([5, 4, 3, 2]);
  expect(versions(await ask('GET', `audit/records/memo/n?cursor=${first.next_cursor}`))).toEqual([1]);
  expect(versions(await ask('GET', 'audit/records/note/n'))).toEqual([2, 1]);

  await ask('POST', 'erasures', { entity: 'memo', id: 'n' });
  expect(versions(await ask('GET', 'audit/records/memo/n'))).toEqual([6]);
});
