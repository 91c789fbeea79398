import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { ImportsController } from './imports.controller.js';
import { ImportsService } from './imports.service.js';
import { Rehearsals } from './rehearsals.js';

@Module({
  imports: [ProposalsModule],
  controllers: [ImportsController],
  providers: [ImportsService, Rehearsals],
})
export class ImportsModule {}
