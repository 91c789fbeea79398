/** An application's tables, a contract over them, and the checks on what was written there. */
import pg from 'pg';
import { connectionTo } from '../../support/database.js';
import type { Acknowledged } from '../traffic.js';

export const invoices = [1, 2, 3, 4, 5, 6];
export const applicationName = 'application';

/**
 * `history` gets a numbered row for each change, in the change's own transaction and once it holds its locks.
 * So a writer that waits for the locks it needs has a higher number than every change that it had to see.
 * The application adds its own rows. An agent's come from a check, since a trigger changes how Countersign writes.
 */
export const schema = `
  CREATE TABLE public.history (
    turn bigint GENERATED ALWAYS AS IDENTITY, change text NOT NULL,
    id int, invoice_id int, amount int, memo text, total int);
  CREATE FUNCTION public.witness(int, int, numeric, text) RETURNS boolean LANGUAGE sql AS $$
    INSERT INTO public.history (change, id, invoice_id, amount, memo)
    SELECT 'agent', $1, $2, $3, $4 WHERE current_setting('application_name') <> '${applicationName}';
    SELECT true $$;
  CREATE TABLE public.invoices (id int PRIMARY KEY, total numeric(12,2) NOT NULL);
  CREATE TABLE public.refunds (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    invoice_id int NOT NULL REFERENCES public.invoices,
    amount numeric(12,2) NOT NULL,
    memo text NOT NULL,
    CHECK (public.witness(id, invoice_id, amount, memo)));
  CREATE INDEX ON public.refunds (invoice_id);
  INSERT INTO public.invoices SELECT unnest(ARRAY[${invoices.join()}]), 30;
  INSERT INTO public.history (change, id, total) SELECT 'total', id, total FROM public.invoices;`;

export const idleTrigger = `
  CREATE FUNCTION public.idle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
  CREATE TRIGGER idle BEFORE INSERT OR UPDATE ON public.refunds FOR EACH ROW EXECUTE FUNCTION public.idle();`;

export const contract = `
roles:
  agent:
    kind: agent
    grants:
      invoice.read: true
      refund.read: true
      refund.create: true
      refund.update: { fields: [amount, memo] }
      refund_two: true
  auditor: { kind: human, grants: { audit.read: true } }
entities:
  invoice: { table: public.invoices, fields: { total: currency } }
  refund:
    table: public.refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
      memo: string
actions:
  refund_two:
    input:
      first: { type: reference, entity: invoice }
      second: { type: reference, entity: invoice }
      amount: { type: currency, min: 0.01 }
      memo: string
    effects:
      - { create: refund, set: { invoice: first, amount: amount, memo: memo } }
      - { create: refund, set: { invoice: second, amount: amount, memo: memo } }
`;

/** Names each promise that the database breaks, with an example. `damage` is SQL for this look alone. */
export async function brokenPromises(databaseUrl: string, answers: readonly Acknowledged[], damage = '') {
  const { history, stored, leaves } = await readSnapshot(databaseUrl, damage);
  const broken: Record<string, unknown> = {};

  const totals = new Map<number, number>();
  const refunds = new Map<number, { invoice_id: number; amount: number }>();
  const written: string[] = [];
  const writtenByKey = new Map<string, string[]>();
  for (const row of history) {
    const { change, id, invoice_id: invoice, amount, memo } = row;
    const old = refunds.get(id);
    if (change === 'total') totals.set(id, row.total);
    else if (change === 'delete') refunds.delete(id);
    else refunds.set(id, row);
    if (change !== 'agent') continue;
    const sum = [...refunds.values()].reduce(
      (all, each) => all + (each.invoice_id === invoice ? each.amount : 0),
      0,
    );
    if (amount > (old?.amount ?? 0) && sum > totals.get(invoice))
      broken.total = { row, sum, total: totals.get(invoice) };
    const write = `${old ? 'update' : 'create'} ${id}`;
    written.push(write);
    writtenByKey.set(memo, [...(writtenByKey.get(memo) ?? []), write]);
  }

  // The history is evidence only if it ends in the rows that the table holds.
  const isReplayed = ({ id, invoice_id: invoice, amount }) =>
    refunds.get(id)?.invoice_id === invoice && refunds.get(id).amount === amount;
  if (stored.length !== refunds.size || !stored.every(isReplayed))
    broken.history = stored.find((row) => !isReplayed(row)) ?? 'a row is gone';

  const writesOf = (leaf) =>
    (leaf.outcome === 'allowed' ? leaf.records : []).map((record) => `${record.operation} ${record.id}`);
  const surplus = new Map<string, number>();
  for (const write of written) surplus.set(write, (surplus.get(write) ?? 0) + 1);
  for (const write of leaves.flatMap(writesOf)) surplus.set(write, (surplus.get(write) ?? 0) - 1);
  for (const [write, count] of surplus) if (count !== 0) broken[count > 0 ? 'unlogged' : 'unwritten'] = write;

  const logged = new Map(leaves.map((leaf) => [leaf.decision, leaf]));
  for (const { key, body } of answers) {
    const leaf = logged.get(body.id);
    const isKept =
      leaf?.outcome === body.outcome &&
      writesOf(leaf).sort().join() === (writtenByKey.get(key) ?? []).sort().join();
    if (!isKept) broken.answer = { key, body, leaf };
  }
  return broken;
}

async function readSnapshot(databaseUrl: string, damage: string) {
  const client = new pg.Client(connectionTo(databaseUrl));
  await client.connect();
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL session_replication_role = replica; ${damage}`,
    );
    const history = await client.query('SELECT * FROM public.history ORDER BY turn');
    const log = await client.query('SELECT leaf FROM log_entries WHERE decision IS NOT NULL');
    const refunds = await client.query('SELECT id, invoice_id, amount::int FROM public.refunds');
    return {
      history: history.rows,
      stored: refunds.rows,
      leaves: log.rows.map(({ leaf }) => JSON.parse(leaf)),
    };
  } finally {
    await client.end();
  }
}
