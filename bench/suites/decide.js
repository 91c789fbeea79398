import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Decimal } from 'decimal.js';
import { cases, claimsOf, probes, quotes, users } from '../cases.js';
import { countersignDecider } from '../contenders/decider.js';
import { cedarDecider } from '../peers/cedar/decider.js';
import { skipNote } from '../peers/install.js';
import { runRounds } from '../rounds.js';
import { judgeRatios } from '../targets.js';

/** The rule of the main comparison, and the whole of the contract that `npm start` serves. */
const rules = [
  { name: 'decide', contract: '../contract', policy: 'payment.cedar' },
  {
    name: 'decide with limits',
    contract: '../../contracts/payments',
    policy: 'payment-with-limits.cedar',
    context: { frozen: false, spent: 0, written: 0 },
    probes: [
      { rule: 'needs no approval', status: 200, user: users[0], input: { quote: 'hot', amount: '1000' } },
      { rule: 'needs approval', status: 202, user: users[0], input: { quote: 'hot', amount: '1000.01' } },
    ],
  },
];

/** A decider's `prepare` builds the request, untimed, and returns a function that says whether it is allowed. */
function prepare(decider, { user, input }, drawn) {
  const quote = quotes.find(({ id }) => id === input.quote);
  return decider.prepare(claimsOf(user), { action: 'payment.create', input }, quote && { ...quote, drawn });
}

function probeRule(decider, ownProbes = []) {
  const totals = new Map();
  for (const probe of [...probes, ...ownProbes]) {
    const { quote, amount } = probe.input;
    const drawn = totals.get(quote) ?? '0';
    const isAllowed = prepare(decider, probe, drawn)();
    if (isAllowed !== (probe.status === 200)) throw new Error(`${decider.name} is wrong on: ${probe.rule}.`);
    if (isAllowed) totals.set(quote, new Decimal(drawn).plus(amount).toFixed());
  }
}

async function time(decider, { payments, status }, seconds) {
  // Lets a signal in.
  await nextTurn();
  const questions = payments.map((payment) => prepare(decider, payment, '1234.5'));
  const [startMs, cpuBefore] = [performance.now(), process.cpuUsage()];
  let decided = 0;
  while (performance.now() - startMs < seconds * 1000) {
    for (const isAllowed of questions)
      if (isAllowed() !== (status === 200)) throw new Error('A verdict is wrong.');
    decided += questions.length;
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  return {
    requestsPerSecond: (decided / (performance.now() - startMs)) * 1000,
    cpuMsPerRequest: (user + system) / 1000 / decided,
  };
}

export async function run(context) {
  const [runs, targets, notes] = [[], [], new Set()];
  for (const rule of rules) {
    const cedar = await cedarDecider(context.versions, rule).catch(
      (error) => void notes.add(skipNote('Cedar', error)),
    );
    const deciders = [
      ...(cedar ? [cedar] : []),
      await countersignDecider(join(import.meta.dirname, rule.contract)),
    ];
    for (const decider of deciders) probeRule(decider, rule.probes);
    const loads = ['allowed', 'denied'].map((name) => ({ ...cases[name], name: `${rule.name}, ${name}` }));
    runs.push(...(await runRounds(context, deciders, loads, time)));
    targets.push(...loads.map(({ name }) => ({ case: name, of: 'decide()', to: 'cedar-wasm', atLeast: 3 })));
  }
  return { runs, notes: [...notes], targets: judgeRatios(runs, targets) };
}
