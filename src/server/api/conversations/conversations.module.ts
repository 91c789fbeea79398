import { Module } from '@nestjs/common';
import { ConversationSweeper } from './conversation-sweeper.js';
import { ConversationsController } from './conversations.controller.js';
import { Opener } from './opener.js';
import { ReadTaint } from './read-taint.js';
import { Recorder } from './recorder.js';
import { Timelines } from './timelines.js';
import { Transcripts } from './transcripts.js';

@Module({
  controllers: [ConversationsController],
  providers: [Opener, ReadTaint, Recorder, Timelines, Transcripts, ConversationSweeper],
  exports: [ReadTaint, Recorder, Transcripts],
})
export class ConversationsModule {}
