import { Module } from '@nestjs/common';
import { StoreModule } from '../store.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { HealthController } from './health.controller.js';
import { Readiness } from './readiness.js';

@Module({ imports: [StoreModule, TelemetryModule], controllers: [HealthController], providers: [Readiness] })
export class HealthModule {}
