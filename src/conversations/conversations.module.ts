import { Module } from '@nestjs/common';
import { ConversationSweeper } from './conversation-sweeper.js';
import { ConversationsController } from './conversations.controller.js';
import { Opener } from './opener.js';
import { Recorder } from './recorder.js';
import { Timelines } from './timelines.js';
import { Transcripts } from './transcripts.js';

@Module({
  controllers: [ConversationsController],
  providers: [Opener, Recorder, Timelines, Transcripts, ConversationSweeper],
  exports: [Recorder, Transcripts],
})
export class ConversationsModule {}
