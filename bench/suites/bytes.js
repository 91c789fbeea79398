// How much the database grows for each allowed decision, table by table.
import { startCountersign } from '../contenders/countersign.js';
import { measure } from '../measure.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { judgeFigure } from '../targets.js';

/** The first decisions also make each caller's and each quote's own rows, so they are not counted. */
const [firstDecisions, countedDecisions] = [3000, 20_000];
const keptTable = 'kept_requests';

async function sizesOf({ database }, { schema }) {
  const { rows } = await database.query(
    `SELECT relname AS name, pg_table_size(oid)::float8 AS rows, pg_indexes_size(oid)::float8 AS indexes
     FROM pg_class WHERE relkind = 'r' AND relnamespace = $1::regnamespace`,
    [schema],
  );
  return new Map(rows.map(({ name, ...sizes }) => [name, sizes]));
}

export async function run(context) {
  const rig = await startRig(context);
  const server = await startCountersign(rig, 'countersign');
  const decide = (count) => measure(rig.database, server, { ...rig.loadOf('allowed'), count });
  await decide(firstDecisions);
  const before = await sizesOf(rig, server);
  await decide(countedDecisions);

  const tables = [...(await sizesOf(rig, server))]
    .map(([name, after]) => {
      const [rows, indexes] = ['rows', 'indexes'].map(
        (part) => (after[part] - (before.get(name)?.[part] ?? 0)) / countedDecisions,
      );
      return { name, rows, indexes, all: rows + indexes };
    })
    .filter(({ all }) => all !== 0)
    .sort((a, b) => b.all - a.all);
  const kept = tables.find(({ name }) => name === keptTable);
  if (!kept) throw new Error(`The table ${keptTable} did not grow.`);
  const rest = tables.filter((table) => table !== kept).reduce((sum, { all }) => sum + all, 0);

  return {
    targets: [judgeFigure('bytes: an allowed decision, its kept request aside', rest, { atMost: 1100 })],
    notes: [
      `Bytes for each of ${figure(countedDecisions)} allowed decisions: ${figure(rest)}, and ${figure(kept.all)} for its kept request.`,
      ...tables.map(
        ({ name, rows, indexes }) => `- ${name}: ${figure(rows)} in rows, ${figure(indexes)} in indexes`,
      ),
      '',
    ],
    details: { bytes: tables },
  };
}
