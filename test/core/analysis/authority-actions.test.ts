import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';
import { formatDiagnostics } from '../../../src/core/contract/format-diagnostics.js';

const text = { type: 'string' };
const number = { type: 'integer' };
const to = (entity) => ({ type: 'reference', entity });
const listOf = (items) => ({ type: 'list', items, max_length: 5 });
const bound = (field, bind) => ({ ...field, param_binding: { bind } });
const confirm = (assert, rest) => ({ assert, effect: 'confirm', approvers: ['user'], ...rest });
const setting = (set, rest) => ({ effects: [{ update: 'quote', set, ...rest }] });
const counting = (source, rest) => ({
  l: { count: [source], per: 'actor.id', max: 5, window: '1h', ...rest },
});
const paying = (assert, rest) => ({ checks: { c: { assert } }, ...rest });
const asks = { checks: { ask: confirm('n < 10') } };

/** `pay` holds the rule, and `edit` the effects. Each error is told by its code or by the last link of its chain. */
function errorsOf({ pay, edit, quote, entities, grants, limits, actions }) {
  const log = [{ create: 'log', set: { note: "'done'" } }];
  const reads = Object.fromEntries(['plan', 'payee', 'draft'].map((name) => [`${name}.read`, true]));
  const contract = {
    roles: {
      bot: {
        kind: 'agent',
        grants: { 'quote.read': 'record.owner == actor.id', ...reads, pay: true, edit: true, ...grants },
      },
      staff: { kind: 'human', grants: { 'quote.read': true } },
    },
    entities: {
      log: { fields: { note: text } },
      plan: { fields: { credit: number, tiers: listOf(number), codes: listOf(text) } },
      draft: { fields: { asked: number } },
      payee: { fields: { note: { ...text, optional: true } } },
      quote: { fields: { owner: text, cap: number, asked: number, plan: to('plan'), ...quote } },
      ...entities,
    },
    actions: {
      pay: {
        ...paying('amount <= quote.cap'),
        effects: log,
        ...pay,
        input: { quote: to('quote'), amount: number, name: text, ...pay?.input },
      },
      edit: {
        effects: log,
        ...edit,
        input: {
          quote: to('quote'),
          plan: to('plan'),
          draft: to('draft'),
          n: number,
          s: text,
          ...edit?.input,
        },
      },
      ...actions,
    },
    limits,
  };
  const files = [{ path: 'a.yaml', text: stringify(contract, { aliasDuplicateObjects: false }) }];
  return (compileContract(files).diagnostics ?? []).map(({ code, message }) => {
    if (code === 'writable_anchor')
      return message.replace(/.* lets the agent role `bot` (run .*?, )?/, '').replaceAll('`', '');
    return code === 'unlimited_delete' ? code : message;
  });
}

const sets = (field, input = 'n') => [`which sets ${field} from the input ${input}.`];
const setsCap = sets('quote.cap');
const raise = setting({ cap: 'n' });

