import { afterAll, expect, it } from 'vitest';
import { startBeside } from '../../../store/tables/application.js';
import { incidentOn, rulesOf } from './incident.js';

const { service, sql, close } = await startBeside(
  `CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL, email text UNIQUE,
     hidden bytea DEFAULT '\\x00', seen timestamptz, twice text GENERATED ALWAYS AS (name || name) STORED, edits int NOT NULL DEFAULT 0);
   CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.edits = OLD.edits + 1; RETURN NEW; END $$;
   CREATE TRIGGER count_edit BEFORE UPDATE ON people FOR EACH ROW EXECUTE FUNCTION count_edit();
   CREATE TABLE invoices (id serial PRIMARY KEY, total numeric NOT NULL);
   CREATE TABLE refunds (id serial PRIMARY KEY, invoice_id int NOT NULL REFERENCES invoices, amount numeric NOT NULL);
   CREATE INDEX ON refunds (invoice_id);
   CREATE TABLE tickets (id serial PRIMARY KEY, title text NOT NULL, staff_note text);
   CREATE TABLE memos (id serial PRIMARY KEY, title text NOT NULL, touched timestamptz DEFAULT now(), closed timestamptz);
   CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched = clock_timestamp(); RETURN NEW; END $$;
   CREATE TRIGGER touch BEFORE UPDATE ON memos FOR EACH ROW EXECUTE FUNCTION touch();
   CREATE TABLE replies (ticket_id int REFERENCES tickets ON DELETE CASCADE)`,
  `
roles:
  agent:
    kind: agent
    grants: { person.read: true, person.update: { fields: [name] }, person.delete: true, invoice.read: true,
      refund.read: true, refund.create: true, refund.delete: true, ticket.read: true, ticket.create: true,
      memo.read: true, memo.create: true, memo.update: { fields: [title] } }
  operator: { kind: human, grants: { agents.undo: true, person.read: true } }
entities:
  person: { table: people, fields: { name: string, edits: { type: integer, optional: true } } }
  invoice: { table: invoices, fields: { total: currency } }
  ticket: { table: tickets, fields: { title: string } }
  memo: { table: memos, fields: { title: string } }
  refund:
    table: refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
limits:
  deletes: { count: [person.delete, refund.delete], per: actor.user_name, max: 20, window: 1h }
`,
);
afterAll(close);

const insert = async (text) => (await sql(`INSERT INTO ${text} RETURNING id::text`))[0].id;
const rowOf = async (id) =>
  (await sql(`SELECT to_jsonb(people) - 'edits' AS row FROM people WHERE id = ${id}`))[0]?.row;

it('restores a row that the log had never seen, with the columns that the contract does not map', async () => {
  const { byAgent, undo } = incidentOn(service);
  const id = await insert(
    `people (name, email, hidden, seen) VALUES ('Ann', 'ann@example.com', '\\xbeef', '2020-01-01 10:00:00.123456Z')`,
  );
  const row = await rowOf(id);
  for (const name of ['Bad', 'Worse']) await byAgent('person.update', { name }, id);
  await byAgent('person.delete', {}, id);
  expect(JSON.stringify(await service.sql('SELECT * FROM changes'))).not.toContain('ann@example.com');
  expect((await undo()).counts).toMatchObject({ undone: 3, conflicts: 0 });
  expect(await rowOf(id)).toEqual(row);
});

it('leaves what the application changed, between the changes of the agent or after them', async () => {
  const { byAgent, undo } = incidentOn(service);
  const [between, after] = [
    await insert("people (name) VALUES ('B')"),
    await insert("people (name) VALUES ('A')"),
  ];
  for (const id of [between, after]) await byAgent('person.update', { name: 'Bad' }, id);
  await sql(`UPDATE people SET name = 'Mended' WHERE id IN (${between}, ${after})`);
  await byAgent('person.update', { name: 'Bad again' }, between);
  expect(rulesOf(await undo())).toEqual(['changed', 'changed']);
  expect([(await rowOf(between)).name, (await rowOf(after)).name]).toEqual(['Mended', 'Mended']);
});

it("keeps a created row in whose other columns the application has written, but not for a trigger's clock", async () => {
  const { byAgent, undo } = incidentOn(service);
  const ids = [];
  for (const entity of ['ticket', 'ticket', 'memo', 'memo'])
    ids.push((await byAgent(`${entity}.create`, { title: 'spam' })).id);
  await sql(`UPDATE tickets SET staff_note = 'Called her' WHERE id = ${ids[0]}`);
  await sql(`UPDATE memos SET closed = now() WHERE id = ${ids[2]}`);
  for (const id of ids.slice(2)) await byAgent('memo.update', { title: 'more' }, id);
  expect(rulesOf(await undo())).toEqual(['changed', 'changed']);
  expect(await sql('DELETE FROM tickets RETURNING staff_note')).toEqual([{ staff_note: 'Called her' }]);
  expect(await sql('SELECT id::text FROM memos')).toEqual([{ id: ids[2] }]);
});

it('sets off no cascade, and foresees what the database refuses', async () => {
  const { byAgent, undo } = incidentOn(service);
  const [answered] = [
    await byAgent('ticket.create', { title: 'one' }),
    await byAgent('ticket.create', { title: 'two' }),
  ];
  await sql(`INSERT INTO replies VALUES (${answered.id})`);
  await byAgent('person.delete', {}, await insert("people (name, email) VALUES ('C', 'c@example.com')"));
  await insert("people (name, email) VALUES ('D', 'c@example.com')");
  expect(rulesOf(await undo())).toEqual(['database', 'database']);
  expect(await sql('SELECT title FROM tickets JOIN replies ON id = ticket_id')).toEqual([{ title: 'one' }]);
  expect(await sql('SELECT title FROM tickets')).toHaveLength(1);
});

it('counts a restored refund once, and a removed one still', async () => {
  const { byAgent, undo, agent } = incidentOn(service);
  const invoice = await insert('invoices (total) VALUES (100)');
  await insert(`refunds (invoice_id, amount) VALUES (${invoice}, 10)`);
  await byAgent('refund.delete', {}, await insert(`refunds (invoice_id, amount) VALUES (${invoice}, 20)`));
  await byAgent('refund.create', { invoice, amount: 30 });
  expect((await undo()).counts.undone).toBe(2);
  const outcome = async (amount) =>
    (await service.propose(agent, 'refund.create', { invoice, amount })).body.outcome;
  expect([await outcome('40.01'), await outcome(40)]).toEqual(['denied', 'allowed']);
});
