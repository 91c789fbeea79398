import { Module } from '@nestjs/common';
import { ConversationsModule } from '../../server/api/conversations/conversations.module.js';
import { PublicAddress } from '../../server/api/mcp/public-address.js';
import { StoreModule } from '../../server/platform/store.module.js';
import { ConnectorsModule } from '../../server/outbound/connectors/connectors.module.js';
import { ScreeningModule, screeningPlan } from '../screening.module.js';
import { provider } from '../../server/platform/provider.js';
import { Configuration } from '../../server/platform/configuration.js';
import { ChatProxy } from './chat-proxy.js';
import { ChatController } from './chat.controller.js';
import { HistoryRecorder } from './history-recorder.js';
import { ModelClient } from './model-client.js';
import { ChatOptions } from './chat-options.js';

@Module({
  imports: [StoreModule, ConnectorsModule, ScreeningModule, ConversationsModule],
  controllers: [ChatController],
  providers: [
    ChatProxy,
    HistoryRecorder,
    ModelClient,
    PublicAddress,
    provider(
      ChatOptions,
      [Configuration, screeningPlan],
      ({ settings }, { refusal }) => new ChatOptions(settings.screening.chatConnector, refusal),
    ),
  ],
})
export class ChatModule {}