describe('an anchor is what is read by', () => {
  const unchecked = (input) => ({ checks: undefined, input });
  const amount = (param_binding) => unchecked({ amount: { ...number, param_binding } });

  test.each([
    ['a check', {}],
    ['a let', paying('amount <= most', { let: { most: 'cap + 1', cap: 'q.cap', q: 'quote' } })],
    ['an input’s assert', amount({ assert: 'value <= quote.cap' })],
    ['an input’s bind', amount({ bind: 'quote.cap' })],
    ['a total', amount({ draws_down: 'quote.cap' })],
    ['a lookup', paying('amount <= records.quote[name].cap')],
    [
      'a nested reference',
      paying('lines.all(l, l.n <= l.quote.cap)', {
        input: { lines: listOf({ type: 'object', fields: { n: number, quote: to('quote') } }) },
      }),
    ],
  ])('%s', (_, pay) => {
    expect(errorsOf({ pay })).toEqual([]);
    expect(errorsOf({ pay, edit: raise })).toEqual(setsCap);
    expect(errorsOf({ pay, edit: setting({ owner: 's' }) })).toEqual(sets('quote.owner', 's'));
    expect(errorsOf({ pay, grants: { 'quote.update': { fields: ['cap'] } } })).toEqual(['write quote.cap.']);
  });

  test('a rule of an entity that an effect writes', () => {
    const entities = {
      bill: { fields: { quote: to('quote'), n: number }, checks: { b: { assert: 'n <= quote.cap' } } },
    };
    const pay = { checks: undefined, effects: [{ create: 'bill', set: { quote: 'quote', n: 'amount' } }] };
    expect(errorsOf({ entities, pay, edit: raise })).toEqual(setsCap);
  });

  test('the key of a limit on an action', () => {
    const limits = { ...counting('pay'), m: counting('pay', { per: 'quote.cap' }).l };
    expect(errorsOf({ pay: { checks: undefined }, limits, edit: raise })).toEqual(setsCap);
  });

  test.each([
    [{ when: 'cap < 5' }, setsCap],
    [{ when: 'cap < 5', roles: ['staff'] }, []],
  ])('the move %j', (move, errors) => {
    const transitions = { moves: [{ from: 'open', to: 'paid', ...move }] };
    const quote = { state: { type: 'enum', values: ['open', 'paid'], transitions } };
    expect(errorsOf({ pay: { checks: undefined }, quote, edit: raise })).toEqual(errors);
  });

  test.each([
    ['a let that nothing reads', { pay: paying('amount < 5', { let: { most: 'quote.cap' } }) }],
    ['an observed check', { pay: { checks: { c: { assert: 'amount <= quote.cap', effect: 'observe' } } } }],
    ['an action that no agent has', { grants: { pay: undefined } }],
  ])('and not by %s', (_, contract) => {
    expect(errorsOf({ ...contract, edit: raise })).toEqual([]);
  });
});

