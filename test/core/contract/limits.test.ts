import { Ajv } from 'ajv';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';

const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync('schema/contract.schema.json', 'utf8')),
);

const textOf = ({ limits = '', checks = '', when = 'record.owner == actor.id', reason = 'Intended.' }) => `
actor: { claims: { home: { type: string } } }
roles:
  bot: { kind: agent, grants: { order.create: true, order.update: { when: '${when}', fields: [total] } } }
  helper: { kind: agent }
  clerk: { kind: human }
  robot: { kind: service }
entities:
  shop: { fields: { rent: { type: currency }, city: { type: string } } }
  order:
    fields:
      owner: { type: string, param_binding: { bind: actor.id } }
      alias: { type: string, param_binding: { bind: owner } }
      placed: { type: datetime, param_binding: { bind: now } }
      shop: { type: reference, entity: shop, param_binding: { bind: actor.home } }
      total: { type: currency, agent_writable: ${reason} }
      note: { type: string, optional: true }
    checks: { ${checks} }
limits: { ${limits} }`;

const errorsOf = (parts) =>
  (compileContract([{ path: 'a.yaml', text: textOf(parts) }]).diagnostics ?? []).map((d) => [
    d.code,
    d.text,
    d.hint,
  ]);
const limit = (keys, name = 'a') => `${name}: { max: 1, window: 1h, ${keys} }`;
const counting = (keys) => ({ limits: limit(`count: order.create, ${keys}`) });
const sized = (keys) => ({ limits: `a: { count: order.create, ${keys} }` });
const checking = (keys) => ({ checks: `c: { assert: total < 9, ${keys} }` });

const refusedBySchemaToo = [
  [{ limits: limit('per: actor.id') }, 'missing_key', 'a', '`sum:'],
  [counting('sum: order.total'), 'invalid_limit', 'a', 'two limits'],
  [{ limits: limit('count: []') }, 'invalid_value', '[]', 'at least one'],
  [{ limits: limit('sum: order') }, 'invalid_limit', 'order', 'payment.amount'],
  [{ limits: limit('count: order.read') }, 'invalid_value', 'read', '`delete`'],
  [{ limits: limit('count: [order.create, order.create]') }, 'duplicate', 'order.create', 'Remove'],
  [{ limits: limit('count: order.create', 'frozen') }, 'reserved_name', 'frozen', 'another name'],
  [{ limits: 'a: { sum: order.total, max: -0.5, window: 1h }' }, 'invalid_number', '-0.5', 'from 0'],
  [sized('window: 1h'), 'missing_key', 'a', 'max:'],
  [sized('max: 1'), 'missing_key', 'a', 'window:'],
  [sized('max: 1, window: 60'), 'invalid_duration', '60', '`24h`'],
  [sized('max: 1, window: 1.5h'), 'invalid_duration', '1.5h', '`1h30m`'],
  [sized('max: 1, window: 0s'), 'invalid_duration', '0s', '1s to 366d'],
  [counting('roles: []'), 'invalid_value', '[]', 'at least one'],
  [counting('per: '), 'wrong_type', expect.any(String), 'one expression'],
  [counting('expires: 1h'), 'misplaced_key', '1h', 'effect: confirm'],
  [checking('effect: freeze'), 'invalid_value', 'freeze', '`confirm`'],
  [checking('effect: observe, approvers: [clerk]'), 'misplaced_key', '[clerk]', 'effect: confirm'],
  [checking('effect: confirm, approvers: []'), 'invalid_value', '[]', 'at least one'],
  [checking('on: [delet]'), 'invalid_value', 'delet', 'Did you mean `delete`?'],
  [checking('on: []'), 'invalid_value', '[]', 'at least one'],
  [{ checks: 'stale: { assert: true }' }, 'reserved_name', 'stale', 'another name'],
  [{ reason: 'true' }, 'wrong_type', 'true', 'Say why'],
  [{ reason: '" "' }, 'invalid_value', '" "', 'Say why'],
];

