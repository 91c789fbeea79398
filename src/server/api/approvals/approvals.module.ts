import { Module } from '@nestjs/common';
import { sweepRejections } from '../../../store/approvals/held-rows.js';
import { Database } from '../../../store/postgres/database.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { Submitter } from '../proposals/submitter.js';
import { ApprovalsController } from './approvals.controller.js';
import { Inbox } from './inbox.js';

const maxExpiredPerRun = 500;

@Module({ imports: [ProposalsModule], controllers: [ApprovalsController], providers: [Inbox] })
export class ApprovalsModule {
  constructor(tasks: PeriodicTasks, database: Database, submitter: Submitter) {
    // Logs and erases the expired proposals that nobody asks about. None can be approved, whether or not it runs.
    tasks.start({
      name: 'held-proposals',
      intervalMs: 1000,
      run: async () => {
        const due = await database.prisma.$queryRaw<{ id: string }[]>`
          SELECT id FROM held WHERE expires_at <= now() ORDER BY expires_at LIMIT ${maxExpiredPerRun}`;
        await Promise.all(due.map(({ id }) => submitter.submit({ kind: 'expire', id })));
        await sweepRejections(database);
      },
    });
  }
}
