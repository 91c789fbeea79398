import { Module } from '@nestjs/common';
import { Configuration } from '../../platform/configuration.js';
import { sharedProvider } from '../../platform/current-tenant.js';
import { provider } from '../../platform/provider.js';
import { QuotasModule } from '../../platform/quotas/quotas.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { TelemetryModule } from '../../platform/telemetry/telemetry.module.js';
import { ConnectorsModule } from '../connectors/connectors.module.js';
import { CallEndings } from './call-endings.js';
import { CallSender } from './call-sender.js';
import { ConnectorGate } from './connector-gate.js';
import { Dispatcher } from './dispatcher.js';
import { EarlierCalls } from './earlier-calls.js';
import { FactFetcher } from './fact-fetcher.js';
import { Outages } from './outage.js';
import { CallTiming } from './call-timing.js';

@Module({
  imports: [StoreModule, TelemetryModule, QuotasModule, ConnectorsModule],
  providers: [
    CallEndings,
    CallSender,
    ConnectorGate,
    Dispatcher,
    EarlierCalls,
    FactFetcher,
    sharedProvider(Outages, [CallTiming], ({ firstRetryMs }) => new Outages(firstRetryMs)),
    provider(CallTiming, [Configuration], ({ callTiming }) => new CallTiming(callTiming)),
  ],
  exports: [CallEndings, Dispatcher, EarlierCalls, FactFetcher],
})
export class DeliveryModule {}
