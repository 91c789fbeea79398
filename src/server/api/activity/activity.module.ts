import { Module } from '@nestjs/common';
import { StoreModule } from '../../platform/store.module.js';
import { CallsModule } from '../calls/calls.module.js';
import { ImportsModule } from '../imports/imports.module.js';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { RecordsModule } from '../records/records.module.js';
import { ActivityReader } from './activity-reader.js';
import { ActivityController } from './activity.controller.js';
import { UndoService } from './undo.service.js';

@Module({
  imports: [StoreModule, ProposalsModule, CallsModule, RecordsModule, ImportsModule],
  controllers: [ActivityController],
  providers: [ActivityReader, UndoService],
})
export class ActivityModule {}
