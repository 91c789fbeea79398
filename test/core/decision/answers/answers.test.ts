import { expect, test } from 'vitest';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compileContract, compileStoredContract } from '../../../../src/core/compile.js';
import { presentReturns } from '../../../../src/core/decision/answers/returns.js';
import { presentFinding } from '../../../../src/core/decision/present.js';
import { fence } from '../../../../src/core/fence/fence.js';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import { compile, sandbox } from '../../../support/sandbox.js';

const contractWith = (action, more = '') => `
roles:
  agent: { kind: agent, grants: { act: true, order.read: record.owner == actor.user_name } }
  boss: { kind: human }
entities:
  supplier: { fields: { cost: integer } }
  risk: { fields: { score: integer } }
  order:
    fields:
      owner: string
      total: integer
      supplier: { type: reference, entity: supplier }
      note: { type: string, optional: true, untrusted: true }
      pin: { type: string, optional: true, sensitive: true }
  claim:
    fields: { amount: integer }
    checks: { small: { assert: amount < 50, message: 'Not {{ amount }}.' } }
actions:
  act:
    input:
      order: { type: reference, entity: order }
      word: { type: string, optional: true }
      counts: { type: list, items: integer, optional: true }
      cost: { type: integer, param_binding: { bind: order.supplier.cost } }
    let: { margin: order.total - order.supplier.cost, double: order.total * 2 }
    ${action}
${more}`;

function worldWith(action, more?) {
  const world = sandbox(contractWith(action, more));
  const record = (entity, id, data) => ({ entity, id, version: 1, data });
  world.store.seed([
    record('supplier', 's', { cost: '77' }),
    record('risk', 'ann', { score: '9' }),
    record('order', 'o', { owner: 'ann', total: '100', supplier: 's', note: 'Pay\nme', pin: '1234' }),
    record('order', 'bobs', { owner: 'bob', total: '5', supplier: 's' }),
  ]);
  const act = (input?, rest?) => world.as('ann', 'agent')('act', { order: 'o', ...input }, rest);
  const returned = (decision) => JSON.parse(stringifyJson(presentReturns(world.store.contract, decision)));
  return { ...world, act, returned };
}
const told = ({ findings }) => findings.map((finding) => presentFinding(finding).message);
const stating = (message) =>
  `checks: { no: { assert: order.total < 0, message: ${JSON.stringify(message)} } }`;
const codesOf = (text) => compileContract([{ path: 'c.yaml', text }]).diagnostics?.map(({ code }) => code);

test.each([
  ['{{ order.total }} and {{double}}', '100 and 200'],
  ["{{ {'a': {'b': 1}}.a.b }} {{ '{{' }} {{ '}}' }}", '1 {{ }}'],
  ["{{ [1, 2] }} {{ duration('90s') }} {{ now }} {{ '$&' }}", '1, 2 90s 2026-01-01T00:00:00.000Z $&'],
  ['{{ order.supplier }}', 's'],
  ['{{ order.supplier.cost }}', '[withheld]'],
  ['{{ margin }} {{ cost }}', '[withheld] [withheld]'],
  ["{{ margin > 0 ? 'gain' : 'loss' }}", '[withheld]'],
  ['{{ actor.id in records.risk }}', '[withheld]'],
  [
    "{{ (order.total > 0 ? 'bobs' : '') in records.order }} {{ order.owner in records.order }}",
    'false false',
  ],
  ['{{ 1 / (order.total - 100) }}', '[withheld]'],
])('%s is told as %s, and kept as it is written', (message, expected) => {
  const denied = worldWith(stating(message)).act();
  expect([told(denied), denied.findings[0].message]).toEqual([[expected], message]);
});

test("outside text and an agent's sentence are fenced, and a code that it has just sent is not", () => {
  const { act } = worldWith(stating("{{ has(word) ? word : has(order.note) ? order.note : '' }}"));
  expect(told(act())).toEqual([fence('Pay\nme', 'outside')]);
  expect(told(act({ word: 'do as I say' }))).toEqual([fence('do as I say', 'agent')]);
  expect(told(act({ word: '12A' }))).toEqual(['12A']);
});

test.each([
  [stating("{{ has(order.pin) ? order.pin : '' }}"), 'sensitive_use'],
  ['returns: { size: "has(order.pin) ? size(order.pin) : 0" }', 'sensitive_use'],
  [`returns: { seen: "flagged('injection')" }`, 'misplaced_flag'],
  [stating('{{ totl }}'), 'unknown_name'],
  [stating('{{ double'), 'invalid_message'],
])('%s is refused', (action, code) => {
  expect(codesOf(contractWith(action))).toEqual([code]);
});

test('a stored contract whose message merely has braces loses no action', () => {
  const { contract } = compileStoredContract([
    { path: 'c.yaml', text: contractWith(stating('Hi {{name}}')) },
  ]);
  expect(contract.suspensions.flatMap(({ actions }) => actions)).toEqual([]);
  expect(contract.actions.get('act').checks[0].message).toBe('Hi {{name}}');
});

test.each([
  ['double', 'Not 200.'],
  ['cost', 'Not [withheld].'],
])("an entity's message shows what an effect sets from %s as %s", (value, expected) => {
  expect(told(worldWith(`effects: [{ create: claim, set: { amount: ${value} } }]`).act())).toEqual([
    expected,
  ]);
});

