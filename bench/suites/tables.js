import { users } from '../cases.js';
import { createTables, startBaseline } from '../contenders/baseline.js';
import { startCountersign } from '../contenders/countersign.js';
import { startRig } from '../rig.js';
import { judgeRatios } from '../targets.js';

/** More than one run pays on, so a quote gains about one payment in each run. */
const spreadQuoteCount = 20_000;

/** Each contender gets a copy of the baseline's tables, with the foreign key and indexes that Countersign asks for. */
async function createLinkedTables(rig) {
  const schema = await createTables(rig);
  await rig.database.query(`
    ALTER TABLE ${schema}.payments ALTER id SET DEFAULT gen_random_uuid(),
      ADD FOREIGN KEY (quote) REFERENCES ${schema}.quotes;
    CREATE INDEX ON ${schema}.payments (quote);
    CREATE INDEX ON ${schema}.payments (recipient);
    CREATE INDEX ON ${schema}.quotes (customer)`);
  return schema;
}

const inTablesOf = (schema) => (contract) => {
  delete contract.roles.seeder;
  contract.entities.quote.table = `${schema}.quotes`;
  contract.entities.payment.table = `${schema}.payments`;
};

const spreadQuotes = Array.from({ length: spreadQuoteCount }, (_, index) => ({
  id: `spread-${index}`,
  customer: users[index % users.length],
}));

/** Each has one payment that the application made. */
async function addSpreadQuotes({ database }, schema) {
  await database.query(
    `WITH added AS (
       INSERT INTO ${schema}.quotes (id, customer, cap, drawn)
       SELECT id, customer, 1000000, 10 FROM json_populate_recordset(NULL::${schema}.quotes, $1) RETURNING *)
     INSERT INTO ${schema}.payments (recipient, quote, amount) SELECT customer, id, drawn FROM added`,
    [JSON.stringify(spreadQuotes)],
  );
  await database.query(`ANALYZE ${schema}.quotes, ${schema}.payments`);
}

/** Countersign adds up a quote's payments for each proposal, so the cases differ in how many a quote has. */
const shapes = {
  tables: { loadOf: (rig, name) => rig.loadOf('allowed', name) },
  'tables-few-rows': {
    fill: addSpreadQuotes,
    loadOf: (rig, name) => ({
      ...rig.loadOf('allowed', name),
      requests: spreadQuotes.map(({ id, customer: user }) =>
        rig.requestFor({ user, input: { recipient: user, quote: id, amount: '12.25' } }),
      ),
    }),
  },
};

async function compare(rig, name) {
  const { fill, loadOf } = shapes[name];
  const [theirs, ours] = [await createLinkedTables(rig), await createLinkedTables(rig)];
  for (const schema of [theirs, ours]) await fill?.(rig, schema);
  const baseline = await startBaseline(rig, 'baseline', { tables: theirs });
  const countersign = await startCountersign(rig, 'countersign', { tables: ours, amend: inTablesOf(ours) });
  return rig.compare([baseline, countersign], [loadOf(rig, name)]);
}

export async function run(context) {
  const rig = await startRig(context);
  const names = context.options.cases.filter((name) => name in shapes);
  const runs = [];
  for (const name of names) runs.push(...(await compare(rig, name)));
  const targets = names.map((name) => ({ case: name, of: 'countersign', to: 'baseline', atLeast: 1.5 }));
  return { runs, targets: judgeRatios(runs, targets) };
}