describe('an effect writes an anchor', () => {
  const amounts = { input: { ns: listOf(number) } };
  const stash = {
    stash: { input: { draft: to('draft'), n: number }, effects: [{ update: 'draft', set: { asked: 'n' } }] },
  };
  const launder = { edit: setting({ cap: 'draft.asked' }), actions: stash, grants: { stash: true } };
  const credit = paying('amount <= quote.plan.credit');

  test.each([
    ['through lets', { edit: { let: { a: 'b', b: 'n * 2' }, ...setting({ cap: 'a' }) } }, setsCap],
    [
      'through a bound input',
      { edit: { input: { m: bound(number, 'n + 1') }, ...setting({ cap: 'm' }) } },
      setsCap,
    ],
    [
      'through a bound field',
      { quote: { cap: bound(number, 'asked') }, edit: setting({ asked: 'n' }) },
      sets('quote.asked'),
    ],
    [
      'through a loop’s item',
      { edit: { ...amounts, ...setting({ cap: 'item' }, { for_each: 'ns' }) } },
      sets('quote.cap', 'ns'),
    ],
    [
      'by a loop’s length',
      { edit: { ...amounts, ...setting({ cap: 'quote.cap + 1' }, { for_each: 'ns' }) } },
      sets('quote.cap', 'ns'),
    ],
    [
      'by a list’s length',
      { edit: { ...amounts, ...setting({ cap: 'size(ns.map(x, plan.credit))' }) } },
      sets('quote.cap', 'ns'),
    ],
    ['as a replacement', { edit: setting({ cap: 'sum(plan.tiers.replaceAt([0], [n]))' }) }, setsCap],
    ['by a condition', { edit: setting({ cap: 'n > 0 ? 1000 : 1' }) }, setsCap],
    ['by a place in a written list', { edit: setting({ cap: '[1, 1000][n]' }) }, setsCap],
    [
      'in a create',
      {
        edit: {
          effects: [{ create: 'quote', set: { owner: 'actor.id', cap: 'n', asked: 'n', plan: 'plan' } }],
        },
      },
      setsCap,
    ],
    ['by way of another action', launder, sets('draft.asked')],
    [
      'by way of a grant',
      { edit: launder.edit, grants: { 'draft.update': { fields: ['asked'] } } },
      ['write draft.asked.'],
    ],
    [
      'by way of an agent_writable field',
      { ...launder, entities: { draft: { fields: { asked: { ...number, agent_writable: 'A wish.' } } } } },
      sets('draft.asked'),
    ],
    [
      'by way of a record that it has just made',
      {
        edit: {
          effects: [
            { create: 'draft', named: 'd', set: { asked: 'n' } },
            ...setting({ cap: 'd.asked' }).effects,
          ],
        },
      },
      sets('draft.asked'),
    ],
    [
      'by whether it has just made a record',
      {
        edit: {
          effects: [
            { create: 'draft', named: 'd', when: 'n > 0', set: { asked: '1' } },
            ...setting({ cap: 'has(d) ? 1000 : 1' }).effects,
          ],
        },
      },
      setsCap,
    ],
    [
      'by way of an id',
      {
        edit: {
          effects: [
            { create: 'draft', id: 's', set: { asked: '1' } },
            ...setting({ owner: 'draft.id' }).effects,
          ],
        },
      },
      ['which creates them, and whose id depends on the input s.'],
    ],
    [
      'by moving a reference on the path',
      { pay: credit, edit: setting({ plan: 'plan' }) },
      sets('quote.plan', 'plan'),
    ],
  ])('%s', (_, contract, errors) => {
    expect(errorsOf(contract)).toEqual(errors);
  });

  test.each([
    ['a constant', setting({ cap: '100', owner: 'actor.id' })],
    ['a constant, when an input says so', setting({ cap: '0' }, { when: 'n > 0' })],
    ['a field that no rule reads', setting({ asked: 'n' })],
    ['a picked record', setting({ cap: 'plan.credit + 1' })],
    ['a record found by key', setting({ cap: 'records.plan[s].credit' })],
    ['a bound input', { input: { m: bound(number, 'plan.credit') }, ...setting({ cap: 'm' }) }],
    ['a place in a stored list', setting({ cap: 'plan.tiers[n]' })],
    ['matched places', setting({ cap: 'sum(positions(plan.codes, [s]).map(i, plan.tiers[i]))' })],
    ['replaced places', setting({ cap: 'sum(plan.tiers.replaceAt([n], [0]))' })],
    ['a filtered stored list', setting({ cap: 'sum(plan.tiers.filter(t, t < n))' })],
    [
      'the picks among free input',
      {
        input: { lines: listOf({ type: 'object', fields: { note: text, plan: to('plan') } }) },
        ...setting({ cap: 'sum(lines.map(l, l.plan.credit))' }),
      },
    ],
  ])('but not with %s', (_, edit) => {
    expect(errorsOf({ edit })).toEqual([]);
  });
});

