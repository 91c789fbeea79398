import { Global, Module, type DynamicModule } from '@nestjs/common';
import { withoutNamesakes } from './core/analysis/checks/check-namesakes.js';
import { Configuration } from './server/platform/configuration.js';
import { Lifecycle } from './server/platform/lifecycle.js';
import { Cursors } from './server/platform/page.js';
import { provider } from './server/platform/provider.js';
import { loggerToken } from './server/platform/telemetry/logger.js';
import { settingsChecked, contractRestricter, contractReviewer } from './server/platform/store.module.js';
import { IdentityModule } from './server/platform/identity/identity.module.js';
import { TokenVerifier } from './server/platform/identity/token-verifier.js';
import { ConnectorsModule } from './server/outbound/connectors/connectors.module.js';
import { ConnectorWarnings } from './server/outbound/connectors/connector-warnings.js';
import { tenancyOf } from './server/outbound/connectors/shared-accounts.js';
import { webhookEndpoints, WebhooksModule } from './server/outbound/webhooks/webhooks.module.js';
import { MessageScreen } from './server/api/conversations/message-screen.js';
import { screeningPlan, ScreeningModule } from './screening/screening.module.js';
import { Screener } from './screening/screener.js';
import { HttpModule } from './server/platform/http/http.module.js';
import { HealthModule } from './server/platform/health/health.module.js';
import { DeliveryModule } from './server/outbound/calls/delivery.module.js';
import { ConversationsModule } from './server/api/conversations/conversations.module.js';
import { ProposalsModule } from './server/api/proposals/proposals.module.js';
import { ApprovalsModule } from './server/api/approvals/approvals.module.js';
import { CallsModule } from './server/api/calls/calls.module.js';
import { FreezesModule } from './server/api/freezes/freezes.module.js';
import { RecordsModule } from './server/api/records/records.module.js';
import { ImportsModule } from './server/api/imports/imports.module.js';
import { ActivityModule } from './server/api/activity/activity.module.js';
import { AuditModule } from './server/api/audit/audit.module.js';
import { ContractsModule } from './server/api/contracts/contracts.module.js';
import { McpModule } from './server/api/mcp/mcp.module.js';
import { ConsoleModule } from './server/api/console/console.module.js';
import { ChatModule } from './screening/chat/chat.module.js';
import { CurrentTenant, sharedProvider } from './server/platform/current-tenant.js';
import { startTenantToken, type StartTenant } from './server/platform/tenants/open-tenant.js';
import { TenantsApiModule } from './server/api/tenants/tenants-api.module.js';
import { ErasuresModule } from './server/api/erasures/erasures.module.js';

/** Gives the lower layers what they ask of higher ones, which they may not import. */
@Global()
@Module({
  imports: [IdentityModule, ConnectorsModule, WebhooksModule, ScreeningModule],
  providers: [
    provider(settingsChecked, [screeningPlan, webhookEndpoints, TokenVerifier], () => true as const),
    provider(contractReviewer, [ConnectorWarnings], (warnings) => warnings.review.bind(warnings)),
    sharedProvider(contractRestricter, [Configuration], ({ settings }) => {
      const tenancy = tenancyOf(settings);
      return (contract) => (tenancy ? withoutNamesakes(contract, tenancy) : contract);
    }),
    { provide: MessageScreen, useExisting: Screener },
  ],
  exports: [settingsChecked, contractRestricter, contractReviewer, MessageScreen],
})
class HooksModule {}

@Module({
  imports: [
    HooksModule,
    HttpModule,
    HealthModule,
    DeliveryModule,
    WebhooksModule,
    ConversationsModule,
    ProposalsModule,
    ApprovalsModule,
    CallsModule,
    FreezesModule,
    RecordsModule,
    ImportsModule,
    AuditModule,
    ErasuresModule,
    ActivityModule,
    ContractsModule,
    TenantsApiModule,
    McpModule,
    ConsoleModule,
    ScreeningModule,
    ChatModule,
  ],
})
export class AppModule {
  /** Any provider may ask for these. All else must come from a module that its own module imports. */
  static forRoot(
    configuration: Readonly<Configuration>,
    lifecycle: Lifecycle,
    tenant: CurrentTenant,
    startTenant: StartTenant,
  ): DynamicModule {
    const providers = [
      { provide: Configuration, useValue: configuration },
      { provide: Lifecycle, useValue: lifecycle },
      { provide: loggerToken, useValue: configuration.logger },
      { provide: CurrentTenant, useValue: tenant },
      { provide: Cursors, useValue: new Cursors(tenant.guest?.listed.id) },
      { provide: startTenantToken, useValue: startTenant },
    ];
    return { module: AppModule, global: true, providers, exports: providers };
  }
}
