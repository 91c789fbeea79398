import { Module } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { DenialCounter } from './denial-counter.js';
import { DenialLog } from './denial-log.js';
import { DenialsController } from './denials.controller.js';
import { HistoryController } from './history.controller.js';
import { History } from './history.js';
import { tallyNext } from './tally-keeper.js';

@Module({
  controllers: [DenialsController, HistoryController],
  providers: [DenialCounter, History, DenialLog],
})
export class AuditModule {
  constructor(tasks: PeriodicTasks, database: Database) {
    // Counts are exact however far behind this is: they read the rest from the denial rows.
    tasks.start({
      name: 'denial-tallies',
      intervalMs: 5000,
      run: async (stopping) => {
        while (!stopping.aborted && (await tallyNext(database.pool)));
      },
    });
  }
}