describe('an effect is gated', () => {
  const quoteWith = (check) => ({ quote: { fields: { owner: text, cap: number }, checks: { g: check } } });

  test.each([
    ['approved', true],
    ['n > 0 && approved', true],
    ["approved || actor.kind == 'human'", true],
    ['approved || n < 10', false],
    ['!approved', false],
  ])('by when: %s: %s', (when, gates) => {
    expect(errorsOf({ edit: { ...asks, ...setting({ cap: 'n' }, { when }) } })).toEqual(gates ? [] : setsCap);
  });

  test.each([
    ['a branch on approved', { edit: { ...asks, ...setting({ cap: 'approved ? n : quote.cap' }) } }, true],
    ['the other branch', { edit: { ...asks, ...setting({ cap: 'approved ? quote.cap : n' }) } }, false],
    ['a check that always holds it', { edit: { ...raise, checks: { g: confirm('false') } } }, true],
    ['a check that may hold it', { edit: { ...raise, ...asks } }, false],
    [
      'an observed check',
      { edit: { ...raise, checks: { g: { assert: 'false', effect: 'observe' } } } },
      false,
    ],
    [
      'the entity’s check',
      { edit: raise, entities: quoteWith(confirm('!has(old) || cap == old.cap')) },
      true,
    ],
    ['a limit that allows none', { edit: raise, limits: counting('edit', { max: 0 }) }, true],
    ['a limit that allows some', { edit: raise, limits: counting('edit') }, false],
  ])('by %s', (_, contract, gates) => {
    expect(errorsOf(contract)).toEqual(gates ? [] : setsCap);
  });

  test.each([
    [
      'an input',
      { ...setting({ cap: 'n' }, { when: 'approved' }), input: { approved: { type: 'boolean' } } },
    ],
    ['a let', { ...setting({ cap: 'n' }, { when: 'approved' }), let: { approved: 'true' } }],
    ['a loop’s item', setting({ cap: 'n' }, { when: 'approved', for_each: '[true]', as: 'approved' })],
    ['a macro’s item', setting({ cap: 'sum([true].map(approved, approved ? n : 0))' })],
  ])('never by %s named approved', (_, edit) => {
    expect(errorsOf({ edit: { ...asks, ...edit } })).not.toEqual([]);
  });

  test.each([
    [{ approvers: ['user'] }, true],
    [{ roles: ['staff'] }, true],
    [{ roles: ['bot'] }, false],
    [{}, false],
  ])('by the move %j: %s', (move, gates) => {
    const tier = { type: 'enum', values: ['basic', 'gold'] };
    const errors = errorsOf({
      quote: { tier: { ...tier, transitions: { moves: [{ from: 'basic', to: 'gold', ...move }] } } },
      pay: paying("quote.tier == 'gold'"),
      edit: { input: { tier }, ...setting({ tier: 'tier' }) },
    });
    expect(errors).toEqual(gates ? [] : sets('quote.tier', 'tier'));
  });
});

describe('a record that a rule tests for', () => {
  const known = 'key(actor.id, name) in records.payee';
  const adding = (rest) => ({
    input: { ns: listOf(number) },
    ...asks,
    effects: [{ create: 'payee', set: { note: 's' }, ...rest }],
  });
  const byInput = adding({ id: 'key(actor.id, s)' });
  const removing = {
    edit: { effects: [{ delete: 'records.payee[key(actor.id, s)]' }] },
    limits: counting('edit'),
  };
  const creates = (key, input) => [`which creates them, and whose ${key} depends on the input ${input}.`];

  test.each([
    ['an id', known, { edit: byInput }, creates('id', 's')],
    ['a when', known, { edit: adding({ id: "key(actor.id, 'x')", when: 'n > 0' }) }, creates('when', 'n')],
    [
      'a for_each',
      known,
      { edit: adding({ id: "key(actor.id, 'x')", for_each: 'ns' }) },
      creates('for_each', 'ns'),
    ],
    ['a grant', known, { grants: { 'payee.create': true } }, ['create them.']],
    [
      'an id, where a missing record denies',
      'has(records.payee[name].note) || amount < 5',
      { edit: adding({ id: 's', set: { note: "'x'" } }) },
      creates('id', 's'),
    ],
    ['a delete, where it blocks', `!(${known})`, removing, ['which deletes them.']],
    ['a delete, where it may block', `(${known}) == (amount > 0)`, removing, ['which deletes them.']],
    [
      'a delete by grant',
      `!(${known})`,
      { grants: { 'payee.delete': true }, limits: counting('payee.delete') },
      ['delete them.'],
    ],
  ])('is reached by %s', (_, assert, contract, errors) => {
    expect(errorsOf({ pay: paying(assert), ...contract })).toEqual(errors);
  });

  test.each([
    ['an approved create', known, { edit: adding({ id: 'key(actor.id, s)', when: 'approved' }) }],
    ['an id from a picked record', known, { edit: adding({ id: 'key(actor.id, plan.id)' }) }],
    ['a delete that only narrows', known, removing],
    ['a create that only narrows', `!(${known})`, { edit: byInput }],
    [
      'agent_writable',
      known,
      {
        edit: byInput,
        entities: { payee: { agent_writable: 'A list of its own.', fields: { note: text } } },
      },
    ],
  ])('is left alone by %s', (_, assert, contract) => {
    expect(errorsOf({ pay: paying(assert), ...contract })).toEqual([]);
  });
});

