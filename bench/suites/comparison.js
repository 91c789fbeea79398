import { cases } from '../cases.js';
import { startBaseline } from '../contenders/baseline.js';
import { startCountersign } from '../contenders/countersign.js';
import { startCerbos } from '../peers/cerbos/start.js';
import { skipNote } from '../peers/install.js';
import { startOpa } from '../peers/opa/start.js';
import { startRig } from '../rig.js';
import { judgeRatios } from '../targets.js';

const peers = { opa: startOpa, cerbos: startCerbos };

const targets = [
  { case: 'allowed', to: 'baseline', atLeast: 3 },
  { case: 'allowed', to: 'tuned', atLeast: 1 },
  { case: 'allowed', to: 'opa', atLeast: 3.5 },
  { case: 'allowed', to: 'cerbos', atLeast: 5 },
  { case: 'hot-quote', to: 'baseline', atLeast: 4 },
  { case: 'denied', to: 'baseline', atLeast: 2 },
  { case: 'one-connection', to: 'baseline', figure: 'p50Ms', atMost: 1.25 },
].map((target) => ({ ...target, of: 'countersign' }));

export async function run(context) {
  const { options } = context;
  const rig = await startRig(context);
  const servers = [
    await startBaseline(rig, 'baseline'),
    await startBaseline(rig, 'tuned', { tuned: true }),
    await startCountersign(rig, 'countersign'),
  ];
  const notes = [];
  for (const name of Object.keys(peers).filter((each) => options.peers.includes(each))) {
    try {
      servers.push(await startBaseline(rig, name, { peer: await peers[name](rig) }));
    } catch (error) {
      notes.push(skipNote(name, error));
    }
  }
  const names = options.cases.filter((name) => name in cases);
  const runs = await rig.compare(
    servers,
    names.map((name) => rig.loadOf(name)),
  );
  return {
    runs,
    notes,
    targets: judgeRatios(
      runs,
      targets.filter((target) => names.includes(target.case)),
    ),
  };
}
