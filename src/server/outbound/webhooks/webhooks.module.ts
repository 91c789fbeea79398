import { Module } from '@nestjs/common';
import { Keyring } from '../../../store/keys/keyring.js';
import { Configuration } from '../../platform/configuration.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { provider, token } from '../../platform/provider.js';
import { repositoriesToken, StoreModule } from '../../platform/store.module.js';
import { loggerToken } from '../../platform/telemetry/logger.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { TelemetryModule } from '../../platform/telemetry/telemetry.module.js';
import { ConnectorsModule } from '../connectors/connectors.module.js';
import { Egress } from '../connectors/egress.js';
import { Secrets } from '../connectors/secrets.js';
import { Endpoint } from './endpoint.js';
import { startWebhooks } from './follower.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { CurrentTenant } from '../../platform/current-tenant.js';
import { forTenant, type TenantOutbound } from '../../platform/settings/tenant-outbound.js';

export const webhookEndpoints = token<Endpoint[]>('webhook endpoints');

@Module({
  imports: [StoreModule, TelemetryModule, ConnectorsModule],
  providers: [
    provider(
      webhookEndpoints,
      [Configuration, Egress, Secrets, CurrentTenant],
      ({ settings }, egress, secrets, { name, guest }) => {
        if (!guest && settings.tenantOutbound) checkTenants(settings.tenantOutbound, egress);
        return settings.webhooks.map((setting) => new Endpoint(setting, egress, secrets, name));
      },
    ),
    provider(
      token('webhook followers'),
      [Lifecycle, webhookEndpoints, repositoriesToken, Keyring, loggerToken, Metrics, PeriodicTasks],
      (lifecycle, endpoints, repositories, { signer }, logger, metrics, tasks) =>
        lifecycle.open(
          () => startWebhooks(endpoints, { repositories, signer, logger, metrics, tasks }),
          (stop) => stop(),
        ),
    ),
  ],
  exports: [webhookEndpoints],
})
export class WebhooksModule {}

/** So that a fault in one tenant's secrets or webhooks stops the start, and not that tenant's first request. */
function checkTenants({ named, others }: TenantOutbound, egress: Egress): void {
  const all = [...named].map(([name, own]) => [JSON.stringify(name), own] as const);
  for (const [whose, { secrets, connectors, webhooks }] of [...all, ['others', others] as const]) {
    forTenant(whose, () => {
      const own = new Secrets(secrets, connectors);
      return webhooks.map((setting) => new Endpoint(setting, egress, own));
    });
  }
}
