import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { meterKey } from '../../../../src/core/decision/state/meter.js';
import { compile } from '../../../support/sandbox.js';
import { largest, publishable } from './ledger.js';

const dayMs = 86_400_000;

function contractOf({
  role = 'agent',
  actions = ['send', 'wire'],
  input = 'amount',
  to = 'payee',
  entity = 'transfer',
  claim = 'team',
  limits = {},
}) {
  const action = {
    input: { [input]: { type: 'integer', min: 0 }, [to]: 'string' },
    effects: [{ create: entity, set: { amount: input, payee: to } }],
  };
  const terms = { per: 'actor.user_name', max: 500, window: '30d' };
  return JSON.stringify({
    actor: { claims: { [claim]: { type: 'string', claim: 'department', optional: true } } },
    roles: {
      [role]: { kind: 'agent', grants: Object.fromEntries(actions.map((name) => [name, true])) },
      other: { kind: 'agent', grants: {} },
    },
    entities: { [entity]: { fields: { amount: { type: 'integer', min: 0 }, payee: 'string' } } },
    actions: Object.fromEntries(actions.map((name) => [name, action])),
    limits: Object.fromEntries(Object.entries(limits).map(([name, limit]) => [name, { ...terms, ...limit }])),
  });
}

function start(version) {
  const world = publishable(contractOf(version));
  const propose = (amount, { user = 'alice', action, payee = 'bob', dry_run = false } = {}) => {
    const { role = 'agent', actions = ['send'], input = 'amount', to = 'payee' } = version;
    const body = { [input]: amount, [to]: payee };
    return world.as(user, role)(action ?? actions[0], body, { dry_run }).outcome === 'allowed';
  };
  return {
    store: world.store,
    spend: (amount, how = {}) => expect(propose(amount, how)).toBe(true),
    left: (how = {}) => largest((amount) => propose(amount, { ...how, dry_run: true })),
    publish: (...versions) => versions.flatMap((next) => world.publish(contractOf((version = next)))),
  };
}

const both = { sum: ['send.amount', 'wire.amount'] };
const first = { limits: { monthly: both } };
const onSend = { sum: 'send.amount' };
const onPay = { actions: ['pay'], input: 'sum' };

test.each([
  ['a source is dropped', [{ limits: { monthly: onSend } }]],
  ['an action is removed', [{ actions: ['send'], limits: { monthly: onSend } }]],
  ['the default roles are spelt out', [{ limits: { monthly: { ...both, roles: ['agent', 'other'] } } }]],
  ['the roles narrow and widen', [{ limits: { monthly: { ...both, roles: ['agent'] } } }, first]],
  ['the role is renamed', [{ role: 'bot', limits: { monthly: { ...both, roles: ['bot'] } } }]],
  ['it moves to the entity', [{ limits: { monthly: { sum: 'transfer.amount' } } }]],
  ['it moves there and back', [{ limits: { monthly: { sum: 'transfer.amount' } } }, first]],
  ['it is renamed', [{ limits: { budget: both } }]],
  ['everything is renamed at once', [{ ...onPay, role: 'bot', limits: { budget: { sum: 'pay.sum' } } }]],
  ['it is removed and put back', [{}, first]],
  [
    'it is removed, and comes back under other names',
    [{}, onPay, { ...onPay, limits: { budget: { sum: 'pay.sum' } } }],
  ],
  [
    'its successor is added before it goes',
    [{ limits: { monthly: both, budget: onSend } }, { actions: ['send'], limits: { budget: onSend } }],
  ],
  ['its window shrinks and grows', [{ limits: { monthly: { ...onSend, window: '1s' } } }, first]],
  [
    'a limit that shared its meters stays as it was',
    [
      { limits: { monthly: both, twin: both } },
      { limits: { monthly: { sum: 'transfer.amount' }, twin: both } },
    ],
  ],
])('a window keeps what it holds, once, when %s', (_, versions) => {
  const world = start(first);
  world.spend(100);
  world.spend(200, { action: 'wire' });
  for (const version of versions) {
    world.store.nowMs += dayMs;
    expect(world.publish(version)).toEqual([]);
  }
  expect([world.left(), world.left({ user: 'carol' })]).toEqual([200, 500]);
  world.spend(50);
  expect(world.left()).toBe(150);
  world.store.nowMs += (30 - versions.length) * dayMs;
  expect(world.left()).toBe(450);
});

test('two limits that become one add up, unless they counted the same writes', () => {
  const lefts = [{ sum: 'wire.amount' }, { sum: 'transfer.amount' }].map((second) => {
    const world = start({ limits: { a: onSend, b: second } });
    world.spend(100);
    world.spend(200, { action: 'wire' });
    expect(world.publish({ limits: { merged: both } })).toEqual([]);
    return world.left();
  });
  expect(lefts).toEqual([200, 200]);
});

