import { expect, it } from 'vitest';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../src/core/compile.js';

const compile = (keys, field = 'string') =>
  compileContract([
    { path: 'contract.yaml', text: `entities: { bill: { ${keys}, fields: { to: ${field} } } }` },
  ]);

it.each([
  ['bills', 'public', 'bills'],
  ['shop.Bills', 'shop', 'Bills'],
  [`'"My.Shop"."a""b"'`, 'My.Shop', 'a"b'],
])('reads the table %s', (text, schema, name) => {
  expect(compile(`table: ${text}`).contract.entities.get('bill').table).toEqual({ schema, name });
});

it('gives one id to the spellings of one mapping, and another to any other', () => {
  const idOf = (...parts) => compile(...parts).contract.id;
  expect(idOf('table: public."bills"', `{ type: string, column: '"to"' }`)).toBe(idOf('table: bills'));
  const others = [
    idOf('table: bills'),
    idOf('table: Bills'),
    idOf('table: bills, key: n'),
    idOf('table: bills', '{ type: string, column: payee }'),
  ];
  expect(new Set(others).size).toBe(others.length);
});

it.each([
  ['invalid_table', 'table: a.b.c'],
  ['invalid_table', `table: '"open'`],
  ['invalid_table', `table: ${'é'.repeat(32)}`],
  ['invalid_table', 'table: pg_catalog.pg_authid'],
  ['invalid_table', 'table: information_schema.tables'],
  ['invalid_column', `table: bills, key: [a, '"a"']`],
  ['misplaced_key', 'key: n'],
  ['misplaced_key', 'description: Own.', '{ type: string, column: payee }'],
  ['invalid_value', 'table: bills', '{ type: string, column: [a, b] }'],
  ['misplaced_key', 'table: bills', '{ type: object, fields: { a: { type: string, column: b } } }'],
])('reports %s for %s', (code, keys, field = 'string') => {
  expect(compile(keys, field).diagnostics).toMatchObject([{ code }]);
});

it('may widen with another table or column', () => {
  const against = (...parts) => wideningsOf(compile('table: bills').contract, compile(...parts).contract);
  expect(against('table: bills')).toEqual([]);
  expect(against('table: drafts')).toMatchObject([{ subject: 'bill', verdict: 'may_widen' }]);
  expect(against('table: bills', '{ type: string, column: payee }')).toMatchObject([{ subject: 'bill.to' }]);
});
