import { Module } from '@nestjs/common';
import { StoreModule } from '../../platform/store.module.js';
import { ContractHistory } from './contract-history.js';
import { ContractsController } from './contracts.controller.js';
import { JobThread } from './playground/job-thread.js';
import { PlaygroundController } from './playground/playground.controller.js';
import { Publisher } from './publisher.js';

@Module({
  imports: [StoreModule],
  controllers: [ContractsController, PlaygroundController],
  providers: [ContractHistory, Publisher, { provide: JobThread, useFactory: () => new JobThread() }],
})
export class ContractsModule {}
