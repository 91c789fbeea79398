import { Module } from '@nestjs/common';
import { ConversationsModule } from '../conversations/conversations.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { ChangeFeed } from './change-feed.js';
import { RecordReader } from './record-reader.js';
import { RecordsController } from './records.controller.js';

@Module({
  imports: [StoreModule, ConversationsModule],
  controllers: [RecordsController],
  providers: [RecordReader, ChangeFeed],
  exports: [RecordReader],
})
export class RecordsModule {}
