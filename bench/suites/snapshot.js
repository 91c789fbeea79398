import { startCountersign } from '../contenders/countersign.js';
import { withClient } from '../database.js';
import { applyLoad } from '../load.js';
import { measure } from '../measure.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { judgeRatios } from '../targets.js';

/** Old versions pile up for this many times the length of a run before it is timed. */
const ageFactor = 5;

/** A snapshot holds back the whole database, so one server takes turns with and without it. */
export async function run(context) {
  const rig = await startRig(context);
  const server = await startCountersign(rig, 'countersign');
  const contenders = [{ name: 'no snapshot' }, { name: 'open snapshot', holdsSnapshot: true }];
  const loads = [rig.loadOf('allowed', 'snapshot')];
  const runs = await runRounds(context, contenders, loads, ({ holdsSnapshot }, load, seconds) =>
    withClient(rig.database.url, async (client) => {
      await client.query('VACUUM');
      if (holdsSnapshot) await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1');
      await applyLoad({ port: server.port, ...load, seconds: seconds * ageFactor });
      return measure(rig.database, server, { ...load, seconds });
    }),
  );
  const target = { case: 'snapshot', of: 'open snapshot', to: 'no snapshot', atLeast: 0.8 };
  return { runs, targets: judgeRatios(runs, [target]) };
}