test('a new limit on something else, or for other roles, starts empty', () => {
  const world = start({ limits: { monthly: { ...onSend, roles: ['agent'] } } });
  world.spend(300);
  const limits = {
    monthly: { ...onSend, roles: ['agent'] },
    wires: { sum: 'wire.amount' },
    others: { ...onSend, roles: ['other'], max: 1 },
  };
  expect(world.publish({ limits })).toEqual([]);
  expect([world.left(), world.left({ action: 'wire' })]).toEqual([200, 500]);
});

const perPayee = (per, version = {}, sum = 'send.amount') => ({
  ...version,
  limits: { backing: { sum, max: 9000 }, monthly: { sum, per } },
});

test.each([
  ['input.payee', perPayee(['input.payee', 'actor.user_name'])],
  ['record.payee', perPayee(['actor.user_name', 'record.payee'], {}, 'transfer.amount')],
  ['a renamed input that sorts first', perPayee(['actor.user_name', 'account'], { to: 'account' })],
])('a key that is spelt with %s finds the same windows', (_, version) => {
  const world = start(perPayee(['actor.user_name', 'payee']));
  world.spend(300);
  expect(world.publish(version)).toEqual([]);
  expect([world.left(), world.left({ payee: 'dora' })]).toEqual([200, 500]);
});

test('a key follows a claim that is renamed', () => {
  const by = (claim) => ({
    claim,
    limits: { monthly: { ...onSend, per: `has(actor.${claim}) ? actor.${claim} : ''` } },
  });
  const world = start(by('team'));
  world.spend(300);
  expect([world.publish(by('unit')), world.left()]).toEqual([[], 200]);
});

const byId = { ...both, per: 'actor.id' };

test.each([
  ['its key changes', 'monthly', [{ limits: { monthly: byId } }]],
  ['its key is dropped', 'monthly', [{ limits: { monthly: { ...both, per: undefined } } }]],
  ['it counts in place of summing', 'monthly', [{ limits: { monthly: { count: 'send' } } }]],
  ['it is renamed with another key', 'budget', [{ limits: { budget: byId } }]],
  ['it comes back with another key', 'budget', [{}, { limits: { budget: byId } }]],
  [
    'nothing of it is recognised',
    'budget',
    [{ ...onPay, entity: 'payment', limits: { budget: { sum: 'pay.sum' } } }],
  ],
])('a limit would restart when %s, and that widens', (_, name, versions) => {
  expect(start(first).publish(...versions)).toEqual([name]);
  expect(wideningsOf(compile(contractOf(first)), compile(contractOf(versions.at(-1))))).toContainEqual({
    subject: name,
    verdict: 'widens',
    message: expect.stringContaining('starts afresh'),
  });
});

test('a limit with another key can take over beside the old one, once it has seen a whole window', () => {
  const restarts = [29, 30].map((days) => {
    const world = start(first);
    expect(world.publish({ limits: { monthly: both, budget: byId } })).toEqual([]);
    world.store.nowMs += days * dayMs;
    return world.publish({ limits: { budget: byId } });
  });
  expect(restarts).toEqual([['budget'], []]);
});

const onWire = { sum: 'wire.amount' };
const wireById = { ...onWire, per: 'actor.id' };

test.each([
  ['one source moves to it', [first, { limits: { monthly: onSend, wires: wireById } }], ['wires']],
  [
    'one source is dropped, and later comes back in it',
    [first, { limits: { monthly: onSend } }, { limits: { monthly: onSend, wires: wireById } }],
    ['wires'],
  ],
  [
    'it is added first, and the source is dropped from the old one later',
    [first, { limits: { monthly: both, wires: wireById } }, { limits: { monthly: onSend, wires: wireById } }],
    ['wires'],
  ],
  [
    'two limits swap their sources',
    [{ limits: { a: onSend, b: wireById } }, { limits: { a: onWire, b: { ...onSend, per: 'actor.id' } } }],
    ['a', 'b'],
  ],
  [
    'one role moves to it',
    [first, { limits: { monthly: { ...both, roles: ['other'] }, mine: { ...byId, roles: ['agent'] } } }],
    ['mine'],
  ],
  [
    'a looser limit on the same source stays',
    [
      { limits: { monthly: both, wide: { ...both, max: 9000 } } },
      { limits: { monthly: onSend, wide: { ...both, max: 9000 }, wires: wireById } },
    ],
    ['wires'],
  ],
])('a limit with another key would restart when %s', (_, [initial, ...versions], names) => {
  expect(
    start(initial)
      .publish(...versions)
      .sort(),
  ).toEqual(names);
});

test.each([
  [
    'a limit is added beside one that stayed, after a third was dropped',
    [
      { limits: { monthly: both, everyone: { ...both, per: undefined, max: 9000 } } },
      first,
      { limits: { monthly: both, daily: { ...onSend, max: 200, window: '1d' } } },
    ],
    100,
  ],
  ['a source moves to a limit with the same key', [first, { limits: { wires: onWire, sends: onSend } }], 400],
  ['a limit with another key is only added', [first, { limits: { monthly: both, budget: byId } }], 400],
  [
    'a limit is replaced by one whose key another has always had',
    [
      { limits: { monthly: both, wide: { ...byId, max: 9000 } } },
      { limits: { budget: byId, wide: { ...byId, max: 9000 } } },
    ],
    400,
  ],
])('nothing restarts when %s', (_, [initial, ...versions], left) => {
  const world = start(initial);
  world.spend(100);
  expect([world.publish(...versions), world.left()]).toEqual([[], left]);
});

