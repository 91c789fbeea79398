import { startCountersign } from '../contenders/countersign.js';
import { measure } from '../measure.js';
import { paths } from '../paths.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { judgeRatios } from '../targets.js';

export async function run(context) {
  const rig = await startRig(context);
  const simple = await startCountersign(rig, 'simple');
  const names = context.options.cases.filter((name) => name in paths);
  const contenders = [simple];
  for (const name of names) contenders.push({ ...(await paths[name].start(rig, simple)), name });

  // A tool call that is denied has the status 200 too, but the count of payments then falls short.
  const runs = await runRounds(context, contenders, [rig.loadOf('allowed', 'paths')], (path, load, seconds) =>
    measure(rig.database, path, { ...load, nextRequest: path.nextRequest, open: path.open, seconds }),
  );
  const targets = names.map((of) => ({ case: 'paths', of, to: simple.name, atLeast: paths[of].atLeast }));
  return { runs, targets: judgeRatios(runs, targets) };
}
