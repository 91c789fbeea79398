import { expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { compile, sandbox } from '../../support/sandbox.js';

const compiled = (...texts) => compileContract(texts.map((text, at) => ({ path: `${at}.yaml`, text })));
const codesOf = (...texts) => compiled(...texts).diagnostics?.map(({ code }) => code);

const small = "{ assert: n < 5, message: 'Not {{ n }}.' }";
const users = (checks) => `
entities: { box: { fields: { n: integer }, checks: ${checks} } }
actions: { act: { input: { n: integer }, checks: ${checks} } }`;

test('a check shared from another file means what it would if it were written out', () => {
  const shared = compiled(`checks: { small: ${small} }`, users('[small, { odd: { assert: n != 2 } }]'));
  expect(shared.contract.id).toBe(compile(users(`{ odd: { assert: n != 2 }, small: ${small} }`)).id);
});

test('a shared check that does not suit one use points at that use', () => {
  const { diagnostics } = compiled(
    `checks: { small: { assert: n < 5 } }`,
    users('[small]'),
    'actions: { other: { checks: [small] } }',
  );
  expect(diagnostics).toMatchObject([{ code: 'unknown_name', file: '0.yaml', related: { file: '2.yaml' } }]);
});

test.each([
  ['{}', 'unused_check'],
  ['[smal]', 'unknown_check'],
  [`[small, { small: ${small} }]`, 'duplicate'],
])('checks: %s is refused', (checks, code) => {
  expect(codesOf(`checks: { small: ${small} }`, users(checks))).toContain(code);
});

const roles = (grants, kind = 'service') => `
roles: { clerk: { kind: ${kind}, grants: { ${grants} } } }
entities: { box: { fields: { n: integer, m: integer } } }`;

test("a grant for all of an entity's operations is the four, but for those that are written", () => {
  const terms = '{ when: record.n > 0, fields: [n] }';
  const written = `box.create: ${terms}, box.update: ${terms}, box.delete: record.n > 0, box.read: true`;
  expect(compile(roles(`box.*: ${terms}, box.read: true`)).id).toBe(compile(roles(written)).id);
  expect(codesOf(roles('box.*: true', 'agent'))).toEqual(['missing_fields']);
  expect([codesOf(roles('audit.*: true')), codesOf(roles('bx.*: true'))]).toEqual([
    ['unknown_grant'],
    ['unknown_entity'],
  ]);
});

test('an object that drops unknown members stores none, and those within it still deny theirs', () => {
  const world = sandbox(`
roles: { clerk: { kind: service, grants: { box.*: true } } }
entities:
  box:
    fields:
      part: { type: object, unknown_members: drop, fields: { inner: { type: object, fields: { a: string } } } }`);
  const create = (part) => world.as('a', 'clerk')('box.create', { part });
  expect(world.read('box', create({ inner: { a: 'x' }, extra: 1 }).id)).toEqual({
    part: { inner: { a: 'x' } },
  });
  expect(create({ inner: { a: 'x', extra: 1 } }).found).toEqual(['shape unknown_field part']);
});

const tickets = (id) => `
roles:
  agent: { kind: agent, grants: { ticket.create: true, buy: true } }
  boss: { kind: human }
entities:
  ticket:
    id: ${id}
    fields: { n: integer }
    checks: { big: { assert: n < 100, effect: confirm, approvers: boss } }
actions: { buy: { effects: [{ create: ticket, for_each: '[1, 2, 3]', set: { n: item } }] } }`;
const short = tickets('{ prefix: T-, length: 6 }');
const taken = (id) => [{ entity: 'ticket', id, version: 1, data: { n: '0' } }];

test('a short id that is taken is drawn again', () => {
  const [first, second] = [sandbox(short), sandbox(short)];
  const ids = first
    .as('ann', 'agent')('buy', {})
    .writes.map(({ id }) => id);
  expect(new Set(ids.filter((id) => /^T-[0-9A-HJKMNP-TV-Z]{6}$/.test(id))).size).toBe(3);
  second.store.seed(taken(ids[1]));
  const again = second
    .as('ann', 'agent')('buy', {})
    .writes.map(({ id }) => id);
  expect(again.map((id, at) => id === ids[at])).toEqual([true, false, true]);
});

test('an approval keeps the short id that was shown, and is stale if that is taken by then', () => {
  const world = sandbox(short);
  const [kept, lost] = [100, 101].map((n) => world.as('ann', 'agent')('ticket.create', { n }));
  world.store.seed(taken(lost.held.writes[0].id));
  const boss = world.person('bob', 'boss');
  expect([boss.approve(kept).id, boss.approve(lost).found]).toEqual([
    kept.held.writes[0].id,
    ['approval stale'],
  ]);
});

test.each(['{ length: 5 }', '{ length: 13 }', "{ prefix: 'a/' }", 'short'])('id: %s is refused', (id) => {
  expect(codesOf(tickets(id))).toHaveLength(1);
});
