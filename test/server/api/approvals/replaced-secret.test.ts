import { expect, onTestFinished, test } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { person, review } from './office.js';

const contract = `
roles:
  agent: { kind: agent, grants: { set_password: true, profile.read: true } }
  office: { kind: service, grants: { profile.create: true } }
  owner: { kind: human, grants: { profile.read: { when: record.id == actor.user_name } } }
  auditor: { kind: human, grants: { audit.read: true, agents.freeze: true } }
entities:
  profile: { fields: { password: { type: string, sensitive: true } } }
actions:
  set_password:
    input: { password: { type: string, sensitive: true } }
    checks: { agreed: { assert: false, effect: confirm, approvers: [user, owner, auditor] } }
    effects: [{ update: "records.profile[actor.user_name]", set: { password: password } }]
`;

test('the sensitive value that a proposal replaces reaches only those who may read its record', async () => {
  const service = await startTestService({ contract });
  onTestFinished(() => service.close());
  await service.propose(
    service.token('office', 'office'),
    'profile.create',
    { password: 'old-secret' },
    { id: 'dana' },
  );
  const agent = service.agent('dana');
  const { body, text } = await service.propose(agent, 'set_password', { password: 'new-secret' });
  const paths = [
    'approvals',
    `proposals/${body.id}`,
    'records/profile',
    'changes',
    'denials',
    'activity?actor=dana',
  ];
  const showing = async (token: string) => {
    const replies = await Promise.all(paths.map((path) => service.call(token, 'GET', `/v1/${path}`)));
    return paths.filter((_, at) => replies[at].text.includes('old-secret'));
  };
  const approvers = [person(service, 'frida', 'owner'), person(service, 'omar', 'auditor')];

  expect(await showing(person(service, 'dana', 'owner'))).toEqual([
    'approvals',
    'records/profile',
    'changes',
  ]);
  for (const token of approvers)
    expect((await service.call(token, 'GET', '/v1/approvals')).text).toContain('new-secret');
  for (const token of [agent, ...approvers]) expect(await showing(token)).toEqual([]);

  const approved = await review(service, approvers[0], body.id);
  expect(approved.body.outcome).toBe('allowed');
  for (const token of [agent, ...approvers]) expect(await showing(token)).toEqual([]);
  expect(text + approved.text + service.logs()).not.toContain('old-secret');
});
