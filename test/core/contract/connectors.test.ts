import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { compile } from '../../support/sandbox.js';

const text = readFileSync('test/core/contract/every-key.yaml', 'utf8');
const contract = compile(text);

test('a connector compiles with its defaults', () => {
  expect(contract.operations.get('desk.note').connector).toEqual({
    name: 'desk',
    url: 'http://localhost:9000/mcp',
    headers: new Map(),
    idempotent: false,
    idempotencyHeader: 'Idempotency-Key',
    timeoutMs: 10_000,
  });
  expect(contract.operations.get('carrier.get_policy').sources.get('holder')).toEqual(['holders', '0', 'id']);
});

test.each([
  ['', { header: 'Authorization', scheme: 'bearer' }],
  [', header: X-Key', { header: 'X-Key', scheme: 'raw' }],
  [', scheme: basic', { header: 'Authorization', scheme: 'basic' }],
])('auth with %j', (keys, auth) => {
  const { operations } = compile(text.replace(', header: X-Key, scheme: basic', keys));
  expect(operations.get('carrier.claim').connector.auth).toEqual({ secret: 'carrier_key', ...auth });
});

test.each([
  ['carrier.example/v2', 'carrier.example/v3'],
  ['carrier_key', 'other_key'],
  ['Api-Version: 3', 'Api-Version: 4'],
  ['idempotent: true', 'idempotent: false'],
  ['timeout: 20s', 'timeout: 21s'],
  ['path: /claims', 'path: /claim'],
  ['holders.0.id', 'holders.1.id'],
  ['items: string, untrusted: true', 'items: string'],
  ['number: number }', 'number: number + 1 }'],
  ['record.holder ==', 'record.holder !='],
  ['worth > 1', 'worth > 2'],
  ['text: note', 'text: actor.id'],
])('the id changes with %j', (from, to) => {
  expect(compile(text.replace(from, to)).id).not.toBe(contract.id);
});

test('the id stays with a spelled-out default or a last slash', () => {
  const same = text.replace('example/v2', 'example/v2/').replace('type: mcp', 'type: mcp\n    timeout: 10s');
  expect(compile(same).id).toBe(contract.id);
});

describe('the anchor check', () => {
  const codesOf = (action, grants = '') =>
    compileContract([
      {
        path: 'a.yaml',
        text: `
roles:
  bot: { kind: agent, grants: { act: true, pay: true, wallet.read: true, ${grants} } }
connectors:
  psp:
    type: http
    url: https://psp.example
    operations:
      get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
      pay: { method: POST, path: /pay, input: { n: integer } }
entities: { wallet: { fields: { cap: integer, account: string } } }
actions:
  pay:
    input: { n: { type: integer, param_binding: { assert: 'value <= records.wallet[actor.id].cap' } } }
    effects: [{ call: psp.pay, with: { n: n } }]
  act: { input: { code: string, n: integer }, ${action} }`,
      },
    ]).diagnostics?.map(({ code }) => code) ?? [];
  const setting = (value) => `facts: { plan: { from: psp.get, with: { id: code }, scope: true } },
    effects: [{ update: 'records.wallet[actor.id]', set: { cap: ${value} } }]`;

  test('guards the rules of an action that only calls', () => {
    expect(codesOf('', 'wallet.update: { fields: [cap] }')).toEqual(['writable_anchor']);
  });

  test('takes a value from a fact as a choice, unless input is mixed in', () => {
    expect(codesOf(setting('plan.cap'))).toEqual([]);
    expect(codesOf(setting('plan.cap + n'))).toEqual(['writable_anchor']);
  });

  test('guards the stored arguments of a fact that has no scope', () => {
    const fact = (scope) =>
      `facts: { own: { from: psp.get, with: { id: 'records.wallet[actor.id].account' }${scope} } }`;
    const grant = 'wallet.update: { fields: [account] }';
    expect(codesOf(fact(''), grant)).toEqual(['writable_anchor']);
    expect(codesOf(fact(', scope: record.id == actor.id'), grant)).toEqual([]);
  });
});
