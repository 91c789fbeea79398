import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';
import { formatDiagnostics } from '../../../src/core/contract/format-diagnostics.js';

const text = { type: 'string' };
const number = { type: 'integer' };
const to = (entity) => ({ type: 'reference', entity });
const bound = (field, bind) => ({ ...field, param_binding: { bind } });
const asserted = (assert) => ({ ...number, param_binding: { assert } });
const update = (entity, ...fields) => ({ [`${entity}.update`]: { fields } });
const confirm = (assert, rest) => ({ assert, effect: 'confirm', approvers: ['user'], ...rest });
const create = { 'quote.create': true };
const owned = { owner: bound(text, 'actor.id') };

/** Each error as its code, its grant and the field that is written. The grants go to a second agent role. */
function errorsOf({ grants, quote, payment, quoteChecks, checks, limits, pay = true, kind = 'agent' }) {
  const contract = {
    roles: {
      payer: { kind: 'agent', grants: { 'quote.read': 'record.owner == actor.id', 'payment.create': pay } },
      other: { kind, grants },
    },
    entities: {
      plan: { fields: { credit: number } },
      quote: {
        fields: { owner: text, cap: number, note: text, plan: to('plan'), ...quote },
        checks: quoteChecks,
      },
      payment: { fields: { quote: to('quote'), amount: asserted('value <= quote.cap'), ...payment }, checks },
    },
    limits,
  };
  const { diagnostics = [] } = compileContract([
    { path: 'a.yaml', text: stringify(contract, { aliasDuplicateObjects: false }) },
  ]);
  return diagnostics.map(({ code, text: grant, message }) =>
    code === 'writable_anchor' ? `${grant} ${/write `(.*)`\.$/.exec(message)[1]}` : `${code} ${grant}`,
  );
}

describe('anchors', () => {
  const cap = update('quote', 'cap');
  const capError = ['quote.update quote.cap'];
  const free = { amount: number };
  const credit = { amount: asserted('value <= quote.plan.credit') };
  const actorLimit = { count: ['payment.create'], per: 'actor.id', max: 5, window: '1h' };

  test.each([
    ['an assert', { grants: cap }, capError],
    ['a bind', { grants: cap, payment: { amount: bound(number, 'quote.cap') } }, capError],
    [
      'a total',
      { grants: cap, payment: { amount: { ...number, param_binding: { draws_down: 'quote.cap' } } } },
      capError,
    ],
    ['a check', { grants: cap, payment: free, checks: { c: confirm('amount <= quote.cap') } }, capError],
    [
      'a read through old',
      { grants: cap, payment: { amount: asserted('!has(old) || value <= old.quote.cap') } },
      capError,
    ],
    [
      'a read in a loop',
      { grants: cap, payment: { amount: asserted('[quote].all(q, value <= q.cap)') } },
      capError,
    ],
    ['a grant condition', { grants: cap, payment: free, pay: 'record.amount <= record.quote.cap' }, capError],
    [
      'the key of a limit',
      { grants: cap, payment: free, limits: { a: actorLimit, b: { ...actorLimit, per: 'quote.cap' } } },
      capError,
    ],
    ['the scope', { grants: update('quote', 'owner') }, ['quote.update quote.owner']],
    ['a create', { grants: create }, ['quote.create quote.cap', 'quote.create quote.owner']],
    [
      'a reference on the path',
      { grants: update('quote', 'plan'), payment: credit },
      ['quote.update quote.plan'],
    ],
    [
      'the end of the path',
      { grants: update('plan', 'credit'), payment: credit },
      ['plan.update plan.credit'],
    ],
    [
      'a pick that is copied onto the path',
      {
        grants: update('quote', 'pick'),
        quote: { pick: to('plan'), plan: bound(to('plan'), 'pick') },
        payment: credit,
      },
      ['quote.update quote.pick'],
    ],
    [
      'an operand, two bindings away',
      {
        grants: update('quote', 'a'),
        quote: { a: number, b: bound(number, 'a'), cap: bound(number, 'b * 2') },
      },
      ['quote.update quote.a'],
    ],
    [
      'an operand beside the actor',
      { grants: update('quote', 'note'), quote: { owner: bound(text, 'actor.id + note') } },
      ['quote.update quote.note'],
    ],
    [
      'an old operand',
      { grants: update('quote', 'a'), quote: { a: number, cap: bound(number, 'has(old) ? old.a : 0') } },
      ['quote.update quote.a'],
    ],
    [
      'an operand in a third record',
      { grants: update('plan', 'credit'), quote: { cap: bound(number, 'plan.credit') } },
      ['plan.update plan.credit'],
    ],
    [
      'a record of the same entity',
      {
        grants: {},
        payment: {
          parent: { ...to('payment'), optional: true },
          amount: asserted('!has(parent) || value <= parent.amount'),
        },
      },
      ['payment.create payment.amount'],
    ],
    [
      'an immutable field that may still be absent',
      {
        grants: cap,
        quote: { cap: { ...number, optional: true, param_binding: { immutable_after_set: true } } },
        payment: { amount: asserted('has(quote.cap) && value <= quote.cap') },
      },
      capError,
    ],
    [
      'a field beside one that is agent_writable',
      {
        grants: update('quote', 'cap', 'owner'),
        quote: { cap: { ...number, agent_writable: 'A self-set budget.' } },
      },
      ['quote.update quote.owner'],
    ],
  ])('are guarded: %s', (_, contract, errors) => {
    expect(errorsOf(contract)).toEqual(errors);
  });

  test.each([
    ['a field that no rule reads', { grants: update('quote', 'note', 'plan') }],
    ['a service', { grants: { ...create, ...cap }, kind: 'service' }],
    ['constants and the actor', { grants: create, quote: { ...owned, cap: bound(number, '100') } }],
    [
      'a value from a chosen record',
      { grants: create, quote: { ...owned, cap: bound(number, 'plan.credit') } },
    ],
    [
      'an immutable field',
      { grants: cap, quote: { cap: { ...number, param_binding: { immutable_after_set: true } } } },
    ],
    [
      'what is only observed',
      { grants: cap, payment: free, checks: { c: { assert: 'amount <= quote.cap', effect: 'observe' } } },
    ],
    ['the record’s own input', { grants: {}, payment: { most: number, amount: asserted('value <= most') } }],
    [
      'the scope of what the server picks',
      { grants: update('quote', 'owner'), payment: { quote: bound(to('quote'), 'actor.id') } },
    ],
    ['a needless agent_writable', { grants: {}, quote: { note: { ...text, agent_writable: 'Harmless.' } } }],
    [
      'a write that a limit never allows',
      { grants: cap, limits: { none: { ...actorLimit, count: ['quote.update'], max: 0 } } },
    ],
  ])('leave alone: %s', (_, contract) => {
    expect(errorsOf(contract)).toEqual([]);
  });

  test.each([
    [confirm('false'), true],
    [confirm("actor.kind != 'agent'"), true],
    [confirm("actor.kind in ['human', 'service']"), true],
    [confirm('!has(old) || cap == old.cap'), true],
    [{ assert: "has(old) ? !(old.cap != cap) || actor.kind == 'human' : true" }, true],
    [confirm('cap <= 1000'), false],
    [confirm('!has(old) || note == old.note'), false],
    [confirm("actor.kind != 'agent' || actor.id == 'x'"), false],
    [confirm('false', { on: ['create'] }), false],
    [{ assert: 'false', effect: 'observe' }, false],
  ])('%j gates an update: %s', (check, gates) => {
    expect(errorsOf({ grants: cap, quoteChecks: { check } })).toEqual(gates ? [] : capError);
  });

  test.each([
    ['approved ? asked : 0', 'approved', ['quote.update quote.asked']],
    // The agent raises `asked` while that moves nothing, and whoever then sets `approved` sets the cap to it.
    ['approved ? asked : 0', 'cap', ['quote.update quote.asked']],
    ['granted', 'cap', ['quote.update quote.asked']],
    ['asked * 2', 'cap', []],
  ])('an operand of %s, behind a gate on %s', (bind, gated, errors) => {
    const quote = {
      approved: { type: 'boolean' },
      asked: number,
      granted: bound(number, 'approved ? asked : 0'),
      cap: bound(number, bind),
    };
    const quoteChecks = { c: confirm(`!has(old) || ${gated} == old.${gated}`) };
    expect(errorsOf({ grants: update('quote', 'asked'), quote, quoteChecks })).toEqual(errors);
  });

  test('a gate on changes leaves a create open', () => {
    const quoteChecks = { c: confirm('!has(old) || cap == old.cap') };
    expect(errorsOf({ grants: create, quote: owned, quoteChecks })).toEqual(['quote.create quote.cap']);
  });

  test.each([
    ['!has(old) || !has(cap) || !has(old.cap) || cap == old.cap', capError],
    ['!has(old) || (has(cap) ? has(old.cap) && cap == old.cap : !has(old.cap))', []],
  ])('a gate on an optional anchor must cover clearing it: %s', (assert, errors) => {
    const quote = { cap: { ...number, optional: true } };
    const payment = { amount: asserted('!has(quote.cap) || value <= quote.cap') };
    expect(errorsOf({ grants: cap, quote, payment, quoteChecks: { c: confirm(assert) } })).toEqual(errors);
  });
});

