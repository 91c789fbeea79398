import { Module } from '@nestjs/common';
import { StoreModule } from '../../platform/store.module.js';
import { ContractHistory } from './contract-history.js';
import { ContractsController } from './contracts.controller.js';
import { JobThread } from './playground/job-thread.js';
import { PlaygroundController } from './playground/playground.controller.js';
import { Publisher } from './publisher.js';
import { sharedProvider } from '../../platform/current-tenant.js';
import { closing, Lifecycle } from '../../platform/lifecycle.js';

@Module({
  imports: [StoreModule],
  controllers: [ContractsController, PlaygroundController],
  providers: [
    ContractHistory,
    Publisher,
    sharedProvider(JobThread, [Lifecycle], (lifecycle) => lifecycle.open(() => new JobThread(), closing)),
  ],
})
export class ContractsModule {}
