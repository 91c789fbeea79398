import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { RaisedFlag } from '../../store/conversations/conversation.js';
import { Recorder, noSuchConversation } from '../../server/api/conversations/recorder.js';
import type { Identity } from '../../core/decision/actor.js';
import { isUuid } from '../../store/writer/new-id.js';
import { redact } from '../output/redact.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { ConversationStore } from '../../store/conversations/conversation-store.js';
import type { PostedMessage } from '../../server/api/conversations/message-screen.js';
import { ChatOptions } from './chat-options.js';
import { keyOf, unrecorded, type Recorded } from './unrecorded.js';

const redactionFlags = ['api_key', 'card_number', 'national_id'];
const refusalFlags = ['topic', 'prompt_leak', 'screening_failed'];

type Flags = readonly RaisedFlag[];

export interface RecordedMessage extends Recorded {
  readonly text: string;
  readonly flags: Flags;
}

/** Brings a conversation up to date with a chat's history. It keeps no state, so any replica may be asked. */
@Injectable()
export class HistoryRecorder {
  constructor(
    private readonly conversations: ConversationStore,
    private readonly recorder: Recorder,
    private readonly options: ChatOptions,
  ) {}

  /** Resolves to the flags of each message, whenever it was recorded. */
  async record(
    orchestrator: Identity,
    id: string,
    history: readonly PostedMessage[],
    recorded: readonly RecordedMessage[],
  ): Promise<Flags[]> {
    const flagsByKey = new Map(
      recorded.flatMap(({ keys, flags }) => keys.map((key) => [key, flags] as const)),
    );
    const isNew = unrecorded(history, recorded);
    const added = history.filter((_, at) => isNew[at]);
    if (added.length > 0) {
      // Two attempts that race have read the same record, so they share this key and only one adds anything.
      const key = `chat ${recorded.length} ${createHash('sha256')
        .update(JSON.stringify(added.map(keyOf)))
        .digest('hex')}`;
      const { screened } = await this.recorder.add(orchestrator, id, added, key);
      for (const [at, message] of added.entries()) flagsByKey.set(keyOf(message), screened[at]?.flags ?? []);
    }
    return history.map((message) => flagsByKey.get(keyOf(message)) ?? []);
  }

  async read({ subject }: Identity, id: string): Promise<RecordedMessage[]> {
    const stored = isUuid(id) && (await this.conversations.messages(id, subject));
    if (!stored) throw noSuchConversation();
    if (stored.ended) {
      // The official clients would otherwise try a 409 again.
      throw new ServiceError('conversation_ended', 'The conversation has ended. Open another.', {
        isFinal: true,
      });
    }
    return stored.messages.map(({ source, flags, readText }) => {
      const said = readText();
      const forms = source === 'model' ? this.#formsOfReply(said, flags) : [said];
      return { source, text: said, flags, keys: [...new Set(forms.map((text) => keyOf({ source, text })))] };
    });
  }

  /** A reply is recorded as it was said, and comes back as the client was given it. */
  #formsOfReply(said: string, flags: Flags): string[] {
    const raised = (names: readonly string[]): boolean => flags.some(({ name }) => names.includes(name));
    return [
      said,
      ...(raised(redactionFlags) ? [redact(said).text] : []),
      ...(raised(refusalFlags) ? [this.options.refusal] : []),
    ];
  }
}
