import { Module } from '@nestjs/common';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Eraser } from '../../../store/erasure/eraser.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { Database } from '../../../store/postgres/database.js';
import { RecordStore } from '../../../store/records/record-store.js';
import { sweepMeterReadings } from '../../../store/retention/meter-readings.js';
import { Pruner } from '../../../store/retention/pruner.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { provider } from '../../platform/provider.js';
import { StoreModule } from '../../platform/store.module.js';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { ErasuresController } from './erasures.controller.js';
import { ErasuresService } from './erasures.service.js';

const resumeIntervalMs = 5 * 60_000;
const retentionIntervalMs = 60 * 60_000;

/** Erasure on request, and what goes with time. */
@Module({
  imports: [StoreModule, ProposalsModule],
  controllers: [ErasuresController],
  providers: [
    provider(
      Eraser,
      [Database, Keyring, ContractStore, BatchWriter, RecordStore],
      (...parts) => new Eraser(...parts),
    ),
    ErasuresService,
  ],
})
export class ErasuresModule {
  constructor(tasks: PeriodicTasks, eraser: Eraser, database: Database, contracts: ContractStore) {
    const pruner = new Pruner(database, contracts);
    tasks.start({
      name: 'erasures',
      intervalMs: resumeIntervalMs,
      runsAtStart: true,
      run: (stopping) => eraser.resume(stopping),
    });
    tasks.wakeFor(async () => ((await eraser.isAnyUnfinished()) ? resumeIntervalMs : undefined));
    tasks.start({
      name: 'retention',
      intervalMs: retentionIntervalMs,
      runsAtStart: true,
      run: async (stopping) => {
        await sweepMeterReadings(database, stopping);
        await pruner.run(stopping);
      },
    });
  }
}
