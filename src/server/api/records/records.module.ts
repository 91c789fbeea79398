import { Module } from '@nestjs/common';
import { ConversationsModule } from '../conversations/conversations.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { ChangeFeed } from './change-feed.js';
import { RecordReader } from './record-reader.js';
import { RecordsController } from './records.controller.js';
import { QueriesController } from './queries.controller.js';

@Module({
  imports: [StoreModule, ConversationsModule],
  controllers: [RecordsController, QueriesController],
  providers: [RecordReader, ChangeFeed],
  exports: [RecordReader],
})
export class RecordsModule {}
