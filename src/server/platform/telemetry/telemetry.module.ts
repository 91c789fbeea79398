import { Module } from '@nestjs/common';
import { provider } from '../provider.js';
import { Lifecycle, closing } from '../lifecycle.js';
import { Metrics } from './metrics.js';
import { loggerToken } from './logger.js';
import { startTelemetry } from './telemetry.js';

@Module({
  providers: [
    provider(Metrics, [Lifecycle, loggerToken], async (lifecycle, logger) => {
      return (await lifecycle.open(() => startTelemetry(logger), closing)).metrics;
    }),
  ],
  exports: [Metrics],
})
export class TelemetryModule {}
