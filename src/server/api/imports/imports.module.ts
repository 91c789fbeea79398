import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { QuotasModule } from '../../platform/quotas/quotas.module.js';
import { ImportsController } from './imports.controller.js';
import { ImportsService } from './imports.service.js';
import { Rehearsals } from './rehearsals.js';

@Module({
  imports: [StoreModule, QuotasModule, ProposalsModule],
  controllers: [ImportsController],
  providers: [ImportsService, Rehearsals],
  exports: [Rehearsals],
})
export class ImportsModule {}
