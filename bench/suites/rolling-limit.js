import { limitProbes } from '../cases.js';
import { startCountersign } from '../contenders/countersign.js';
import { startRig } from '../rig.js';
import { judgeRatios } from '../targets.js';

/** Only the probe reaches this limit. */
function addLimit(contract) {
  contract.limits = {
    daily_spend: { sum: ['payment.amount'], per: 'actor.user_name', max: 999_999_999, window: '24h' },
  };
}

export async function run(context) {
  const rig = await startRig(context);
  const servers = [
    await startCountersign(rig, 'no limit'),
    await startCountersign(rig, '24-hour sum', { amend: addLimit, probes: limitProbes }),
  ];
  const runs = await rig.compare(servers, [rig.loadOf('allowed', 'rolling-limit')]);
  const target = { case: 'rolling-limit', of: servers[1].name, to: servers[0].name, atLeast: 0.85 };
  return { runs, targets: judgeRatios(runs, [target]) };
}
