import { afterAll, beforeAll, expect, it } from 'vitest';
import { createMigratedDatabase, query } from '../../support/database.js';
import { startTestService } from '../../support/service.js';

const contractWith = ({
  total = 'total: integer',
  state = 'open',
  tag = 'red',
  cap = 'cap: { type: integer, optional: true }',
} = {}) => `
roles:
  clerk: { kind: human, grants: { bill.read: true, contract.publish: true } }
entities:
  bill:
    table: bills
    fields:
      ${total}
      state: { type: enum, values: [${state}, shut] }
      tags: { type: list, items: { type: enum, values: [${tag}] } }
      terms: { type: map, items: { type: object, unknown_members: drop, fields: { ${cap} } } }
`;
let service, clerk;

beforeAll(async () => {
  const { url } = await createMigratedDatabase();
  await query(
    url,
    `CREATE TYPE public.state AS ENUM ('open', 'shut');
     CREATE TABLE public.bills (id text PRIMARY KEY, total int, amount int, state public.state, tags text[], terms json);
     INSERT INTO public.bills VALUES ('b', 5, 900, 'open', '{red}', '{"eu": {"cap": 1}}')`,
  );
  service = await startTestService({ contract: contractWith(), databaseUrl: url });
  clerk = await service.token('cleo', 'clerk', { client_id: 'console' });
});
afterAll(() => service.close());

async function publish(options, rest = {}) {
  const files = [{ path: 'contract.yaml', text: contractWith(options) }];
  return (await service.call(clerk, 'POST', '/v1/contracts', { files, ...rest })).body;
}

const renames = {
  total: 'amount: { type: integer, renamed_from: total }',
  state: '{ value: live, renamed_from: open }',
  tag: '{ value: hot, renamed_from: red }',
  cap: 'most: { type: integer, optional: true, renamed_from: cap }',
};

it.each(Object.entries(renames))(
  'refuses to rename %s while the rows have the old name',
  async (key, text) => {
    expect((await publish({ [key]: text })).diagnostics).toMatchObject([{ code: 'rows_not_renamed' }]);
  },
);

it('follows a rename that the rows have had', async () => {
  await service.sql(`ALTER TYPE public.state RENAME VALUE 'open' TO 'live'`);
  await service.sql(`UPDATE public.bills SET tags = '{hot}', terms = '{"eu": {"most": 1}}'`);
  const total = renames.total.replace('integer', 'integer, column: total');
  expect(await publish({ ...renames, total })).toMatchObject({ changed: true });
  expect((await service.call(clerk, 'GET', '/v1/records/bill/b')).body.data).toEqual({
    amount: 5,
    state: 'live',
    tags: ['hot'],
    terms: { eu: { most: 1 } },
  });
});
