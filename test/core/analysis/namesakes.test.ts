import { expect, test } from 'vitest';
import { withoutNamesakes } from '../../../src/core/analysis/checks/check-namesakes.js';
import { compileContract } from '../../../src/core/compile.js';

const tenancy = { tenantClaim: 'org', userClaim: 'name', globalClaims: [] as string[], isShared: () => true };
const user = 'actor.user_name';
const mine = `record.user == ${user}`;
const ours = 'record.org == actor.tenant';

function suspended(action: string, { claims = '', ...given } = {}) {
  const text = `
actor: { claims: { customer: { type: string }, cap: { type: integer }, company: { type: string, claim: org }, ${claims} } }
functions: { owns: { params: [name], value: name == actor.user_name } }
roles: { office: { kind: service, grants: { act: true, order.read: true } } }
entities:
  order:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      maker: string
      charge: string
connectors:
  psp:
    type: http
    operations:
      get: { method: GET, path: '/{id}', input: { id: string }, output: { id: string, user: string, org: string } }
      send: { method: POST, path: /send, input: { to: string, org: { type: string, optional: true } } }
actions:
  make: { effects: [{ create: order, set: { maker: actor.id, charge: "'ch_1'" } }] }
  act:
    ${action}`;
  const compiled = compileContract([{ path: 'c.yaml', text }]);
  expect(compiled.diagnostics).toBeUndefined();
  const { suspensions = [] } = withoutNamesakes(compiled.contract, { ...tenancy, ...given });
  return suspensions.flatMap(({ actions }) => actions);
}

const check = (assert: string, more = '') => `checks: { c: { assert: "${assert}", ${more} } }`;
const bound = (binding: string) => `input: { to: { type: string, param_binding: { ${binding} } } }`;
const fact = (scope: string, more = '', id = 'to') => `input: { to: string }
    facts: { charge: { from: psp.get, with: { id: "${id}" }, scope: "${scope}" } }
    effects: [{ call: psp.send, with: { to: charge.id } }]
    ${more}`;
const call = (to: string, more = 'input: { to: string }', org = '') => `${more}
    effects: [{ call: psp.send, with: { to: "${to}", ${org} } }]`;
const onOrder = 'input: { order: { type: reference, entity: order } }';

test.each([
  ['a scope', fact(mine)],
  ["a scope by the token's subject", fact('record.user == actor.id')],
  ['a scope by a declared claim', fact('record.user == actor.customer')],
  ['a scope in a function', fact('owns(record.user)')],
  ['a scope with the tenant as an alternative', fact(`${mine} || ${ours}`)],
  ['a scope with the tenant on one side', fact(`${mine} && (${ours} || record.org == '')`)],
  ['a scope that only bars a tenant', fact(`${mine} && actor.tenant != 'x'`)],
  ['a negated scope', fact(`!(record.user != ${user})`)],
  ['a conditional scope', fact(`record.user != ${user} ? false : true`)],
  ["a fact's argument", fact('true', '', user)],
  ['a check on a fact', fact('true', check(`charge.user == ${user}`))],
  ['a choice in an answer', fact('true', `returns: { id: "charge.user == ${user} ? charge.id : ''" }`)],
  [
    'a filter in an answer',
    fact('true', `returns: { all: "[charge].filter(c, c.user == ${user}).map(c, c.id)" }`),
  ],
  ['a tenant that is only observed', fact(mine, check('charge.org == actor.tenant', 'effect: observe'))],
  ['a tenant in a rule about something else', fact(mine, check("actor.tenant == 'a' || to != ''"))],
  ["a call's argument", call(user)],
  ['a let', call('path', `let: { path: "'/data/' + ${user}" }`)],
  ['a bound input', call('to', bound(`bind: ${user}`))],
  ['an asserted input', call('to', bound(`assert: "within(value, '/data/' + ${user})"`))],
  [
    'a forwarded input',
    `forward: psp.send\n    input: { to: { param_binding: { assert: value == ${user} } } }`,
  ],
  ['a check on an input', call('to', `input: { to: string }\n    ${check(`to == ${user}`)}`)],
  ['a field that is bound to the user', call('order.owner', onOrder)],
  ['a field that an effect sets to the user', call('order.maker', onOrder)],
])('%s cannot tell namesakes apart', (_, action) => {
  expect(suspended(action)).toEqual(['act']);
});

test('nor can a claim that only bears the name `tenant`', () => {
  expect(suspended(fact(`${mine} && ${ours}`), { claims: 'tenant: { type: string }' })).toEqual(['act']);
});

test.each([
  ['a scope with the tenant', fact(`${mine} && ${ours}`)],
  ['a scope with the claim that names the tenant', fact(`${mine} && record.org == actor.company`)],
  ['a check that adds the tenant', fact(mine, check('charge.org == actor.tenant'))],
  ['a key of both', call(`key(actor.tenant, ${user})`)],
  ['a call that sends both', call(user, '', 'org: actor.tenant')],
  [
    'a folder for each tenant',
    call('to', bound(`assert: "within(value, '/' + actor.tenant + '/' + ${user})"`)),
  ],
  ['a call that goes by nobody', call('to')],
  [
    "a value from the user's own record",
    call('order.charge', `${onOrder}\n    ${check(`order.owner == ${user}`)}`),
  ],
  ['a bound from a claim', call('to', bound('assert: size(value) <= actor.cap'))],
  ['a check that bars the user', call('to', bound(`assert: value != ${user}`))],
])('%s goes on', (_, action) => {
  expect(suspended(action)).toEqual([]);
});

test('so does any action at an account of its own, or by a global claim', () => {
  expect(suspended(fact(mine), { isShared: () => false })).toEqual([]);
  expect(suspended(fact(mine), { globalClaims: ['name'] })).toEqual([]);
  expect(suspended(fact(mine), { globalClaims: ['sub'] })).toEqual(['act']);
});