test('a restart is asked for once', () => {
  const world = start(first);
  const split = { monthly: onSend, wires: wireById };
  expect(world.publish({ limits: split })).toEqual(['wires']);
  const byPayee = { ...onWire, per: ['actor.id', 'payee'] };
  expect(world.publish({ limits: split }, { limits: { ...split, each: byPayee } })).toEqual([]);
});

test.each([
  ['the old action goes', ['xfer']],
  ['the old action only loses its grant', ['send', 'xfer']],
])('a rename that adds the new names first waits for a whole window when %s', (_, remaining) => {
  const version = (names, declared = names) => {
    const each = (list, entry) => Object.fromEntries(list.map(entry));
    return JSON.stringify({
      roles: { agent: { kind: 'agent', grants: each(names, (name) => [name, true]) } },
      entities: each(declared, (name) => [`${name}_row`, { fields: { amount: 'integer' } }]),
      actions: each(declared, (name) => [
        name,
        {
          input: { amount: { type: 'integer', min: 0 } },
          effects: [{ create: `${name}_row`, set: { amount: 'amount' } }],
        },
      ]),
      limits: each(names, (name) => [
        `${name}_monthly`,
        { sum: `${name}.amount`, per: 'actor.user_name', max: 500, window: '30d' },
      ]),
    });
  };
  const restarts = [29, 30].map((days) => {
    const world = publishable(version(['send']));
    expect(world.publish(version(['send', 'xfer']))).toEqual([]);
    world.store.nowMs += days * dayMs;
    return world.publish(version(['xfer'], remaining));
  });
  expect(restarts).toEqual([['xfer_monthly'], []]);
  expect(publishable(version(['send', 'xfer'])).publish(version(['xfer'], remaining))).toEqual([]);
});

test('plainly removing one of several limits restarts nothing', () => {
  const limits = { monthly: both, budget: byId };
  expect(start({ limits }).publish({ limits: { budget: byId } }, {})).toEqual([]);
});

test('a removed limit is in the way of no other once its window has passed', () => {
  const world = start(first);
  world.publish({});
  world.store.nowMs += 30 * dayMs;
  expect(world.publish({ limits: { budget: byId } })).toEqual([]);
});

test('whatever is renamed, moved or respelt, a window holds exactly what was spent in it', () => {
  const version = fc
    .record({
      role: fc.constantFrom('agent', 'bot'),
      action: fc.constantFrom('send', 'pay'),
      input: fc.constantFrom('amount', 'sum'),
      name: fc.constantFrom('monthly', 'budget', 'cap'),
      onEntity: fc.boolean(),
      spellsRoles: fc.boolean(),
      days: fc.constantFrom(2, 30),
      sibling: fc.constantFrom('none', 'action', 'entity'),
    })
    .map(({ role, action, input, name, onEntity, spellsRoles, days, sibling }) => {
      const sum = (isEntity) => (isEntity ? 'transfer.amount' : `${action}.${input}`);
      const limits = {
        [name]: { sum: sum(onEntity), window: `${days}d`, roles: spellsRoles ? [role] : undefined },
        ...(sibling !== 'none' && { wide: { sum: sum(sibling === 'entity'), max: 9000 } }),
      };
      return { role, actions: [action], input, limits, days };
    });
  const step = fc.record({
    version,
    amount: fc.integer({ min: 1, max: 60 }),
    wait: fc.nat(3),
    gap: fc.boolean(),
  });
  const property = fc.property(version, fc.array(step, { maxLength: 8, size: 'max' }), (initial, steps) => {
    const world = start(initial);
    const spent = [];
    for (const { version: next, amount, wait, gap } of steps) {
      world.spend(amount);
      spent.push({ amount, atMs: world.store.nowMs });
      world.store.nowMs += wait * dayMs;
      expect(world.publish(...(gap ? [{}] : []), next)).toEqual([]);
      const inWindow = spent.filter(({ atMs }) => atMs > world.store.nowMs - next.days * dayMs);
      expect(world.left()).toBe(inWindow.reduce((left, each) => left - each.amount, 500));
    }
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test('stored readings keep their keys', () => {
  const name = {
    measure: 'sum',
    subject: 'send',
    member: 'amount',
    roles: null,
    labels: ['actor.user_name'],
  };
  expect([0, 1].map((serial) => meterKey({ ...name, serial }, ['alice']))).toEqual([
    '4EDww396eQG46RX-Tzizvw',
    'b22UQOKfDvbqBTLVwUSoZJ',
  ]);
});
