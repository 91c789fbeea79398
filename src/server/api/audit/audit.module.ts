import { Module } from '@nestjs/common';
import { DenialCounter } from './denial-counter.js';
import { DenialLog } from './denial-log.js';
import { DenialsController } from './denials.controller.js';
import { HistoryController } from './history.controller.js';
import { History } from './history.js';
import { TallyKeeper } from './tally-keeper.js';

@Module({
  controllers: [DenialsController, HistoryController],
  providers: [DenialCounter, TallyKeeper, History, DenialLog],
})
export class AuditModule {}
