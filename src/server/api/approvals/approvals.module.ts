import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { ApprovalsController } from './approvals.controller.js';
import { ExpirySweeper } from './expiry-sweeper.js';
import { Inbox } from './inbox.js';

@Module({ imports: [ProposalsModule], controllers: [ApprovalsController], providers: [Inbox, ExpirySweeper] })
export class ApprovalsModule {}
