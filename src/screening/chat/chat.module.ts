import { Module } from '@nestjs/common';
import { ConversationsModule } from '../../server/api/conversations/conversations.module.js';
import { ChatProxy } from './chat-proxy.js';
import { ChatController } from './chat.controller.js';
import { HistoryRecorder } from './history-recorder.js';
import { ModelClient } from './model-client.js';

@Module({
  imports: [ConversationsModule],
  controllers: [ChatController],
  providers: [ChatProxy, HistoryRecorder, ModelClient],
})
export class ChatModule {}
