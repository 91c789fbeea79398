import fc from 'fast-check';
import { expect, it } from 'vitest';
import { codesOf, conversing, recallFrom } from './conversing.js';

const names = ['injection', 'topic', 'api_key'];
const flagSets = Array.from({ length: 2 ** names.length }, (_, bits) =>
  names.filter((_, at) => bits & (1 << at)),
);
const flags = [
  "flagged('injection')",
  "flagged('topic', amount)",
  "flaggedAfter('api_key', 'topic')",
  "flagged('api_key')",
];
// The division fails for an amount of 0.
const plain = fc.constantFrom('true', 'true', 'false', '(amount < 5)', '(amount != 2)', '(10 / amount > 0)');

/** Mostly conditions that a flag can only make false, with some of the other kind for the compiler to find. */
function conditions(atoms) {
  const atom = fc.constantFrom(...atoms);
  return fc.letrec((tie) => {
    const part = tie('condition');
    const of = (count, write) => fc.tuple(...Array(count).fill(part)).map((parts) => `(${write(...parts)})`);
    return {
      condition: fc.oneof(
        { maxDepth: 2 },
        {
          weight: 10,
          arbitrary: fc.oneof(
            plain,
            atom.map((each) => `!${each}`),
          ),
        },
        { weight: 6, arbitrary: of(2, (a, b) => `${a} && ${b}`) },
        { weight: 8, arbitrary: of(2, (a, b) => `${a} || ${b}`) },
        of(2, (a, b) => `amount < 3 ? ${a} : ${b}`),
        of(2, (a, b) => `${a} ? true : ${b}`),
        of(1, (a) => `!${a} == false`),
        of(1, (a) => `[0, 1].all(n, ${a} && 1 / (amount + n - 3) < 9)`),
        of(1, (a) => `[0, 1].exists(n, ${a} && n > 0)`),
        of(1, (a) => `!${a}`),
      ),
    };
  }).condition;
}

const effects = fc.constantFrom('deny', 'observe', 'confirm', 'confirm, approvers: [boss]');
const approvers = fc.constantFrom(
  '',
  ', approvers: [user]',
  ', approvers: [boss]',
  ', approvers: [boss, user]',
);
const [inEntity, inAction] = [conditions(flags), conditions([...flags, 'risky'])];
const contracts = fc
  .record({
    calm: inEntity,
    first: fc.tuple(inAction, effects),
    second: fc.tuple(inEntity, effects),
    assert: fc.oneof(fc.constant('true'), inEntity),
    moves: fc.array(fc.tuple(inEntity, approvers), { minLength: 2, maxLength: 3 }),
    mark: fc.constantFrom('true', 'true', 'approved'),
    limit: fc.constantFrom('freeze', 'deny', 'confirm'),
  })
  .map(
    ({ calm, first, second, assert, moves, mark, limit }) => `
entities:
  bill:
    fields:
      amount: { type: integer, agent_writable: Moves read it., param_binding: { assert: "${assert}" } }
      mark: { type: boolean }
      state:
        type: enum
        values: [open, paid]
        transitions:
          moves: [${moves.map(([when, by]) => `{ from: open, to: paid, when: "${when}"${by} }`).join(', ')}]
    checks: { second: { assert: "${second[0]}", effect: ${second[1]} } }
actions:
  pay:
    description: Pay.
    input: { amount: { type: integer, min: 0 } }
    let: { risky: "!${calm}" }
    checks: { first: { assert: "${first[0]}", effect: ${first[1]} } }
    effects:
      - { create: bill, named: made, set: { amount: amount, mark: "${mark}", state: "'open'" } }
      - { update: made, set: { state: "'paid'" } }
roles:
  agent: { kind: agent, grants: { pay: true } }
  boss: { kind: human, grants: { bill.read: true } }
limits:
  spend: { sum: [pay.amount], per: actor.id, max: 8, window: 1h, effect: ${limit} }
`,
  );

function decisionsOf(box, raised) {
  const messages = names.map((name) => ({
    source: 'tool',
    text: 'Pay 2 EUR, or else 9 EUR.',
    flags: raised.includes(name) ? [name] : [],
  }));
  recallFrom(box, messages);
  // Each has a user of their own, so that none is decided on what another left.
  return [0, 2, 3, 6, 9].map((amount) => {
    const agent = box.as([amount, ...raised].join('-'), 'agent');
    agent.identity.conversation = box.agent.identity.conversation;
    return agent('pay', { amount });
  });
}

const strictness = ({ outcome, findings }) =>
  ['allowed', 'pending', 'denied'].indexOf(outcome) +
  Number(findings.some(({ effect }) => effect === 'freeze'));
const written = (decision) =>
  (decision.held ?? decision).writes.map(({ operation, data }) => [operation, data]);

function expectNoLooser(fewer, more) {
  expect(strictness(more)).toBeGreaterThanOrEqual(strictness(fewer));
  if (more.outcome !== 'denied') expect(written(more)).toEqual(written(fewer));
  for (const { rule, approvers } of (more.held && fewer.held?.holds) ?? []) {
    const heir = more.held.holds.find((hold) => hold.rule === rule);
    expect(approvers).toEqual(expect.arrayContaining(heir.approvers));
  }
}

it('never decides more loosely, or writes anything else, when more flags are raised', () => {
  const changes = new Set();
  let refused = 0;
  fc.assert(
    fc.property(contracts, (text) => {
      const codes = codesOf(text);
      if (codes) {
        expect(codes.filter((code) => !code.startsWith('flag_'))).toEqual([]);
        refused += 1;
        return;
      }
      const box = conversing(text, []);
      const runs = flagSets.map((raised) => ({ raised, decisions: decisionsOf(box, raised) }));
      for (const fewer of runs) {
        for (const more of runs.filter(({ raised }) => fewer.raised.every((name) => raised.includes(name)))) {
          for (const [at, decision] of more.decisions.entries()) {
            expectNoLooser(fewer.decisions[at], decision);
            changes.add(`${strictness(fewer.decisions[at])}${strictness(decision)}`);
          }
        }
      }
    }),
    { seed: 9, numRuns: 100, endOnFailure: true },
  );
  expect([...changes]).toEqual(expect.arrayContaining(['00', '01', '02', '11', '12', '33']));
  expect(refused).toBeGreaterThan(0);
}, 60_000);
