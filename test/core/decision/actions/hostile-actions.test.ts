import { expect, test } from 'vitest';
import { decideRequest } from '../../../../src/core/decision/request.js';
import { nothingStored, State } from '../../../../src/core/decision/state/state.js';
import { compile, sandbox } from '../../../support/sandbox.js';

test.each(['order.total + amount', 'amount > 0 ? amount : order.total'])(
  'an approval is stale once the agent has set the total to %s',
  (total) => {
    const world = sandbox(`
roles:
  admin: { kind: service, grants: { order.create: true } }
  bot: { kind: agent, grants: { order.read: true, edit: true, submit: true } }
  finance: { kind: human }
entities:
  order:
    fields:
      total: { type: integer }
      status: { type: enum, values: [draft, placed], transitions: { moves: [{ from: draft, to: placed, approvers: [finance] }] } }
actions:
  edit:
    input: { order: { type: reference, entity: order }, amount: { type: integer } }
    checks: { is_draft: { assert: order.status == 'draft' } }
    effects: [{ update: order, set: { total: '${total}' } }]
  submit:
    input: { order: { type: reference, entity: order } }
    effects: [{ update: order, set: { status: "'placed'" } }]
`);
    const alice = world.as('alice', 'bot');
    world.as('root', 'admin')('order.create', { total: 10, status: 'draft' }, { id: 'o' });
    const held = alice('submit', { order: 'o' });
    expect(alice('edit', { order: 'o', amount: 9000 }).outcome).toBe('allowed');
    expect(world.person('bob', 'finance').approve(held).found).toEqual(['approval stale']);
  },
);

test.each([
  ['order.total + extra', []],
  ['extra > 9 ? extra : order.total', ['approval stale']],
])('when a held action sets a total to %s and it moves meanwhile, approval finds %j', (total, found) => {
  const world = sandbox(`
roles:
  admin: { kind: service, grants: { order.create: true, order.update: true } }
  bot: { kind: agent, grants: { order.read: true, place: true } }
  finance: { kind: human }
entities:
  order: { fields: { total: { type: integer }, placed: { type: boolean } } }
actions:
  place:
    input: { order: { type: reference, entity: order }, extra: { type: integer } }
    checks: { agreed: { assert: false, effect: confirm, approvers: [finance] } }
    effects: [{ update: order, set: { total: '${total}' } }, { update: order, set: { placed: true } }]
`);
  const admin = world.as('root', 'admin');
  admin('order.create', { total: 10, placed: false }, { id: 'o' });
  const held = world.as('alice', 'bot')('place', { order: 'o', extra: 5 });
  admin('order.update', { total: 9000 }, { id: 'o' });
  expect(world.person('bob', 'finance').approve(held).found).toEqual(found);
});

const citing = (value) => `
roles:
  admin: { kind: service, grants: { paper.create: true, profile.create: true } }
  bot: { kind: agent, grants: { paper.read: record.public == true, cite: true } }
entities:
  paper: { fields: { public: { type: boolean } } }
  profile: { fields: { wanted: { type: string, max_length: 50, agent_writable: A wish. } } }
  citation: { fields: { paper: { type: reference, entity: paper } } }
actions:
  cite:
    input: { open: { type: reference, entity: paper }, text: { type: string, max_length: 50 } }
    effects:
      - { update: 'records.profile[actor.user_name]', set: { wanted: text } }
      - { create: citation, set: { paper: "${value}" } }
`;

test.each([
  'text',
  'records.profile[actor.user_name].wanted',
  "text == '' ? open : text",
  '([open] + [text])[1]',
  '[open, text][1]',
  'replaceAt([open], [0], [text])[0]',
  "merge({'p': open}, {'p': text}).p",
])("an agent's text does not become a reference outside its scope through %s", (value) => {
  const world = sandbox(citing(value));
  const admin = world.as('root', 'admin');
  admin('paper.create', { public: true }, { id: 'open' });
  admin('paper.create', { public: false }, { id: 'hidden' });
  admin('profile.create', { wanted: '' }, { id: 'alice' });
  const cited = world.as('alice', 'bot')('cite', { open: 'open', text: 'hidden' });
  expect(cited.found).toEqual(['param_binding reference paper']);
});

