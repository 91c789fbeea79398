import { expect, onTestFinished, test } from 'vitest';
import { createMigratedDatabase, query } from '../../support/database.js';
import { startTestService } from '../../support/service.js';
import { tablesHolding } from './everything.js';

const contract = `
roles:
  office: { kind: service, grants: { person.update: true, person.read: true, team.read: true, memo.create: true } }
  operator: { kind: human, grants: { audit.erase: true } }
entities:
  person: { table: public.people, fields: { email: string } }
  memo:
    fields: { text: string }
    checks: { reachable: { assert: 'records.person["1"].email != ""' } }
  team: { table: public.teams, fields: { name: string } }
`;

test("an application's row is deleted, unless its database would refuse that or spread it", async () => {
  const { url } = await createMigratedDatabase();
  await query(
    url,
    `CREATE TABLE public.people (id int PRIMARY KEY, email text NOT NULL, phone text);
     CREATE TABLE public.invoices (person int REFERENCES public.people);
     CREATE TABLE public.teams (id int PRIMARY KEY, name text NOT NULL);
     CREATE TABLE public.members (team int REFERENCES public.teams ON DELETE CASCADE);
     INSERT INTO public.people VALUES (1, 'old@one.example', 'one.example phone'), (2, 'old@two.example', NULL);
     INSERT INTO public.invoices VALUES (2);
     INSERT INTO public.teams VALUES (1, 'Reds'); INSERT INTO public.members VALUES (1)`,
  );
  const service = await startTestService({ contract, databaseUrl: url });
  onTestFinished(() => service.close());
  const office = await service.token('office', 'office');
  const operator = await service.token('olga', 'operator', { azp: 'console' });
  const erase = async (body) => (await service.call(operator, 'POST', '/v1/erasures', body)).body;
  await service.propose(office, 'person.update', { email: 'new@one.example' }, { id: '1' });
  await service.propose(office, 'person.update', { email: 'new@two.example' }, { id: '2' });

  // Its kept request holds the row that the check read.
  expect((await service.propose(office, 'memo.create', { text: 'hello' })).body.outcome).toBe('allowed');

  for (const dry_run of [true, false])
    expect(await erase({ entity: 'person', id: '1', dry_run })).toMatchObject({
      erased: { records: 1, versions: 1, requests: 2 },
    });
  expect(await tablesHolding(url, /one\.example|person\/1/)).toEqual([]);

  expect((await erase({ entity: 'person', id: '2' })).findings[0].message).toContain('foreign key');
  expect(await tablesHolding(url, /two\.example/)).toEqual(['kept_requests', 'past_changes', 'people']);
  expect(await erase({ entity: 'person', id: '2', keep_row: true })).toMatchObject({
    erased: { records: 0, versions: 1 },
  });
  expect(await tablesHolding(url, /two\.example/)).toEqual(['people']);

  expect((await erase({ entity: 'team', id: '1' })).findings[0].message).toContain('would change other rows');
  expect(await query(url, 'TABLE public.members')).toHaveLength(1);
});
