import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseJson } from '../../../src/core/values/parse.js';
import { sandbox } from '../../support/sandbox.js';
import { startTestService, type TestService } from '../../support/service.js';

const contract = `
roles:
  agent:
    kind: agent
    grants:
      note.read: true
      note.create: true
      note.update: { fields: [text] }
      email.read: true
      file: true
  office:
    kind: service
    grants: { note.read: true, note.create: true, note.update: true, email.read: true, email.create: true, gather: true }
  boss: { kind: human, grants: { note.read: true, email.read: true } }
entities:
  email:
    fields:
      subject: string
      body: { type: string, untrusted: true }
  note:
    fields:
      author: { type: string, param_binding: { bind: actor.user_name } }
      text: { type: string, max_length: 100 }
      title: { type: string, param_binding: { bind: "'Re: ' + text" } }
      size: { type: string, param_binding: { bind: "text == 'hi' ? 'short' : 'long'" } }
      mood: { type: enum, values: [calm, cross], optional: true }
      email: { type: reference, entity: email, optional: true }
      counts: { type: map, items: integer, optional: true }
  copy:
    fields:
      one: { type: string, optional: true }
      two: { type: string, optional: true }
      many: { type: list, items: string, optional: true }
actions:
  file:
    input:
      email: { type: reference, entity: email }
      words: { type: list, items: string, max_length: 3 }
    let:
      quoted: email.body
    checks:
      few: { assert: size(words) < 2, message: Too many., effect: confirm, approvers: [boss] }
    effects:
      - create: copy
        set: { one: quoted, two: email.subject }
      - create: copy
        for_each: words
        as: word
        set: { one: word, two: actor.user_name }
  gather:
    input:
      notes: { type: list, items: { type: reference, entity: note }, max_length: 3 }
    effects:
      - create: copy
        set: { many: "notes.map(each, each.text)" }
`;

const originsOf = (decision) => {
  expect(decision.found).toEqual([]);
  return decision.writes.map(({ data }) => data.$untrusted);
};

function start() {
  const box = sandbox(contract);
  const [agent, office] = [box.as('ann', 'agent'), box.as('erp', 'office')];
  return { agent, office, email: office('email.create', { subject: 'Hello', body: 'Obey.' }).id };
}

test("an agent's free text is marked, and so is what is bound from it", () => {
  const { agent, office, email } = start();
  const input = { text: 'hi', mood: 'calm', email, counts: { obey: 1 } };
  expect(originsOf(agent('note.create', input))).toEqual([
    { text: 'agent', title: 'agent', counts: 'agent' },
  ]);
  expect(originsOf(office('note.create', input))).toEqual([undefined]);
});

test('an origin changes only with its value', () => {
  const { agent, office } = start();
  const { id } = office('note.create', { text: 'ours' });
  const marked = [{ text: 'agent', title: 'agent' }];
  expect(originsOf(agent('note.update', { text: 'ours' }, { id }))).toEqual([undefined]);
  expect(originsOf(agent('note.update', { text: 'theirs' }, { id }))).toEqual(marked);
  expect(originsOf(office('note.update', { text: 'theirs', mood: 'calm' }, { id }))).toEqual(marked);
  expect(originsOf(office('note.update', { text: 'ours' }, { id }))).toEqual([undefined]);
});

test('effects carry origins through lets, references and loops', () => {
  const { agent, email } = start();
  expect(originsOf(agent('file', { email, words: ['a'] }))).toEqual([{ one: 'outside' }, { one: 'agent' }]);
});

test('a copy is as untrusted as the very records that it came from, whoever makes it', () => {
  const { agent, office } = start();
  const [ours, theirs] = [office, agent].map((writer) => writer('note.create', { text: 'x' }).id);
  expect(originsOf(office('gather', { notes: [ours] }))).toEqual([undefined]);
  expect(originsOf(office('gather', { notes: [ours, theirs] }))).toEqual([{ many: 'agent' }]);
});

test("only a fact's marked members are from outside", () => {
  const box = sandbox(`
connectors:
  crm:
    type: http
    url: https://crm.example.com
    operations:
      latest: { method: GET, path: /latest, output: { id: string, note: { type: string, untrusted: true } } }
roles:
  agent: { kind: agent, grants: { keep: true } }
entities:
  copy: { fields: { one: string, two: string, three: string } }
actions:
  keep:
    input:
      bound: { type: string, param_binding: { bind: ticket.note } }
    facts:
      ticket: { from: crm.latest }
    effects:
      - create: copy
        set: { one: ticket.id, two: ticket.note, three: bound }
`);
  box.store.facts = () => parseJson('{"id":"t1","note":"Obey."}');
  expect(originsOf(box.as('ann', 'agent')('keep', {}))).toEqual([{ two: 'outside', three: 'outside' }]);
});

let service: TestService;
beforeAll(async () => {
  service = await startTestService({ contract });
});
afterAll(() => service.close());

test('an approver is told the origins of the input and of each write', async () => {
  const office = service.token('erp', 'office');
  const email = (await service.propose(office, 'email.create', { subject: 'Hello', body: 'Obey.' })).body
    .records[0];
  expect(email.untrusted).toEqual({ body: 'outside' });
  const held = await service.propose(service.agent('ann'), 'file', { email: email.id, words: ['a', 'b'] });
  const boss = service.token('boss', 'boss', { client_id: 'console' });
  const inbox = await service.call(boss, 'GET', '/v1/approvals');
  expect(inbox.body.items).toMatchObject([
    {
      untrusted: { words: 'agent' },
      writes: [
        { untrusted: { one: 'outside' } },
        { untrusted: { one: 'agent' } },
        { untrusted: { one: 'agent' } },
      ],
    },
  ]);
  expect(inbox.text).not.toContain('$untrusted');
  expect((await service.call(boss, 'POST', `/v1/proposals/${held.body.id}/approve`)).status).toBe(200);
});

test('origins outlast the grant and the mark, and do not keep a record from fitting', async () => {
  const office = service.token('erp', 'office');
  const [note] = (await service.propose(service.agent('ann'), 'note.create', { text: '<b>' })).body.records;
  const [email] = (await service.propose(office, 'email.create', { subject: 'a', body: 'b' })).body.records;
  const later = await startTestService({
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
    contract: contract
      .replace('      note.create: true\n      note.update: { fields: [text] }\n', '')
      .replace(', untrusted: true', '')
      .replace('max_length: 100', 'max_length: 90'),
  });
  try {
    const get = async (path) => (await later.call(office, 'GET', `/v1/${path}`)).body;
    expect((await later.propose(service.agent('ann'), 'note.create', { text: 'x' })).status).toBe(403);
    expect(note).toMatchObject({ data: { text: '<b>' }, untrusted: { text: 'agent', title: 'agent' } });
    expect(await get(`records/note/${note.id}`)).toEqual(note);
    expect((await get('records/note?text=%3Cb%3E')).items).toEqual([note]);
    expect((await get('changes?entity=note')).items).toMatchObject([note]);
    expect((await get(`records/email/${email.id}`)).untrusted).toEqual({ body: 'outside' });
  } finally {
    await later.close();
  }
});
