import { Ajv } from 'ajv';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';
import { sandbox } from '../../support/sandbox.js';

const page = readFileSync('docs/reference/contracts.md', 'utf8');
const schema = JSON.parse(readFileSync('schema/contract.schema.json', 'utf8'));
const files = [...page.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text], n) => ({
  path: `${n}.yaml`,
  text,
}));

test("the language reference's examples make one valid contract", () => {
  const { contract, diagnostics } = compileContract(files);
  expect(diagnostics).toBeUndefined();
  expect(contract.actions.get('refund_order').effects).toHaveLength(2);

  const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(schema);
  expect(files.filter(({ text }) => !fitsSchema(parse(text)))).toEqual([]);
});

test.each([
  ['pending', ['allowed', 'pending']],
  ['shipped', ['pending', 'pending']],
])('refunding a %s order line by line needs a manager as the whole would', (status, outcomes) => {
  const world = sandbox('roles: { agent: { kind: agent } }');
  world.store.contract = compileContract(files).contract;
  const lines = ['a', 'b'].map((sku) => ({ sku, price: '150' }));
  const data = { customer: 'ann', address: { city: 'Ulm' }, lines, total: '300', status };
  world.store.seed([{ entity: 'order', id: 'o', version: 1, data }]);
  const ann = world.as('ann', 'agent');
  ann.identity.claims = { app: { regions: ['eu'] } };
  expect(lines.map(({ sku }) => ann('refund_order', { order: 'o', skus: [sku] }).outcome)).toEqual(outcomes);
});

test('the language reference names every key', () => {
  const owners = [schema, ...Object.values(schema.definitions)];
  const keys = owners.flatMap(({ properties = {} }) => Object.keys(properties));
  expect(keys.filter((key) => !new RegExp(`\`${key}[\`:]|\\b${key}: ?`).test(page))).toEqual([]);
});
