import { Ajv } from 'ajv';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';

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

test('the language reference names every key', () => {
  const owners = [schema, ...Object.values(schema.definitions)];
  const keys = owners.flatMap(({ properties = {} }) => Object.keys(properties));
  expect(keys.filter((key) => !new RegExp(`\`${key}[\`:]|\\b${key}: ?`).test(page))).toEqual([]);
});
