import { Module } from '@nestjs/common';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { DenialStore } from '../../../store/denials/denial-store.js';
import { StoreModule } from '../../platform/store.module.js';
import { DenialLog } from './denial-log.js';
import { DenialsController } from './denials.controller.js';
import { History } from './history.js';
import { LogEvidence } from './log-evidence.js';
import { LogController } from './log.controller.js';

@Module({
  imports: [StoreModule],
  controllers: [DenialsController, LogController],
  providers: [History, LogEvidence, DenialLog],
})
export class AuditModule {
  constructor(tasks: PeriodicTasks, denials: DenialStore) {
    // Counts are exact however far behind this is: they read the rest from the denial rows.
    tasks.start({
      name: 'denial-tallies',
      intervalMs: 5000,
      run: async (stopping) => {
        while (!stopping.aborted && (await denials.tallyNext()));
      },
    });
  }
}
