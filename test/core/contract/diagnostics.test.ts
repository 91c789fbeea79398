import { Ajv } from 'ajv';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';

const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync('schema/contract.schema.json', 'utf8')),
);
const indented = (text) => text.replace(/^(?=.)/gm, '      ');

const withAction = (action) => `actions:
  act:
    input: { order: { type: reference, entity: order }, memo: { type: string, optional: true } }
${action.replace(/^(?=.)/gm, '    ')}
entities:
  order:
    fields:
      owner: { type: string, param_binding: { bind: actor.id } }
      status: { type: enum, values: [open, closed] }
      note: { type: string, optional: true }`;

function filesOf({ files, fields, grants, action }) {
  if (action) return [{ path: 'a.yaml', text: withAction(action) }];
  const texts = files ?? {
    'a.yaml': fields
      ? `entities:\n  item:\n    fields:\n${indented(fields)}`
      : `roles:\n  bot:\n    kind: agent\n    grants:\n${indented(grants)}
entities: { item: { fields: { owner: { type: string }, title: { type: string } } } }`,
  };
  return Object.entries(texts).map(([path, text]) => ({ path, text }));
}

describe.each(readdirSync('test/core/contract/cases'))('%s', (name) => {
  const cases = parse(readFileSync(`test/core/contract/cases/${name}`, 'utf8'));

  test.each(cases)('$name', (each) => {
    const files = filesOf(each);
    const { diagnostics = [] } = compileContract(files);
    expect(diagnostics.map((d) => [d.code, `${d.file}:${d.line}:${d.column}`, d.text, d.hint])).toEqual(
      each.errors.map(([code, place, text, hint]) => [code, place, text, expect.stringContaining(hint)]),
    );

    const fromWindows = files.map(({ path, text }) => ({
      path,
      text: `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    }));
    expect(compileContract(fromWindows.reverse())).toEqual({ diagnostics });
  });

  test.each(cases.filter(({ schema }) => schema === 'refuses'))('the JSON Schema refuses $name', (each) => {
    expect(fitsSchema(parse(filesOf(each)[0].text, { merge: true }))).toBe(false);
  });
});

test.each(['contracts/payments/payments.yaml', 'test/core/contract/every-key.yaml'])(
  'the compiler and the JSON Schema both accept %s',
  (path) => {
    const text = readFileSync(path, 'utf8');
    expect(compileContract([{ path, text }]).diagnostics).toBeUndefined();
    fitsSchema(parse(text, { merge: true }));
    expect(fitsSchema.errors).toBeNull();
  },
);
