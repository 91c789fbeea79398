import { Module } from '@nestjs/common';
import { Configuration } from '../server/platform/configuration.js';
import { Lifecycle, closing } from '../server/platform/lifecycle.js';
import { provider, token } from '../server/platform/provider.js';
import { StoreModule } from '../server/platform/store.module.js';
import { loggerToken } from '../server/platform/telemetry/logger.js';
import { Chunks } from './documents/chunks.js';
import { DocumentsController } from './documents/documents.controller.js';
import { type ScreeningPlan, readPlan } from './plan.js';
import { ScreenController } from './screen.controller.js';
import { Screener } from './screener.js';
import { CurrentTenant, sharedProvider } from '../server/platform/current-tenant.js';
import { WorkClock } from '../store/work-clock.js';

export const screeningPlan = token<ScreeningPlan>('screening plan');

@Module({
  imports: [StoreModule],
  controllers: [ScreenController, DocumentsController],
  providers: [
    Chunks,
    sharedProvider(screeningPlan, [Configuration], ({ settings }) => readPlan(settings.screening)),
    provider(
      Screener,
      [Lifecycle, screeningPlan, Chunks, loggerToken, WorkClock, CurrentTenant],
      (lifecycle, plan, chunks, logger, clock, { guest }) =>
        guest
          ? guest.home.get(Screener).sharedWith({ chunks, logger })
          : lifecycle.open(() => Screener.start(plan, { chunks, logger }, clock), closing),
    ),
  ],
  exports: [Screener, screeningPlan],
})
export class ScreeningModule {}
