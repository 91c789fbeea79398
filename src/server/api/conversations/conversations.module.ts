import { Module } from '@nestjs/common';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';
import { StoreModule } from '../../platform/store.module.js';
import { IdentityModule } from '../../platform/identity/identity.module.js';
import { QuotasModule } from '../../platform/quotas/quotas.module.js';
import { ConversationsController } from './conversations.controller.js';
import { Opener } from './opener.js';
import { ReadTaint } from './read-taint.js';
import { Recorder } from './recorder.js';
import { Timelines } from './timelines.js';
import { Transcripts } from './transcripts.js';

@Module({
  imports: [StoreModule, IdentityModule, QuotasModule],
  controllers: [ConversationsController],
  providers: [Opener, ReadTaint, Recorder, Timelines, Transcripts],
  exports: [ReadTaint, Recorder, Transcripts],
})
export class ConversationsModule {
  constructor(tasks: PeriodicTasks, conversations: ConversationStore, transcripts: Transcripts) {
    // Nothing expired is shown or believed, whether or not this has erased it.
    tasks.start({
      name: 'conversations',
      intervalMs: 10_000,
      run: (stopping) => {
        transcripts.forgetIdle();
        return conversations.sweep(stopping);
      },
    });
  }
}
