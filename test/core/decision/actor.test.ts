import { expect, test } from 'vitest';
import type { Claim, Contract, TokenKind } from '../../../src/core/contract/contract.js';
import { actorOf, holds, type Identity } from '../../../src/core/decision/actor.js';
import type { JsonObject } from '../../../src/core/values/json.js';
import { parseJson } from '../../../src/core/values/parse.js';

const text = { type: 'string', minLength: 0, maxLength: 20 } as const;
const claims: Claim[] = [
  { name: 'cap', path: 'org.cap', shape: { type: 'integer' }, many: false, optional: true },
  { name: 'teams', path: 'teams', shape: text, many: true, optional: true },
];
const role = (name: string, kind: TokenKind, grant: string) =>
  [name, { name, kind, grants: new Map([[grant, {}]]) }] as const;
const contract: Contract = {
  id: 'sha256:0',
  files: [],
  claims: new Map(claims.map((claim) => [claim.name, claim])),
  roles: new Map([
    role('agent', 'agent', 'payment.create'),
    role('auditor', 'human', 'audit.read'),
    role('backoffice', 'service', 'quote.create'),
  ]),
  entities: new Map(),
  actions: new Map(),
};

function identity(overrides: Partial<Identity> = {}): Identity {
  const base = { subject: 'u1', userName: 'alice', agent: null, roles: ['agent'], claims: {} };
  return { ...base, delegated: false, humanClient: false, local: false, ...overrides };
}

const withClaims = (json: string) => actorOf(contract, identity({ claims: parseJson(json) as JsonObject }));
const all = ['agent', 'auditor', 'backoffice'];

test.each([
  [{ roles: all, delegated: true, humanClient: true }, 'agent', ['agent']],
  [{ roles: ['auditor'], delegated: true, local: true }, 'agent', []],
  [{ roles: all, humanClient: true }, 'human', ['auditor']],
  [{ roles: all }, 'agent', ['agent']],
  [{ roles: ['auditor', 'backoffice'] }, 'service', ['backoffice']],
  [{ roles: ['auditor', 'constructor'] }, 'service', []],
  [{ roles: all, local: true }, 'agent', ['agent']],
  [{ roles: ['auditor', 'backoffice'], local: true }, 'human', ['auditor']],
  [{ roles: ['backoffice'], local: true }, 'service', ['backoffice']],
])('%j is of kind %s', (token, kind, roles) => {
  const actor = actorOf(contract, identity(token));
  expect(actor.values).toMatchObject({ kind, roles });
  expect(holds(actor, 'audit.read')).toBe(roles.includes('auditor'));
});

test('declared claims are typed, and nothing else of the token is visible', () => {
  expect(withClaims('{"org":{"cap":9007199254740993},"teams":["a","b"],"other":"x"}').values).toEqual({
    id: 'u1',
    user_name: 'alice',
    kind: 'agent',
    roles: ['agent'],
    cap: '9007199254740993',
    teams: ['a', 'b'],
  });
  expect(withClaims('{"teams":"a"}').values.teams).toEqual(['a']);
});

test.each(['{}', '{"org":{"cap":null}}'])('in %s the claim is absent', (json) => {
  expect(withClaims(json).values).not.toHaveProperty('cap');
  expect(withClaims(json).roles).toHaveLength(1);
});

test.each(['{"org":{"cap":"lots"}}', '{"org":{"cap":[1]}}', '{"teams":["a",{}]}'])(
  'the ill-typed claim in %s voids every role',
  (json) => {
    expect(withClaims(json)).toMatchObject({ kind: 'agent', roles: [] });
  },
);

test.each([
  [1000, 1],
  [1001, 0],
])('a list claim of %i items leaves %i roles', (length, roles) => {
  expect(withClaims(JSON.stringify({ teams: Array.from({ length }, () => 'a') })).roles).toHaveLength(roles);
});

test('an actor is derived once for each identity and contract', () => {
  const alice = identity();
  expect(actorOf(contract, alice)).toBe(actorOf(contract, alice));
  expect(actorOf({ ...contract, roles: new Map() }, alice).roles).toEqual([]);
});
