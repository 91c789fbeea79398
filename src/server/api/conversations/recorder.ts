import { Injectable } from '@nestjs/common';
import type { Identity } from '../../../core/decision/actor.js';
import { Handles } from '../../platform/identity/handles.js';
import { Quotas } from '../../platform/quotas/quotas.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { ConversationSummary, Message, Screened } from '../../../store/conversations/conversation.js';
import { maxConversationCharacters, maxConversationMessages } from '../../../store/conversations/limits.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';
import {
  MessageScreen,
  followedBy,
  joinScreened,
  storedHistory,
  type PostedMessage,
} from './message-screen.js';
import { Transcripts } from './transcripts.js';
import type { PostedMessages } from './conversations.schemas.js';

const refusals = {
  missing: noSuchConversation,
  ended: () => new ServiceError('conversation_ended', 'The conversation has ended. Open another.'),
  key_reused: () =>
    new ServiceError(
      'idempotency_key_reused',
      'This Idempotency-Key was used for other messages. Use a new key.',
    ),
  full: conversationFull,
};

/** What the orchestrator that opened a conversation may do to it. */
@Injectable()
export class Recorder {
  constructor(
    private readonly conversations: ConversationStore,
    private readonly handles: Handles,
    private readonly transcripts: Transcripts,
    private readonly screen: MessageScreen,
    private readonly quotas: Quotas,
  ) {}

  /** Charges what follows to the conversation's user. As one caller, an orchestrator would be paced for its own agents' sake. */
  async workForUser({ subject, tenant }: Identity, id: string): Promise<void> {
    const user = isUuid(id) ? await this.conversations.userOf(id, subject) : undefined;
    if (user !== undefined) await this.quotas.workFor(user, tenant);
  }

  /** Adds all of the messages or none. Each is screened first, under no lock, and is stored as it was said. */
  async add(
    orchestrator: Identity,
    id: string,
    posted: readonly PostedMessage[],
    idempotencyKey: string | undefined,
  ): Promise<PostedMessages> {
    if (!isUuid(id)) throw noSuchConversation();
    const stored = storedHistory(this.conversations, id, orchestrator.subject);
    const parts: Message[][] = [];
    for (const each of posted) parts.push(await this.screen.partsOf(each));
    const messages = parts.flat();
    const screened: Screened[] = [];
    for (const [index, message] of messages.entries())
      screened.push(await this.screen.screen(message, followedBy(stored, messages.slice(0, index))));
    const post = { messages, flags: screened.map(({ flags }) => flags), idempotencyKey };
    const result = await this.conversations.post(id, orchestrator.subject, post);
    if (result.kind !== 'stored') throw refusals[result.kind]();
    const { summary, flags } = result;
    const answers = screened.map((each, index) => ({ ...each, flags: flags[index] ?? [] }));
    return { ...summary, screened: parts.map(({ length }) => joinScreened(answers.splice(0, length))) };
  }

  async close(orchestrator: Identity, id: string): Promise<ConversationSummary> {
    const closed = isUuid(id) && (await this.conversations.close(id, orchestrator.subject));
    if (!closed) throw noSuchConversation();
    this.handles.forget(closed.handleHash);
    this.transcripts.forget(closed.summary.id);
    return closed.summary;
  }
}

export function noSuchConversation(): ServiceError {
  return new ServiceError('not_found', 'There is no such conversation that this token may use.');
}

export function conversationFull(): ServiceError {
  return new ServiceError(
    'conversation_full',
    `A conversation holds at most ${maxConversationMessages} messages and ${maxConversationCharacters} characters. Nothing was added.`,
  );
}
