import pg from 'pg';
import { scansOf } from './query-plan.js';

/** The statements that this process sends through any pool while `act` runs. */
async function statementsOf(act) {
  const { query } = pg.Pool.prototype;
  const statements = [];
  pg.Pool.prototype.query = function (config, values, ...rest) {
    statements.push({ text: config.text ?? config, values: values ?? config.values });
    return query.call(this, config, values, ...rest);
  };
  try {
    await act();
  } finally {
    pg.Pool.prototype.query = query;
  }
  return statements;
}

/** Where PostgreSQL spends the reads of the denial log that `act` causes, by EXPLAIN ANALYZE. */
export async function profileDenialReads(database, act) {
  // As in the service's own sessions.
  await database.query('SET jit = off');
  const profile = { 'SQL ms': 0, 'tallies read': 0, 'tallies kept': 0, 'denial rows read': 0 };
  for (const { text, values } of await statementsOf(act)) {
    // The service may tally in the background, and EXPLAIN ANALYZE would repeat that write.
    if (!/\bdenial(?:s|_tallies)\b/.test(text) || /\bINSERT\b/.test(text)) continue;
    const { rows } = await database.query(`EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ${text}`, values);
    const [explained] = rows[0]['QUERY PLAN'];
    profile['SQL ms'] += explained['Planning Time'] + explained['Execution Time'];
    for (const { table, read, kept } of scansOf(explained.Plan)) {
      if (table === 'denials') profile['denial rows read'] += read;
      if (table !== 'denial_tallies') continue;
      profile['tallies read'] += read;
      profile['tallies kept'] += kept;
    }
  }
  return Object.fromEntries(Object.entries(profile).map(([name, value]) => [name, Math.round(value)]));
}
