import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compileStoredContract } from '../../src/core/compile.js';

const idOf = (text: string) => compileStoredContract([{ path: 'contract.yaml', text }]).contract?.id;

// Each id is what 0.1.0 printed. If one changes, so does the id of a contract that is named in a signed log.
test('a contract with every key of 0.1.0 keeps its id', () => {
  const text = readFileSync(new URL('0.1.0/every-key.yaml', import.meta.url), 'utf8');
  expect(idOf(text)).toBe('sha256:4c06e96881a5a9147bbe409bf9ca692b562308b637be2077b382ddfa001ba9c3');
});

test('a contract that leaves every optional section out keeps its id', () => {
  expect(idOf('entities: { note: { fields: { text: string } } }')).toBe(
    'sha256:c2d7ee8699c8d0dc0256abf340923b9872e4e21281e0bb565ebb7c1b92b82762',
  );
});
