import { createTables, startBaseline } from '../contenders/baseline.js';
import { startCountersign } from '../contenders/countersign.js';
import { startRig } from '../rig.js';
import { judgeRatios } from '../targets.js';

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

export async function run(context) {
  const rig = await startRig(context);
  const baseline = await startBaseline(rig, 'baseline', { tables: await createLinkedTables(rig) });
  const tables = await createLinkedTables(rig);
  const countersign = await startCountersign(rig, 'countersign', { tables, amend: inTablesOf(tables) });
  const runs = await rig.compare([baseline, countersign], [rig.loadOf('allowed', 'tables')]);
  const target = { case: 'tables', of: countersign.name, to: baseline.name, atLeast: 1.5 };
  return { runs, targets: judgeRatios(runs, [target]) };
}
