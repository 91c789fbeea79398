import { Module } from '@nestjs/common';
import { ActionsController } from './actions.controller.js';
import { KeySweeper } from './key-sweeper.js';
import { PastDecisions } from './past-decisions.js';
import { ProposalsController } from './proposals.controller.js';
import { ProposalsService } from './proposals.service.js';

@Module({
  controllers: [ProposalsController, ActionsController],
  providers: [ProposalsService, PastDecisions, KeySweeper],
})
export class ProposalsModule {}