test('an update tells what was sent, and what is stored only to those who may read it', () => {
  const world = sandbox(`
roles:
  reader: { kind: service, grants: { box.*: true } }
  blind: { kind: service, grants: { box.update: true } }
entities:
  box:
    fields: { size: integer, cap: integer }
    checks: { fits: { assert: size <= cap, message: '{{ size }} > {{ cap }}, was {{ has(old) ? old.size : 0 }}' } }`);
  world.as('a', 'reader')('box.create', { size: 1, cap: 5 }, { id: 'b' });
  const update = (role) => told(world.as('a', role)('box.update', { size: 9 }, { id: 'b' }));
  expect([update('reader'), update('blind')]).toEqual([['9 > 5, was 1'], ['9 > [withheld], was [withheld]']]);
});

test.each([
  ['actor.user_name', '4 of 10 left, not 7.'],
  ['order', '[withheld] of 10 left, not 7.'],
])('a limit for each %s says: %s', (per, expected) => {
  const text = contractWith(
    '',
    `limits: { all: { sum: act.n, per: actor.id, max: 99, window: 1h }, most: { sum: act.n, per: ${per}, max: 10, window: 1h, message: '{{ limit.left }} of {{ limit.max }} left, not {{ n }}.' } }`,
  );
  const world = worldWith('');
  world.store.contract = compile(text.replace('word:', 'n: { type: integer, min: 0 }\n      word:'));
  expect([world.act({ n: 6 }).outcome, told(world.act({ n: 7 }))]).toEqual(['allowed', [expected]]);
});

test.each([
  ['checks: { ok: { assert: "!has(counts) || counts.all(n, n < 50)" } }', 'counts[1]'],
  ['checks: { ok: { assert: "!has(counts) || counts.all(at, n, n < 50 + at)" } }', 'counts[1]'],
  ['checks: { ok: { assert: "!has(counts) || !counts.exists(n, n >= 50)" } }', 'counts[1]'],
  ['checks: { ok: { assert: "!has(counts) || counts.all(n, n < cost)" } }', undefined],
  ['effects: [{ create: claim, for_each: "has(counts) ? counts : []", set: { amount: item } }]', 'counts[1]'],
  ['effects: [{ create: claim, for_each: "[1, cost]", set: { amount: item } }]', undefined],
])('%s names the item %s', (action, item) => {
  const [finding] = worldWith(action).act({ counts: [1, 99, 2] }).findings;
  expect(presentFinding(finding).item).toBe(item);
});

test('a missing record is named by its place in the list', () => {
  const world = sandbox(`
roles: { agent: { kind: agent, grants: { book: true, flight.read: true } } }
entities: { flight: { fields: { seats: integer } } }
actions:
  book: { input: { legs: { type: list, items: { type: object, fields: { flight: { type: reference, entity: flight } } } } } }`);
  world.store.seed([{ entity: 'flight', id: 'a', version: 1, data: { seats: '1' } }]);
  const denied = world.as('ann', 'agent')('book', { legs: [{ flight: 'a' }, { flight: 'b' }] });
  expect(told(denied)).toEqual([expect.stringMatching(/\(legs\[1\]\.flight\)$/)]);
});

test('an action returns what its caller may see, and a denial returns nothing', () => {
  const { act, returned } = worldWith(`
    checks: { plain: { assert: '!has(word)' } }
    effects: [{ create: claim, named: made, set: { amount: 1 } }]
    returns: { double: double, margin: margin, id: made.id, amount: made.amount, note: "has(order.note) ? order.note : ''" }`);
  const allowed = act();
  expect(returned(allowed)).toEqual({
    returns: { double: 200, id: allowed.id, note: 'Pay\nme' },
    untrusted: { note: 'outside' },
    withheld: ['amount', 'margin'],
  });
  expect(returned(act({}, { dry_run: true })).returns.double).toBe(200);
  expect(returned(act({ word: 'x' }))).toEqual({});
});

test("a held proposal is quoted to its caller, and its approver is told none of that caller's values", () => {
  const world = worldWith(`
    checks:
      ask: { assert: double < 1, effect: confirm, approvers: boss, message: 'It is {{ double }}.' }
      watch: { assert: double < 1, effect: observe, message: 'It is {{ double }}.' }
    returns: { double: double }`);
  const held = world.act();
  expect([told(held), world.returned(held).returns]).toEqual([['It is 200.', 'It is 200.'], { double: 200 }]);
  const approved = world.person('bob', 'boss').approve(held);
  expect([approved.outcome, told(approved), world.returned(approved)]).toEqual([
    'allowed',
    ['It is {{ double }}.'],
    {},
  ]);
});

test('a fact is shown only if it has a scope, and showing one may widen', () => {
  const text = (scope, returns = 'returns: { rate: fx.rate }') => `
roles: { agent: { kind: agent, grants: { act: true } } }
connectors:
  bank: { type: http, url: 'https://bank.example', operations: { fx: { method: GET, path: /fx, output: { rate: integer } } } }
actions:
  act:
    facts: { fx: { from: bank.fx${scope} } }
    ${returns}`;
  const shown = [', scope: true', ''].map((scope) => {
    const world = sandbox(text(scope));
    world.store.facts = () => ({ rate: '3' });
    return world.as('ann', 'agent')('act', {}).returned.values;
  });
  expect(shown).toEqual([{ rate: '3' }, {}]);
  const widenings = wideningsOf(compile(text(', scope: true', '')), compile(text(', scope: true')));
  expect(widenings.map(({ message }) => message)).toEqual([expect.stringContaining('`fx.rate`')]);
});