describe('an agent’s delete', () => {
  const limit = (rest) => ({
    limits: { l: { count: ['quote.delete'], per: 'actor.id', max: 5, window: '1h', ...rest } },
  });
  const check = (assert, on) => ({ quoteChecks: { c: confirm(assert, { on }) } });

  test.each([
    ['nothing', {}, false],
    ['a limit', limit(), true],
    ['a freezing limit', limit({ effect: 'freeze' }), true],
    ['a limit with no key', limit({ per: undefined }), true],
    ['an observed limit', limit({ effect: 'observe' }), false],
    ['another role’s limit', limit({ roles: ['payer'] }), false],
    ['a limit on something else', limit({ count: ['payment.create'] }), false],
    ['an approval', check('false', ['delete']), true],
    ['an approval of some', check('cap < 10', ['delete']), false],
    ['an approval of updates', check('false', ['update']), false],
  ])('with %s', (_, contract, compiles) => {
    const errors = errorsOf({ grants: { 'quote.delete': true }, ...contract });
    expect(errors).toEqual(compiles ? [] : ['unlimited_delete quote.delete']);
  });
});

test('the error shows the chain, both places and the ways to mend it', () => {
  const source = `roles:
  bot:
    kind: agent
    grants:
      payment.create: true
      quote.update: { fields: [asked] }
entities:
  quote:
    fields:
      asked: { type: integer }
      cap: { type: integer, param_binding: { bind: asked } }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: integer, param_binding: { assert: value <= quote.cap } }
`;
  const files = [{ path: 'a.yaml', text: source }];
  const shown = formatDiagnostics(compileContract(files).diagnostics, files);
  expect(shown).toContain('`payment.amount` reads `quote.cap`, which is derived from `quote.asked`.');
  expect(shown).toMatch(
    /a\.yaml:6:7\n.*\n.*\n.* \^{12}\n.*a\.yaml:15:57\n.*\n.*\n.* -{18} this rule relies on `quote.cap`/,
  );
  expect(shown).toMatch(/hint: Take `asked` out .*`effect: confirm`.*`agent_writable: <reason>`/);
});
