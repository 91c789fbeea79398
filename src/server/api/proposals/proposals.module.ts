import { Module } from '@nestjs/common';
import { EarlierCalls } from '../../outbound/calls/earlier-calls.js';
import { ConnectorsModule } from '../../outbound/connectors/connectors.module.js';
import { ConversationsModule } from '../conversations/conversations.module.js';
import { ActionsController } from './actions.controller.js';
import { Gatherer } from './gatherer.js';
import { KeySweeper } from './key-sweeper.js';
import { PastDecisions } from './past-decisions.js';
import { ProposalsController } from './proposals.controller.js';
import { ProposalsService } from './proposals.service.js';
import { Submitter } from './submitter.js';
import { WaitingRoom } from './waiting-room.js';

@Module({
  imports: [ConnectorsModule, ConversationsModule],
  controllers: [ProposalsController, ActionsController],
  providers: [ProposalsService, PastDecisions, KeySweeper, Submitter, Gatherer, EarlierCalls, WaitingRoom],
  exports: [ProposalsService, Submitter],
})
export class ProposalsModule {}
