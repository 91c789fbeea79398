import { Module } from '@nestjs/common';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { Database } from '../../../store/postgres/database.js';
import { ReplayStore } from '../../../store/replay/replay-store.js';
import { WorkClock } from '../../../store/work-clock.js';
import { provider } from '../../platform/provider.js';
import { StoreModule } from '../../platform/store.module.js';
import { ContractHistory } from './contract-history.js';
import { ContractsController } from './contracts.controller.js';
import { jobBounds, JobThread } from './playground/job-thread.js';
import { PlaygroundController } from './playground/playground.controller.js';
import { Publisher } from './publisher.js';
import { ReplayController } from './replay/replay.controller.js';
import { Replays, RunningReplays } from './replay/replays.js';
import { sharedProvider } from '../../platform/current-tenant.js';
import { closing, Lifecycle } from '../../platform/lifecycle.js';

@Module({
  imports: [StoreModule],
  controllers: [ContractsController, PlaygroundController, ReplayController],
  providers: [
    ContractHistory,
    Publisher,
    Replays,
    provider(ReplayStore, [Database, Keyring, ContractStore], (...parts) => new ReplayStore(...parts)),
    sharedProvider(RunningReplays, [], () => new RunningReplays()),
    sharedProvider(JobThread, [Lifecycle, WorkClock], (lifecycle, clock) =>
      lifecycle.open(() => new JobThread(jobBounds, clock), closing),
    ),
  ],
})
export class ContractsModule {}
