import { Module } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { WriteProbe } from '../../../store/postgres/write-probe.js';
import { provider } from '../provider.js';
import { StoreModule } from '../store.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { HealthController } from './health.controller.js';
import { Readiness } from './readiness.js';

@Module({
  imports: [StoreModule, TelemetryModule],
  controllers: [HealthController],
  providers: [Readiness, provider(WriteProbe, [Database], ({ lookupPool }) => new WriteProbe(lookupPool))],
})
export class HealthModule {}
