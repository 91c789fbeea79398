import type { Message } from '../../../store/conversations/conversation.js';
import type { OpenedConversation } from '../../../server/api/conversations/conversations.schemas.js';
import { orchestrator } from './cast.js';
import { type Exchange, type Caller, type DemoService, expectStatus } from './demo-service.js';

/** A conversation that the orchestrator holds with one user's agent. */
export interface Chat {
  readonly handle: string;
  /** The request that opened it, without the token and the handle. */
  readonly opened: Exchange;
  add(...messages: Message[]): Promise<Exchange>;
  close(): Promise<Exchange>;
}

export async function openChat(service: DemoService, agent: Caller, terms: object = {}): Promise<Chat> {
  const body = { token: await service.tokenOf(agent), ...terms };
  const opened = expectStatus(
    201,
    await service.call<OpenedConversation>(orchestrator, '/v1/conversations', body),
  );
  const path = `/v1/conversations/${opened.answer.id}`;
  return {
    handle: opened.answer.handle,
    opened: { ...opened, body: { ...body, token: '…' }, answer: { ...opened.answer, handle: '…' } },
    add: async (...messages) =>
      expectStatus(201, await service.call(orchestrator, `${path}/messages`, { messages })),
    close: async () => expectStatus(200, await service.call(orchestrator, path, undefined, 'DELETE')),
  };
}

export function showMessage({ source, text }: Message): string {
  return `${`${source}:`.padEnd(10)}${JSON.stringify(text)}`;
}
