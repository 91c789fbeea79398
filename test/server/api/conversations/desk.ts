import type { TestService } from '../../../support/service.js';
import type { OpenedConversation } from '../../../../src/server/api/conversations/conversations.schemas.js';

export const deskContract = `
actor:
  claims: { cap: { type: decimal, optional: true } }
roles:
  agent:
    kind: agent
    grants: { quote.read: true, blocked.read: true, note.create: true, pay: true, tip: true, order: true }
  trainee: { kind: agent, grants: { study: true } }
  payer: { kind: agent, grants: { pay: true, blocked.read: record.label == actor.user_name } }
  orchestrator: { kind: service, grants: { conversation.open: true } }
  office: { kind: service, grants: { quote.create: true, blocked.create: true } }
  auditor: { kind: human, grants: { audit.read: true } }
  investigator: { kind: human, grants: { audit.read: true, conversation.read: true } }
entities:
  quote: { fields: { label: string } }
  blocked: { fields: { label: string } }
  note: { fields: { label: string } }
actions:
  pay:
    input: { to: { type: string, max_length: 100 } }
    checks:
      not_blocked: { assert: '!(to in records.blocked)', message: Blocked. }
      typed: { assert: "origin(to) == 'user'", message: Not typed., effect: confirm, approvers: [user] }
    effects: [{ create: note, set: { label: "'paid'" } }]
  tip:
    input: { amount: decimal }
    checks:
      untainted: { assert: '!conversation.tainted', message: Tainted. }
      within_cap: { assert: '!has(actor.cap) || amount <= actor.cap', message: Too much. }
    effects: [{ create: note, set: { label: "'tipped'" } }]
  order:
    checks:
      no_trainee: { assert: "!('trainee' in actor.roles)", message: Not for trainees. }
    effects: [{ create: note, set: { label: "'ordered'" } }]
  study:
    effects: [{ create: note, set: { label: "'studied'" } }]
limits:
  trainee_notes: { count: [note.create], roles: [trainee], per: actor.user_name, max: 1, window: 1h }
`;

/** Opens a conversation as the orchestrator `chat`. */
export async function converse(service: TestService, token: string, terms: object = {}) {
  const orchestrator = service.token('chat', 'orchestrator');
  const opened = await service.call<OpenedConversation>(orchestrator, 'POST', '/v1/conversations', {
    token,
    ...terms,
  });
  if (opened.status !== 201) throw new Error(opened.text);
  const path = `/v1/conversations/${opened.body.id}`;
  const post = (body: unknown, headers?: Record<string, string>, via = service) =>
    via.call(orchestrator, 'POST', `${path}/messages`, body, headers);
  return {
    ...opened.body,
    path,
    post,
    say: (source: string, text: string) => post({ source, text }),
    close: () => service.call(orchestrator, 'DELETE', path),
  };
}