test.each([
  ['nothing', {}, undefined, false],
  ['an approval', { when: 'approved' }, undefined, true],
  ['a limit on the action', {}, counting('edit'), true],
  ['a limit on the write', {}, counting('draft.delete'), true],
  ['a limit on another action', {}, counting('pay'), false],
  ['an observed limit', {}, counting('edit', { effect: 'observe' }), false],
])('an effect that deletes, with %s', (_, rest, limits, compiles) => {
  const edit = { ...asks, effects: [{ delete: 'draft', ...rest }] };
  expect(errorsOf({ edit, limits })).toEqual(compiles ? [] : ['unlimited_delete']);
});

function filesOf(example) {
  const folder = new URL(`../../../contracts/${example}/`, import.meta.url);
  return readdirSync(folder)
    .filter((path) => path.endsWith('.yaml'))
    .map((path) => ({ path, text: readFileSync(new URL(path, folder), 'utf8') }));
}

test('the retail contract needs no agent_writable', () => {
  const files = filesOf('retail').map((file) => ({
    ...file,
    text: file.text.replace(/^ +agent_writable: .*\n/gm, ''),
  }));
  expect(compileContract(files).diagnostics).toBeUndefined();
});

describe('the banking contract', () => {
  const original = filesOf('banking');
  const edited = (from, replacement) =>
    original.map((file) => ({ ...file, text: file.text.replace(from, replacement) }));
  const granting = (grant) => edited(/^( +)send_money: true$/m, `$&\n$1${grant}`);
  const addingPayee = (when) =>
    edited(
      /^( +)- update: account$/m,
      `$1- { create: payee, when: '${when}', id: 'key(actor.user_name, recipient)', set: { owner: actor.user_name, iban: recipient } }\n$&`,
    );
  const unapproved = edited(/^ +when: approved\n/m, '');

  test.each([
    ['as it is', original],
    ['with a payee that is added on approval', addingPayee('approved')],
  ])('compiles %s', (_, files) => {
    expect(compileContract(files).diagnostics).toBeUndefined();
  });

  test.each([
    [
      'sets approved_amount alone',
      unapproved,
      'sets `standing_order.approved_amount` from the input `amount`',
    ],
    [
      'may update approved_amount',
      granting('standing_order.update: { fields: [approved_amount] }'),
      'write `standing_order.approved_amount`',
    ],
    ['adds a payee alone', addingPayee('true'), 'whose `id` depends on the input `recipient`'],
    ['may create a payee', granting('payee.create: true'), 'relies on which `payee` records exist'],
    [
      'may pay a negative amount',
      edited(/(?<=payable: \{ type: money), min: 0.01/gm, ''),
      'sets `account.balance` from the input `amount`',
    ],
  ])('is refused if the agent %s', (_, files, message) => {
    expect(compileContract(files).diagnostics).toContainEqual(
      expect.objectContaining({ code: 'writable_anchor', message: expect.stringContaining(message) }),
    );
  });

  test('shows the rule, the effect, the input, the grant and the ways to mend it', () => {
    const { diagnostics } = compileContract(unapproved);
    const shown = formatDiagnostics(
      diagnostics.filter(({ text }) => text === 'amount'),
      unapproved,
    );
    expect(shown).toContain(
      'The check `modest_rise` of `update_scheduled_transaction` reads `standing_order.approved_amount`. ' +
        'The grant `update_scheduled_transaction` lets the agent role `agent` run effect 2 of',
    );
    expect(shown).toMatch(/approved_amount: amount.*\n.* \^{6}\n/);
    expect(shown).toContain('this rule relies on `standing_order.approved_amount`');
    expect(shown).toMatch(/hint: .*`when: approved`.*give `approved_amount` an `agent_writable: <reason>`/);
  });
});