test("a loop's writes ask for the records of their entity's checks in one round", () => {
  const world = sandbox(`
roles:
  admin: { kind: service, grants: { tag_all: true, word.read: true } }
entities:
  word: { fields: {} }
  tag:
    fields: { word: { type: string } }
    checks: { known: { assert: word in records.word } }
actions:
  tag_all:
    input: { words: { type: list, items: string } }
    effects: [{ create: tag, for_each: words, set: { word: item } }]
`);
  const words = Array.from({ length: 100 }, (_, index) => `w${index}`);
  const proposal = { action: 'tag_all', input: { words }, unset: [], dryRun: false };
  const { missing } = decideRequest(
    world.store.contract,
    { kind: 'propose', identity: world.as('root', 'admin').identity, proposal },
    new State({ get: (table) => (table === 'records' ? undefined : nothingStored[table]) }),
    { now: '2026-01-01T00:00:00.000000000Z', newId: () => 'x' },
  );
  expect(new Set(missing.keys.map(({ key }) => key)).size).toBe(100);
});

test.each([
  ['{ type: list, items: plan }', '[plan]', 'quote.terms[0].credit'],
  ['{ type: list, items: plan }', '[plan]', 'sum(quote.terms.map(each, each.credit))'],
  ['{ type: object, fields: { plan: plan } }', "{'plan': plan}", 'quote.terms.plan.credit'],
])('a pick stored in %s as %s is a write of the anchor in %s', (type, value, cap) => {
  const text = `
types: { plan: { type: reference, entity: plan } }
roles:
  bot: { kind: agent, grants: { plan.read: true, quote.read: true, payment.create: true, switch: true } }
entities:
  plan: { fields: { credit: { type: integer } } }
  quote: { fields: { terms: ${type} } }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: integer, param_binding: { assert: 'value <= ${cap}' } }
actions:
  switch:
    input: { quote: { type: reference, entity: quote }, plan: { type: plan } }
    effects: [{ update: quote, set: { terms: "${value}" } }]
`;
  expect(() => compile(text)).toThrow('writable_anchor');
});

const drawing = (action, input) => `
roles:
  admin: { kind: service, grants: { quote.create: true, quote.read: true, ${action}: true, tip: true } }
entities:
  quote: { fields: { cap: { type: integer } } }
  receipt: { fields: {} }
actions:
  ${action}:
    input: { quote: { type: reference, entity: quote }, ${input}: { type: integer, param_binding: { draws_down: quote.cap } } }
    effects: [{ create: receipt }]
  tip:
    input: { quote: { type: reference, entity: quote }, amount: { type: integer, param_binding: { draws_down: quote.cap } } }
    effects: [{ create: receipt }]
`;

test.each([
  ['send', 'amount'],
  ['pay', 'sum'],
])('what pay.amount drew stays drawn once it is called %s.%s', (action, input) => {
  const world = sandbox(drawing('pay', 'amount'));
  const admin = world.as('root', 'admin');
  admin('quote.create', { cap: 100 }, { id: 'q' });
  admin('pay', { quote: 'q', amount: 60 });
  admin('tip', { quote: 'q', amount: 10 });
  world.store.contract = compile(drawing(action, input));
  const found = [31, 30].map((amount) => admin(action, { quote: 'q', [input]: amount }).found);
  expect(found).toEqual([[`limit draws_down ${input}`], []]);
});

const looping = ({ when = 'true', size = 'item', check = 'true', items }) => `
roles:
  admin: { kind: service, grants: { spray: true } }
entities:
  speck:
    fields: { size: { type: integer }, seen: { type: list, items: integer, max_length: 500, optional: true } }
    checks: { sound: { assert: '${check}' } }
actions:
  spray:
    input: { sizes: { type: list, items: integer, max_length: ${items} } }
    effects: [{ create: speck, for_each: sizes, when: '${when}', set: { size: '${size}' } }]
`;

test.each([
  { when: 'sizes.exists(other, other > item)' },
  { size: 'size(sizes.filter(other, other > item))' },
  { check: '!has(seen) || seen.all(a, seen.exists(b, a == b))' },
])('the cost of an action counts each turn of a loop: %o', (costly) => {
  expect(() => compile(looping({ ...costly, items: 10_000 }))).toThrow('too_costly');
  expect(() => compile(looping({ ...costly, items: 5 }))).not.toThrow();
});

test('a long loop of cheap turns compiles', () => {
  expect(() => compile(looping({ when: 'item > 0', items: 10_000 }))).not.toThrow();
});