test.each([
  ...refusedBySchemaToo,
  [{ limits: limit('sum: ordr.total') }, 'unknown_entity', 'ordr', 'Did you mean `order`?'],
  [{ limits: limit('sum: order.totl') }, 'unknown_field', 'totl', 'Did you mean `total`?'],
  [{ limits: limit('sum: order.note') }, 'invalid_limit', 'note', 'number field'],
  [{ limits: limit('sum: [order.total, shop.rent], per: owner') }, 'unknown_name', 'owner', ''],
  [sized('max: 1.5, window: 1h'), 'invalid_number', '1.5', 'whole number'],
  [sized('max: 1, window: 366d1s'), 'invalid_duration', '366d1s', '1s to 366d'],
  [counting('per: now'), 'invalid_limit_key', 'now', '`window`'],
  [counting('per: actor.roles'), 'invalid_limit_key', 'actor.roles', 'single values'],
  [counting('per: actor.agent'), expect.stringContaining('optional'), 'actor.agent', 'has('],
  [counting('per: [owner, (owner)]'), 'duplicate', '(owner)', ''],
  [counting('roles: [bott]'), 'unknown_role', 'bott', 'Did you mean `bot`?'],
  [counting('effect: freeze, roles: [bot, robot]'), 'freeze_not_for_role', 'robot', 'effect: deny'],
  [checking('effect: confirm, approvers: [usr]'), 'unknown_role', 'usr', 'Did you mean `user`?'],
  [checking('effect: confirm, approvers: [bot]'), 'approver_not_human', 'bot', '`human`'],
  [checking('effect: confirm, expires: 31d'), 'invalid_duration', '31d', '1s to 30d'],
  [{ ...counting(''), checks: 'a: { assert: true }' }, 'duplicate', 'a', 'Rename'],
])('refuses %j', (parts, code, text, hint) => {
  expect(errorsOf(parts)).toEqual([[code, text, expect.stringContaining(hint)]]);
});

test.each(refusedBySchemaToo)('the JSON Schema refuses %j', (parts) => {
  expect(fitsSchema(parse(textOf({})))).toBe(true);
  expect(fitsSchema(parse(textOf(parts)))).toBe(false);
});

describe('a key', () => {
  const fromInput = [['limit_key_from_input', 'a', expect.stringContaining('per: actor.user_name')]];

  test.each([
    '[]',
    'actor.id',
    '"has(actor.agent) ? actor.agent : actor.id"',
    'owner',
    'record.owner',
    'alias',
    'shop',
    'shop.id',
  ])('%s stands alone', (per) => {
    expect(errorsOf(counting(`per: ${per}`))).toEqual([]);
  });

  test.each(['total', 'record.total', '[actor.id, total]', 'placed', 'shop.city', 'has(note)', 'record.id'])(
    '%s needs a companion',
    (per) => {
      expect(errorsOf(counting(`per: ${per}`))).toEqual(fromInput);
    },
  );

  test.each([
    ['record.owner == actor.id && record.total < 5', []],
    ['true', fromInput],
    ['record.owner == actor.id || record.total < 5', fromInput],
    ['record.owner != actor.id', fromInput],
    ['record.owner == actor.home', fromInput],
  ])('bound from the actor, when an agent may update where %s', (when, errors) => {
    expect(errorsOf({ when, limits: limit('sum: order.total, per: owner') })).toEqual(errors);
  });

  test.each([
    ['count: [order.create, order.update], per: actor.id', []],
    ['count: [order.create, order.update, shop.create], effect: confirm', []],
    ['count: [order.create, order.update], roles: [bot, helper]', []],
    ['count: [order.create, order.update], roles: [bot]', fromInput],
    ['count: [order.create, order.update], effect: observe', fromInput],
    ['count: order.create', fromInput],
    ['sum: order.total', fromInput],
  ])('from input, beside %s', (companion, errors) => {
    const limits = `${limit('count: [order.create, order.update], per: total')}, ${limit(companion, 'b')}`;
    expect(errorsOf({ limits })).toEqual(errors);
  });
});
