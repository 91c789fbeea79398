import { afterAll, expect, it } from 'vitest';
import { startBeside } from './application.js';

const { service, sql, close } = await startBeside(
  `CREATE TABLE parts (id int PRIMARY KEY, name varchar(5) NOT NULL, stock smallint CONSTRAINT in_stock CHECK (stock >= 0),
     whole int REFERENCES parts);
   INSERT INTO parts VALUES (1, 'old', 1)`,
  `
roles:
  loader: { kind: service, grants: { part.create: true, part.update: true, part.read: true } }
entities:
  part:
    table: parts
    fields:
      name: { type: string, optional: true }
      stock: { type: integer, optional: true }
      whole: { type: reference, entity: part, optional: true }
`,
);
afterAll(close);

it("finds in an import's check the rows that the table cannot take, and writes none", async () => {
  const rows = [
    { id: '1', input: { stock: -1 } },
    { id: '2', input: { name: 'frame' } },
    { id: '3', input: { name: 'wheel', whole: '2' } },
    { id: '4', input: { name: 'handlebar' } },
    { id: '5', input: { name: 'bell', stock: 99999 } },
    { id: '6', input: {} },
    { id: 'seven', input: { name: 'lamp' } },
  ];
  const check = { rows, dry_run: true, overwrite: true };
  const { body } = await service.call(service.token('lou', 'loader'), 'POST', '/v1/imports/part', check);
  expect(body.results.map(({ result, findings }) => findings?.[0].message ?? result)).toEqual([
    expect.stringContaining('in_stock'),
    'created',
    'created',
    expect.stringContaining('too long'),
    expect.stringContaining('out of range'),
    expect.stringContaining('needs a value (name)'),
    expect.stringContaining('part.id'),
  ]);
  expect(await sql('SELECT id, stock FROM parts')).toEqual([{ id: 1, stock: 1 }]);
});
