import { describe, expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.js';

/** The list holds `seen`, which a scoped reader may read, and `hidden`, which it may not. */
function payer(action, { read = 'entry.read: record.open', kind = 'agent', payment = 'fields: {}' } = {}) {
  const world = sandbox(`
roles:
  payer: { kind: ${kind}, grants: { pay: true, ${read} } }
  office: { kind: service, grants: { entry.create: true } }
entities:
  entry: { fields: { open: boolean, level: integer } }
  payment: { ${payment} }
actions:
  pay: { input: { to: string }, ${action.includes('effects:') ? action : `${action}, effects: [{ create: payment }]`} }
`);
  for (const id of ['seen', 'hidden'])
    world.as('root', 'office')('entry.create', { open: id === 'seen', level: 5 }, { id });
  return (to) => world.as('alice', 'payer')('pay', { to });
}

const check = (assert, more = '') => `checks: { rule: { assert: "${assert}", ${more} } }`;
const outcomes = (pay) => ['seen', 'hidden', 'missing'].map((to) => pay(to).outcome);
const answer = ({ outcome, findings }) => [
  outcome,
  findings.map((finding) => ({ ...finding, value: undefined })),
];

const denyLists = [
  check('!(to in records.entry)'),
  check('!has(records.entry[to])'),
  check('records.entry[to] == null'),
  check('to in records.entry ? false : true'),
  check('size([to].filter(each, each in records.entry)) == 0'),
  `let: { listed: to in records.entry, clear: '!listed' }, ${check('clear')}`,
  `let: { risk: 'to in records.entry ? 9 : 1' }, ${check('risk < 5')}`,
  check("!(to in records.entry) && (to == 'missing' || to == 'hidden' || !flagged('injection'))"),
];

describe.each([
  ['a scoped read', {}],
  ['no read grant', { read: '' }],
  ['a service', { read: '', kind: 'service' }],
])('with %s', (_, options) => {
  test.each(denyLists)('a deny-list stops every listed account: %s', (action) => {
    expect(outcomes(payer(action, options))).toEqual(['denied', 'denied', 'allowed']);
  });
});

test.each([
  ['an assert', `fields: { to: { type: string, param_binding: { assert: '!(value in records.entry)' } } }`],
  [
    'a bound field',
    `fields: { to: string, listed: { type: boolean, param_binding: { bind: to in records.entry } } }, ${check('!listed')}`,
  ],
])('so does a deny-list in %s', (_, payment) => {
  expect(outcomes(payer('effects: [{ create: payment, set: { to: to } }]', { payment }))).toEqual([
    'denied',
    'denied',
    'allowed',
  ]);
});

test('an effect neither runs nor is skipped for lack of sight', () => {
  const pay = payer(`effects: [{ create: payment, when: '!(to in records.entry)' }]`);
  expect(['seen', 'hidden', 'missing'].map((to) => [pay(to).outcome, pay(to).writes.length])).toEqual([
    ['allowed', 0],
    ['denied', 0],
    ['allowed', 1],
  ]);
});

test('a watch list holds a hidden account for a person, as it does a visible one', () => {
  expect(outcomes(payer(check('!(to in records.entry)', 'effect: confirm')))).toEqual([
    'pending',
    'pending',
    'allowed',
  ]);
});

test('the fields of a hidden record sway no verdict', () => {
  const byLevel = (level) =>
    outcomes(payer(check(`!(to in records.entry) || records.entry[to].level < ${level}`)));
  expect([byLevel(5), byLevel(6)]).toEqual([
    ['denied', 'denied', 'allowed'],
    ['allowed', 'denied', 'allowed'],
  ]);
});

test.each([
  check('to in records.entry'),
  check('records.entry[to].level > 1'),
  check('to in records.entry && records.entry[to].level > 1', 'effect: confirm'),
  `let: { known: to in records.entry }, ${check('known', 'effect: confirm')}`,
  `effects: [{ update: 'records.entry[to]', set: { level: 1 } }]`,
])('an allow-list or a chosen key answers for a hidden record as for a missing one: %s', (action) => {
  const pay = payer(action);
  expect(pay('seen').outcome).toBe('allowed');
  expect(pay('hidden').outcome).not.toBe('allowed');
  expect(answer(pay('hidden'))).toEqual(answer(pay('missing')));
});

test('an id that could not be created anyway is not said to be taken', () => {
  const create = `effects: [{ create: entry, id: to, set: { open: true, level: 1 } }`;
  const pay = payer(`${create}, { create: payment }]`, { payment: `fields: {}, ${check('false')}` });
  expect(answer(pay('hidden'))).toEqual(answer(pay('missing')));
  expect(payer(`${create}]`)('hidden').found).toEqual(['check duplicate_id id']);
});

test('an effect does not confirm a guess at an immutable field of a hidden record', () => {
  const world = sandbox(`
roles:
  bot: { kind: agent, grants: { enrol: true } }
  office: { kind: service, grants: { card.create: true } }
entities:
  card: { fields: { code: { type: string, optional: true, param_binding: { immutable_after_set: true } } } }
actions:
  enrol: { input: { code: string }, effects: [{ update: 'records.card[actor.user_name]', set: { code: code } }] }
`);
  world.as('root', 'office')('card.create', {}, { id: 'alice' });
  const enrol = (code) => world.as('alice', 'bot')('enrol', { code });
  expect(enrol('1234').outcome).toBe('allowed');
  expect(answer(enrol('1234'))).toEqual(answer(enrol('9999')));
});
