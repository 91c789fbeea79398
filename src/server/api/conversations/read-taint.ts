import { Injectable } from '@nestjs/common';
import type { Identity } from '../../../core/decision/actor.js';
import type { Origins } from '../../../core/fence/fence.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';

/** Taints a conversation whose agent is shown `outside` text by this service, whether or not the orchestrator says so. */
@Injectable()
export class ReadTaint {
  constructor(private readonly conversations: ConversationStore) {}

  /** Show them only once this has resolved. It costs a query only if a handle is to see such text. */
  async note({ conversation }: Identity, shown: readonly { readonly untrusted?: Origins }[]): Promise<void> {
    if (!conversation || !shown.some(({ untrusted = {} }) => Object.values(untrusted).includes('outside')))
      return;
    await this.conversations.taint(conversation.id);
  }
}
