import { expect, test } from 'vitest';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../../src/core/compile.js';
import { compile, sandbox } from '../../../support/sandbox.js';

const sameDepartment = '{ roles: manager, when: approver.department == actor.department }';
const contractWith = (approvers, more = '') => `
actor: { claims: { department: { type: string, optional: false } } }
roles:
  agent: { kind: agent, grants: { spend: true, budget.read: true } }
  admin: { kind: service, grants: { budget.*: true } }
  manager: { kind: human }
  director: { kind: human }
entities:
  budget: { fields: { department: string } }
  expense: { fields: { budget: { type: reference, entity: budget } }${more} }
actions:
  spend:
    input: { budgets: { type: list, items: { type: reference, entity: budget } } }
    checks: { ask: { assert: size(budgets) > 1, effect: confirm, approvers: ${approvers} } }
    effects: [{ create: expense, for_each: budgets, set: { budget: item } }]`;

function office(text) {
  const world = sandbox(text);
  const seed = (id, department) =>
    world.store.seed([{ entity: 'budget', id, version: 1, data: { department } }]);
  for (const id of ['sales', 'legal']) seed(id, id);
  const agent = world.as('ann', 'agent');
  agent.identity.claims = { department: 'sales' };
  const review = (name, department, { decision: id }, { verdict = 'approve', ...token } = {}) => {
    const person = {
      subject: name,
      userName: name,
      humanClient: true,
      roles: ['manager'],
      claims: { department },
    };
    const result = world.store.run({
      kind: 'review',
      identity: { ...agent.identity, ...person, ...token },
      id,
      verdict,
    });
    return result && [result.outcome, ...result.findings.map(({ rule }) => rule)].join(' ');
  };
  return { world, seed, review, spend: (...budgets) => agent('spend', { budgets }) };
}

test('only a manager of the same department may approve or reject', () => {
  const { spend, review } = office(contractWith(sameDepartment));
  const held = spend('sales');
  expect([
    review('lee', 'legal', held),
    review('lee', 'legal', held, { verdict: 'reject' }),
    review('sam', 'sales', held, { roles: ['director'] }),
    review('ann', 'sales', held),
    review('sam', 'sales', held),
  ]).toEqual(['denied grant', 'denied grant', 'denied grant', 'denied grant', 'allowed']);
});

test('two people are two subjects with two names', () => {
  const { spend, review } = office(contractWith('{ roles: manager, count: 2 }'));
  const held = spend('sales');
  expect([
    review('sam', 'sales', held),
    review('sam', 'sales', held),
    review('sam', 'sales', held, { subject: 'other' }),
    review('sam', 'sales', held, { userName: 'other' }),
    review('sue', 'sales', held),
  ]).toEqual(['pending ask', undefined, undefined, undefined, 'allowed']);
});

const ofBudget = '{ roles: manager, when: approver.department == budget.department }';
test.each([
  ['a check', `, checks: { own: { assert: 'false', effect: confirm, approvers: ${ofBudget} } }`, ''],
  [
    'a limit',
    '',
    `\nlimits: { own: { count: expense.create, max: 0, window: 1h, effect: confirm, approvers: ${ofBudget} } }`,
  ],
])('under %s, records of two departments need a manager of each', (_, check, limit) => {
  const { spend, review } = office(contractWith('director', check) + limit);
  const held = spend('sales', 'legal', 'sales');
  expect([review('sam', 'sales', held), review('sue', 'sales', held), review('lee', 'legal', held)]).toEqual([
    'pending own',
    undefined,
    'allowed',
  ]);
});

test('an approval is stale once the record belongs to another department', () => {
  const when = `{ roles: manager, when: 'approver.department in budgets.map(each, each.department)' }`;
  const { spend, review, seed } = office(contractWith(when));
  const held = spend('sales');
  seed('sales', 'legal');
  expect(review('sam', 'sales', held)).toBe('denied stale');
});

test.each([sameDepartment, '{ roles: manager, count: 2 }'])(
  'a publish of %s binds what is held already',
  (approvers) => {
    const { world, spend, review } = office(contractWith('manager'));
    const held = spend('sales');
    world.store.contract = compile(contractWith(approvers));
    expect(review('lee', 'legal', held)).toBe('denied stale');
  },
);

test('once its condition has changed, a proposal is held afresh when it is made again', () => {
  const { world, spend, review } = office(contractWith(sameDepartment));
  const held = spend('sales');
  world.store.contract = compile(contractWith(sameDepartment.replace('==', '!=')));
  expect([review('sam', 'sales', held), review('lee', 'legal', held)]).toEqual([
    'denied grant',
    'denied grant',
  ]);
  expect([spend('sales').decision, review('lee', 'legal', held)]).toEqual([held.decision, 'allowed']);
});

test.each([
  ['{ count: 2 }', 'missing_key'],
  ['{ roles: user, count: 2 }', 'invalid_number'],
  ['{ roles: manager, count: 0 }', 'invalid_number'],
  [`{ roles: manager, when: "actor.department == 'x'" }`, 'invalid_approvers'],
  [
    `{ roles: manager, when: 'budgets.all(each, each.department == approver.department)' }`,
    'invalid_approvers',
  ],
  [`{ roles: manager, when: 'approver.id == string(now)' }`, 'unknown_name'],
])('%s is refused', (approvers, code) => {
  const { diagnostics } = compileContract([{ path: 'c.yaml', text: contractWith(approvers) }]);
  expect(diagnostics.map((each) => each.code)).toEqual([code]);
});

test.each([sameDepartment, '{ roles: manager, count: 2 }'])(
  '%s is narrower than the role alone',
  (approvers) => {
    const [wide, narrow] = ['manager', approvers].map((each) => compile(contractWith(each)));
    expect([wideningsOf(wide, narrow).length, wideningsOf(narrow, wide).length]).toEqual([0, 1]);
  },
);

test.each([
  ['refunded', 'moved'],
  ['moved', 'refunded'],
])('a move for two managers beside one for a single manager needs two: %s, then %s', (first, second) => {
  const { world, spend, review } = office(`
roles:
  agent: { kind: agent, grants: { spend: true, stay.read: true } }
  manager: { kind: human }
entities:
  budget: { fields: { department: string } }
  stay:
    fields:
      status:
        type: enum
        values: [booked, moved, refunded]
        transitions:
          moves:
            - { from: booked, to: moved, approvers: manager }
            - { from: booked, to: refunded, approvers: { roles: manager, count: 2 } }
actions:
  spend:
    input: { budgets: { type: list, items: { type: reference, entity: stay } } }
    effects:
      - { update: 'budgets[0]', set: { status: ${first} } }
      - { update: 'budgets[1]', set: { status: ${second} } }`);
  world.store.seed(['a', 'b'].map((id) => ({ entity: 'stay', id, version: 1, data: { status: 'booked' } })));
  const held = spend('a', 'b');
  expect([review('sam', 'sales', held), review('sue', 'sales', held)]).toEqual([
    'pending transition',
    'allowed',
  ]);
});
