import { Module } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { Rollout } from '../../../store/tenants/rollout.js';
import { TenantList } from '../../../store/tenants/tenant-list.js';
import { Configuration } from '../configuration.js';
import { sharedProvider } from '../current-tenant.js';
import { StoreModule } from '../store.module.js';
import { Metrics } from '../telemetry/metrics.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { startTenantToken } from './open-tenant.js';
import { Tenants } from './tenants.js';

@Module({
  imports: [StoreModule, TelemetryModule],
  providers: [
    sharedProvider(
      Tenants,
      [Configuration, Database, TenantList, Rollout, startTenantToken, Metrics],
      (configuration, database, list, rollout, start, metrics) => {
        const tenants = new Tenants({ configuration, database, list, rollout, start });
        if (database.hasTenants) metrics.observeTenants(() => tenants.openCount);
        return tenants;
      },
    ),
  ],
  exports: [Tenants],
})
export class TenantsModule {}
