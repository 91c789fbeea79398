import { Module } from '@nestjs/common';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { WorkClock } from '../../../store/work-clock.js';
import { Configuration } from '../configuration.js';
import { sharedProvider } from '../current-tenant.js';
import { StoreModule } from '../store.module.js';
import { Metrics } from '../telemetry/metrics.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Quotas } from './quotas.js';

@Module({
  imports: [StoreModule, TelemetryModule],
  providers: [
    // The memory is the process's, and a caller's debt must outlast the closing of its tenant.
    sharedProvider(
      Quotas,
      [Configuration, ContractStore, Metrics, WorkClock],
      ({ settings, logger }, contracts, metrics, clock) =>
        new Quotas(settings.quotas, { contracts, metrics, logger, clock }),
    ),
  ],
  exports: [Quotas],
})
export class QuotasModule {}
