import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../src/core/compile.js';
import { compile } from '../../support/sandbox.js';

const ref = (entity) => ({ type: 'reference', entity });

/** The agent may `ship` an order under this rule, and has one way to write lines: a grant, or an effect. */
function contractText(rule, write, { maxLength = 10, from = 'line.order', ship = '' } = {}) {
  const isEffect = /^(create|update|delete):/.test(write);
  const grants = parse(
    `{ order.read: true, line.read: true, ship: true, ${isEffect ? 'act: true' : write} }`,
  );
  const effects = [parse(`{ ${isEffect ? write : 'create: parcel'} }`)];
  return stringify({
    roles: { bot: { kind: 'agent', grants } },
    entities: {
      order: { fields: { cap: 'integer' }, referrers: { lines: { from, max_length: maxLength } } },
      line: {
        fields: {
          order: { ...ref('order'), optional: true },
          amount: { type: 'integer', min: 0 },
          delta: 'integer',
          open: 'boolean',
          note: { type: 'string', optional: true },
        },
      },
      parcel: { fields: {} },
    },
    actions: {
      ship: {
        input: { order: ref('order') },
        let: { open: 'order.lines.filter(l, l.open)' },
        checks: { rule: { assert: rule } },
        effects: [parse(`{ ${ship} create: parcel }`)],
      },
      act: { input: { order: ref('order'), line: ref('line') }, effects },
    },
    limits: { often: { count: ['act', 'line.delete'], per: 'actor.user_name', max: 9, window: '1h' } },
  });
}

const diagnosticsOf = (...args) =>
  compileContract([{ path: 'a.yaml', text: contractText(...args) }]).diagnostics ?? [];

const update = (field) => `line.update: { when: true, fields: [${field}] }`;
const writes = {
  create: 'line.create: true',
  createByEffect: 'create: line, set: { order: order, amount: 1, delta: 1, open: true }',
  delete: 'line.delete: true',
  deleteByEffect: 'delete: line',
  repoint: update('order'),
  repointByEffect: 'update: line, set: { order: order }',
  detach: 'update: line, unset: [order]',
  amount: update('amount'),
  raise: 'update: line, set: { amount: line.amount + 1 }',
  close: 'update: line, set: { open: false }',
  note: update('note'),
};
const adding = ['create', 'createByEffect', 'repoint', 'repointByEffect'];
const removing = ['delete', 'deleteByEffect', 'repoint', 'repointByEffect', 'detach'];

test.each([
  ['size(order.lines) < 3', removing],
  ['size(order.lines) == 0', removing],
  ['!(size(order.lines) >= 3)', removing],
  ['size(order.lines) > 0', adding],
  ['size(order.lines) != 0', adding],
  ['size(order.lines) == 2', [...adding, ...removing]],
  ['!(order.lines + order.lines).exists(l, l.open)', [...adding, ...removing, 'close']],
  ['size(open) < 3', [...removing, 'close']],
  ['!order.lines.exists(l, l.open)', [...removing, 'close']],
  ['order.lines.all(l, !l.open)', [...removing, 'close']],
  ['order.lines.exists(l, !l.open)', [...adding, 'close']],
  ['sum(order.lines.map(l, l.amount)) <= order.cap', [...removing, 'amount']],
  ['sum(order.lines.map(l, l.amount)) >= order.cap', [...adding, 'amount', 'raise']],
  ['sum(order.lines.map(l, l.delta)) <= order.cap', [...adding, ...removing]],
  ['sum(order.lines.map(l, 0 - l.amount)) <= order.cap', [...adding, ...removing, 'amount', 'raise']],
])('%s is refused for just the writes that loosen it', (rule, loosening) => {
  const refused = Object.keys(writes).filter((name) => {
    const codes = diagnosticsOf(rule, writes[name]).map(({ code }) => code);
    expect(codes.filter((code) => code !== 'writable_anchor')).toEqual([]);
    return codes.length > 0;
  });
  expect(new Set(refused)).toEqual(new Set(loosening));
});

test.each([
  ['for_each: open, as: each, update: each, set: { open: false }'],
  ['for_each: order.lines, as: each, delete: each'],
])('an action may work through the list: %s', (effect) => {
  const contract = parse(contractText('true', writes.note));
  contract.actions.ship.effects = [parse(`{ ${effect} }`)];
  contract.limits.often.count.push('ship');
  expect(compileContract([{ path: 'a.yaml', text: stringify(contract) }]).diagnostics).toBeUndefined();
});

test('says which write sways which list', () => {
  expect(diagnosticsOf('size(order.lines) > 0', writes.createByEffect)[0].message).toBe(
    'The check `rule` of `ship` relies on which `line` records refer to one by `order`. The grant `act` lets the agent role `bot` run effect 1 of `act`, which creates them.',
  );
});

test('an agent may not vouch for a new referrer that the action then acts on', () => {
  const ship = 'for_each: order.lines, as: each,';
  const [{ message }] = diagnosticsOf('order.lines.all(l, !l.open)', writes.create, { ship });
  expect(message).toContain('write `line.open`');
});

test.each([
  ['line', '`from` takes an entity and a field.'],
  ['lines.order', 'There is no entity `lines`.'],
  ['line.amount', '`line.amount` holds no reference to `order`.'],
  ['line.ordre', '`line` has no field `ordre`.'],
])('from: %s is refused, once', (from, message) => {
  expect(diagnosticsOf('true', writes.note, { from }).map((each) => each.message)).toEqual([message]);
});

test("a bind over its own record's referrers is refused", () => {
  const text = contractText('true', writes.note).replace(
    'cap: integer',
    'cap: { type: integer, param_binding: { bind: size(lines) } }',
  );
  expect(compileContract([{ path: 'a.yaml', text }]).diagnostics).toMatchObject([
    { code: 'bind_of_referrers' },
  ]);
});

test('a longer bound is another contract, and may widen', () => {
  const [old, next] = [10, 20].map((maxLength) =>
    compile(contractText('order.lines.all(l, l.open)', writes.note, { maxLength })),
  );
  expect(next.id).not.toBe(old.id);
  expect(wideningsOf(old, next)).toMatchObject([{ subject: 'ship', verdict: 'may_widen' }]);
});
