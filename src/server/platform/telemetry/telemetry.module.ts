import { Module } from '@nestjs/common';
import { provider } from '../provider.js';
import { Lifecycle, closing } from '../lifecycle.js';
import { Metrics } from './metrics.js';
import { loggerToken } from './logger.js';
import { startTelemetry } from './telemetry.js';
import { CurrentTenant } from '../current-tenant.js';

@Module({
  providers: [
    provider(Metrics, [Lifecycle, loggerToken, CurrentTenant], async (lifecycle, logger, { guest }) => {
      if (guest)
        return lifecycle.open(
          () => new Metrics(undefined, guest.home.get(Metrics)),
          (metrics) => {
            metrics.leave();
          },
        );
      return (await lifecycle.open(() => startTelemetry(logger), closing)).metrics;
    }),
  ],
  exports: [Metrics],
})
export class TelemetryModule {}
