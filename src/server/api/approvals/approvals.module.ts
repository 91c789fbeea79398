import { Module } from '@nestjs/common';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { Submitter } from '../proposals/submitter.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { StoreModule } from '../../platform/store.module.js';
import { ApprovalsController } from './approvals.controller.js';
import { Inbox } from './inbox.js';
import { Passages } from './passages.js';

const maxExpiredPerRun = 500;

@Module({
  imports: [StoreModule, ProposalsModule],
  controllers: [ApprovalsController],
  providers: [Inbox, Passages],
})
export class ApprovalsModule {
  constructor(tasks: PeriodicTasks, approvals: ApprovalStore, submitter: Submitter) {
    // Logs and erases the expired proposals that nobody asks about. None can be approved, whether or not it runs.
    tasks.start({
      name: 'held-proposals',
      intervalMs: 1000,
      run: async () => {
        const due = await approvals.expired(maxExpiredPerRun);
        await Promise.all(due.map((id) => submitter.submit({ kind: 'expire', id })));
        await approvals.sweepRejections();
      },
    });
  }
}
