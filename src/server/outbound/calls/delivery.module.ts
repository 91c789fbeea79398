import { Module } from '@nestjs/common';
import { Configuration } from '../../platform/configuration.js';
import { provider } from '../../platform/provider.js';
import { QuotasModule } from '../../platform/quotas/quotas.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { TelemetryModule } from '../../platform/telemetry/telemetry.module.js';
import { ConnectorsModule } from '../connectors/connectors.module.js';
import { CallEndings } from './call-endings.js';
import { CallSender } from './call-sender.js';
import { Dispatcher } from './dispatcher.js';
import { EarlierCalls } from './earlier-calls.js';
import { CallTiming } from './call-timing.js';

@Module({
  imports: [StoreModule, TelemetryModule, QuotasModule, ConnectorsModule],
  providers: [
    CallEndings,
    CallSender,
    Dispatcher,
    EarlierCalls,
    provider(CallTiming, [Configuration], ({ callTiming }) => new CallTiming(callTiming)),
  ],
  exports: [CallEndings, EarlierCalls],
})
export class DeliveryModule {}
