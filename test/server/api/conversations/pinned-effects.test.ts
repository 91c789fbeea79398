import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../../../support/service.js';
import { converse } from './desk.js';

const contract = `
roles:
  agent:
    kind: agent
    grants: { quote.read: true, claim.read: true, settle: true, withdraw: true, renew: true }
  orchestrator: { kind: service, grants: { conversation.open: true } }
  office: { kind: service, grants: { quote.create: true, quote.read: true, claim.create: true } }
entities:
  quote: { fields: { label: string } }
  claim: { fields: { quote: { type: reference, entity: quote } } }
  payment: { fields: { quote: { type: reference, entity: quote } } }
actions:
  settle:
    input: { claim: { type: reference, entity: claim } }
    effects: [{ create: payment, set: { quote: claim.quote } }]
  withdraw:
    input: { claim: { type: reference, entity: claim } }
    effects: [{ update: claim.quote, set: { label: "'withdrawn'" } }]
  renew:
    effects:
      - { create: quote, named: fresh, set: { label: "'new'" } }
      - { create: payment, set: { quote: fresh } }
`;
let service: TestService;

const outcome = async (token: string, action: string, input = {}) =>
  (await service.propose(token, action, input)).body.outcome;
const pinned = async () =>
  (await converse(service, service.agent('alice'), { pins: { quote: 'q1' } })).handle;

beforeAll(async () => {
  service = await startTestService({ contract });
  const office = service.token('erp', 'office');
  for (const n of [1, 2]) {
    await service.propose(office, 'quote.create', { label: 'Roof' }, { id: `q${n}` });
    await service.propose(office, 'claim.create', { quote: `q${n}` }, { id: `c${n}` });
  }
});
afterAll(() => service.close());

it.each(['settle', 'withdraw'])(
  'keeps %s from reaching a pinned-out record through another',
  async (action) => {
    const handle = await pinned();
    expect(await outcome(handle, action, { claim: 'c1' })).toBe('allowed');
    expect(await outcome(service.agent('alice'), action, { claim: 'c2' })).toBe('allowed');
    expect(await outcome(handle, action, { claim: 'c2' })).toBe('denied');
  },
);

it('lets an action refer to the record that it creates', async () => {
  expect(await outcome(await pinned(), 'renew')).toBe('allowed');
});
