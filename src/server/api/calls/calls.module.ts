import { Module } from '@nestjs/common';
import { CallsController } from './calls.controller.js';
import { CallsService } from './calls.service.js';
import { StoreModule } from '../../platform/store.module.js';
import { TelemetryModule } from '../../platform/telemetry/telemetry.module.js';

@Module({
  imports: [StoreModule, TelemetryModule],
  controllers: [CallsController],
  providers: [CallsService],
  exports: [CallsService],
})
export class CallsModule {}
