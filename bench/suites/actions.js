import { loadContract } from '../../dist/cli/contract-folder.js';
import { startCountersign } from '../contenders/countersign.js';
import { startRig } from '../rig.js';
import { judgeRatios } from '../targets.js';

const [few, many] = [5, 500];
/** `quote.create` and `payment.create`. */
const grantedAlready = 2;

/** Adds named actions, each with its own check and effect, and grants them to the role under load. */
const withActions = (count) => (contract) => {
  contract.actions = {};
  for (let index = grantedAlready; index < count; index++) {
    const name = `pay_kind_${index}`;
    contract.roles.agent.grants[name] = true;
    contract.actions[name] = {
      description: `Make a payment of kind ${index}.`,
      input: {
        quote: { type: 'reference', entity: 'quote' },
        amount: { type: 'currency', min: 0, precision: 2 },
      },
      checks: { small: { assert: `amount <= ${index}`, message: `At most ${index}.` } },
      effects: [{ create: 'payment', set: { quote: 'quote', amount: 'amount' } }],
    };
  }
};

async function startWith(rig, count) {
  const server = await startCountersign(rig, `${count} actions`, { amend: withActions(count) });
  const { actions, roles } = await loadContract(server.contractFolder);
  const granted = [...actions.keys()].filter((name) =>
    [...roles.values()].some(({ grants }) => grants.has(name)),
  );
  if (granted.length !== count)
    throw new Error(`The contract grants ${granted.length} actions, not ${count}.`);
  return server;
}

export async function run(context) {
  const rig = await startRig(context);
  const [small, large] = [await startWith(rig, few), await startWith(rig, many)];
  const runs = await rig.compare([small, large], [rig.loadOf('allowed', 'actions')]);
  return {
    runs,
    targets: judgeRatios(runs, [{ case: 'actions', of: large.name, to: small.name, atLeast: 0.9 }]),
  };
}
