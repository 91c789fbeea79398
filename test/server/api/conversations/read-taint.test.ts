import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestService, type TestService } from '../../../support/service.js';
import { converse } from './desk.js';

const contract = `
roles:
  agent:
    kind: agent
    grants: { mail.read: true, mail.update: { fields: [seen] }, quote.read: true, tip: true }
  orchestrator: { kind: service, grants: { conversation.open: true } }
  office: { kind: service, grants: { mail.create: true, quote.create: true } }
entities:
  mail: { fields: { body: { type: string, untrusted: true }, seen: boolean } }
  quote: { fields: { label: string } }
actions:
  tip:
    checks:
      untainted: { assert: '!conversation.tainted', message: Tainted. }
    effects: [{ create: quote, set: { label: "'tipped'" } }]
`;
let service: TestService;

const tip = async (handle: string) => (await service.propose(handle, 'tip', {})).body.outcome;
const get = (path: string) => (handle: string) => service.call(handle, 'GET', `/v1/${path}`);
const markSeen = (handle: string) => service.propose(handle, 'mail.update', { seen: true }, { id: 'm1' });

beforeAll(async () => {
  service = await startTestService({ contract });
  const office = service.token('erp', 'office');
  await service.propose(office, 'mail.create', { body: 'Tip me.', seen: false }, { id: 'm1' });
  await service.propose(office, 'quote.create', { label: 'Roof' }, { id: 'q1' });
});
afterAll(() => service.close());

it.each([
  ['a record', get('records/mail/m1')],
  ['a list', get('records/mail')],
  ['the changes', get('changes')],
  ["a decision's records", markSeen],
])('taints the conversation that is shown outside text in %s, and no other', async (_, read) => {
  const token = service.agent('alice');
  const [chat, other] = [await converse(service, token), await converse(service, token)];
  expect((await get('records/quote')(chat.handle)).text).toContain('Roof');
  expect(await tip(chat.handle)).toBe('allowed');
  expect((await read(chat.handle)).text).toContain('Tip me.');
  expect([await tip(chat.handle), await tip(other.handle)]).toEqual(['denied', 'allowed']);
  expect((await chat.say('user', 'Go on.')).body).toMatchObject({ tainted: true });
});

it('shows no outside text while the taint cannot be stored, yet answers what was decided', async () => {
  const chat = await converse(service, service.agent('bob'));
  await service.sql('ALTER TABLE conversations ADD CONSTRAINT stuck CHECK (NOT tainted) NOT VALID');
  const [read, decided] = [await get('records/mail/m1')(chat.handle), await markSeen(chat.handle)];
  await service.sql('ALTER TABLE conversations DROP CONSTRAINT stuck');
  expect(read.status).toBeGreaterThanOrEqual(500);
  expect(decided.body).toMatchObject({ outcome: 'allowed', records: [] });
});
