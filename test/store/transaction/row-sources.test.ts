import { afterAll, beforeAll, expect, test } from 'vitest';
import { asArrays, asOneRow } from '../../../src/store/transaction/row-sources.js';
import { startTestService } from '../../support/service.js';

const types = { text: 'text', bytes: 'bytea', json: 'jsonb', big: 'bigint', list: 'int[]' };
const texts = ['', 'NULL', '{"a",b}\\', "'; --", 'é€😀'.repeat(16), 'é€😀'.repeat(17), 'x\n'.repeat(50_000)];
const rows = [
  ...texts.map((text, at) => ({
    text,
    bytes: Buffer.of(0, at, 255),
    json: { text },
    big: '-9223372036854775808',
    list: [at, 1],
  })),
  { text: null, bytes: null, json: null, big: null, list: null },
];

let service;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

const read = (source, given) => service.sql(`SELECT * FROM ${source.sql(1)} AS given`, source.values(given));

test('rows arrive as they were given, whatever their texts hold', async () => {
  expect(await read(asArrays(types), rows)).toEqual(rows);
  for (const row of rows) expect(await read(asOneRow(types), [row])).toEqual([row]);
});

test('a column that is left out is null', async () => {
  expect(await read(asArrays(types), [{}])).toEqual(rows.slice(-1));
});
