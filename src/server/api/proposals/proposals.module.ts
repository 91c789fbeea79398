import { Module } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { sweepIdempotencyKeys } from '../../../store/writer/idempotency.js';
import { RequestStore } from '../../../store/requests/request-store.js';
import { Configuration } from '../../platform/configuration.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { ConnectorsModule } from '../../outbound/connectors/connectors.module.js';
import { ConversationsModule } from '../conversations/conversations.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { TelemetryModule } from '../../platform/telemetry/telemetry.module.js';
import { QuotasModule } from '../../platform/quotas/quotas.module.js';
import { DeliveryModule } from '../../outbound/calls/delivery.module.js';
import { Gatherer } from './gatherer.js';
import { PastDecisions } from './past-decisions.js';
import { ProposalsController } from './proposals.controller.js';
import { ProposalsService } from './proposals.service.js';
import { Submitter } from './submitter.js';
import { WaitingRoom } from './waiting-room.js';

@Module({
  imports: [
    StoreModule,
    TelemetryModule,
    QuotasModule,
    DeliveryModule,
    ConnectorsModule,
    ConversationsModule,
  ],
  controllers: [ProposalsController],
  providers: [ProposalsService, PastDecisions, Submitter, Gatherer, WaitingRoom],
  exports: [ProposalsService, Submitter],
})
export class ProposalsModule {
  constructor(tasks: PeriodicTasks, database: Database, requests: RequestStore, { settings }: Configuration) {
    // This only frees space: a key stops counting on time whether or not it runs.
    tasks.start({
      name: 'idempotency-keys',
      intervalMs: 60_000,
      run: (stopping) => sweepIdempotencyKeys(database, stopping),
    });
    tasks.start({
      name: 'kept-requests',
      intervalMs: 60_000,
      run: (stopping) => requests.eraseOlderThan(settings.retention.requestsMs, stopping),
    });
  }
}
